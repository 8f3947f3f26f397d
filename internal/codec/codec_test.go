package codec

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"jobrunner/internal/bitshuffle"
	"jobrunner/internal/testdamage"
	"jobrunner/internal/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestChunksFromLibhdf5(t *testing.T) {
	folder := t.TempDir()
	script := exec.Command(testenv.Python(t), "testdata/write_chunks.py", folder)
	script.Stderr = os.Stderr
	var cases []struct {
		Chunk, Raw string
		Filters    []struct {
			ID     int
			Params []uint32
		}
	}
	if err := json.Unmarshal(must(script.Output()), &cases); err != nil || len(cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, c := range cases {
		t.Run(c.Chunk, func(t *testing.T) {
			data, want := must(os.ReadFile(filepath.Join(folder, c.Chunk))), must(os.ReadFile(filepath.Join(folder, c.Raw)))
			for _, filter := range slices.Backward(c.Filters) {
				var err error
				if data, err = DecodeFilter(filter.ID, filter.Params, data, len(want)); err != nil {
					t.Fatal(err)
				}
			}
			if !bytes.Equal(data, want) {
				t.Error("the decoded bytes differ from those written")
			}
		})
	}
}

// sample is a chunk that decodes to sampleRaw.
type sample struct {
	id     int
	params []uint32
	chunk  []byte
}

var sampleRaw = bytes.Repeat([]byte("ab"), 2048)

func compressedSamples() map[string]sample {
	var deflated bytes.Buffer
	writer := zlib.NewWriter(&deflated)
	must(writer.Write(sampleRaw))
	must(0, writer.Close())
	lz4 := slices.Concat([]byte{0x2f, 'a', 'b', 2, 0}, bytes.Repeat([]byte{255}, 15), []byte{244, 0x60}, []byte("ababab"))
	lzf := slices.Concat([]byte{1, 'a', 'b'}, bytes.Repeat([]byte{0xe0, 255, 1}, 15), []byte{0xe0, 125, 1})
	bloscLZ := slices.Concat([]byte{0x21, 'a', 'b', 0xe0}, bytes.Repeat([]byte{255}, 16), []byte{3, 1, 1, 'a', 'b'})
	blosc := func(compressor byte, packed []byte) []byte {
		sizes := []uint32{4096, 4096, uint32(24 + len(packed)), 20, uint32(len(packed))}
		return append(must(binary.Append([]byte{2, 1, compressor << 5, 1}, binary.LittleEndian, sizes)), packed...)
	}
	return map[string]sample{
		"gzip":         {Gzip, nil, deflated.Bytes()},
		"zstd":         {32015, nil, must(zstd.NewWriter(nil)).EncodeAll(sampleRaw, nil)},
		"lzf":          {32000, nil, lzf},
		"lz4":          {LZ4, nil, append(must(binary.Append(nil, binary.BigEndian, []uint32{0, 4096, 4096, uint32(len(lz4))})), lz4...)},
		"bitshuffle":   {Bitshuffle, []uint32{0, 3, 2, 0, 2}, bitshuffle.Encode(nil, sampleRaw, 2, 1024)},
		"blosclz":      {32001, nil, blosc(0, bloscLZ)},
		"blosc-snappy": {32001, nil, blosc(2, s2.EncodeSnappy(nil, sampleRaw))},
	}
}

func TestCompressedChunksAreBoundedAndMustBeWhole(t *testing.T) {
	for name, s := range compressedSamples() {
		if got, err := DecodeFilter(s.id, s.params, s.chunk, len(sampleRaw)); err != nil || !bytes.Equal(got, sampleRaw) {
			t.Errorf("%s: the decoded bytes differ (error: %v)", name, err)
		}
		if _, err := DecodeFilter(s.id, s.params, s.chunk, 100); err == nil {
			t.Errorf("%s: 4096 bytes were accepted for a chunk of 100", name)
		}
		for cut := range s.chunk {
			if got, err := DecodeFilter(s.id, s.params, s.chunk[:cut], len(sampleRaw)); err == nil && len(got) == len(sampleRaw) {
				t.Errorf("%s: the first %d of %d bytes pass for the whole", name, cut, len(s.chunk))
			}
		}
	}
}

func TestFletcher32FindsDamage(t *testing.T) {
	// The words are 0x0102 and 0x0300: their sum is 0x0402, and the sum of the running sums 0x0504.
	chunk := []byte{1, 2, 3, 0x02, 0x04, 0x04, 0x05}
	if got, err := DecodeFilter(3, nil, chunk, 3); err != nil || !bytes.Equal(got, chunk[:3]) {
		t.Fatalf("got %v, %v", got, err)
	}
	chunk[1]++
	if _, err := DecodeFilter(3, nil, chunk, 3); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("got %v, want a checksum error", err)
	}
}

func TestUnsupportedFiltersAreNamed(t *testing.T) {
	for id, want := range map[int]string{32013: "filter 32013 (ZFP) is not supported", 40000: "filter 40000 is not supported"} {
		if _, err := DecodeFilter(id, nil, nil, 8); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAHugeElementSizeTakesNoMemory(t *testing.T) {
	defer testenv.Frugal(t, 1<<20)()
	const elemSize = 200 << 20
	for id, params := range map[int][]uint32{2: {elemSize}, Bitshuffle: {0, 3, elemSize, 0, 2}} {
		if got, err := DecodeFilter(id, params, make([]byte, 12), 1024); len(got) > 12 {
			t.Errorf("filter %d gives %d bytes and %v", id, len(got), err)
		}
	}
}

func TestBlosc2FrameThatRepeatsAnEmptyValue(t *testing.T) {
	const repeatedValue = 0x83
	frame := make([]byte, frameLayersAt)
	copy(frame[frameMagicAt:], "b2frame\x00")
	binary.BigEndian.PutUint32(frame[frameHeaderSizeAt:], frameLayersAt)
	binary.BigEndian.PutUint64(frame[frameRawSizeAt:], 64)
	index := []byte{2, 1, bloscStored, 8, 8, 0, 0, 0, 8, 0, 0, 0, 24, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, repeatedValue}
	if _, err := decodeBlosc2(nil, append(frame, index...), 64); err == nil || !strings.Contains(err.Error(), "holds no values") {
		t.Errorf("got %v", err)
	}
}

// FuzzDecodeFilter takes a filter's number and 23 parameters, followed by a chunk.
func FuzzDecodeFilter(f *testing.F) {
	files, samples := testdamage.Seeds(f, "*.chunk"), compressedSamples()
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		head := [24]uint32{uint32(samples[name].id)}
		copy(head[1:], samples[name].params)
		files = append(files, append(must(binary.Append(nil, binary.LittleEndian, head)), samples[name].chunk...))
	}
	testdamage.Fuzz(f, files, 64<<20, func(t *testing.T, content []byte) {
		var head [24]uint32
		n, _ := binary.Decode(content, binary.LittleEndian, &head)
		chunk, before := content[n:], slices.Clone(content[n:])
		got, _ := DecodeFilter(int(head[0]), head[1:], chunk, len(sampleRaw))
		if len(got) > max(2*len(sampleRaw), len(chunk)) || !bytes.Equal(chunk, before) {
			t.Errorf("the output of %d bytes is unbounded, or the input was changed", len(got))
		}
	})
}
