package h5write

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/bitshuffle"
	"jobrunner/internal/dtype"
	"jobrunner/internal/testenv"
)

// disk is a file in memory that is full at limit bytes.
type disk struct {
	data  []byte
	limit int
}

var errFull = errors.New("the disk is full")

func (d *disk) WriteAt(p []byte, at int64) (int, error) {
	end := int(at) + len(p)
	if end > d.limit {
		return 0, errFull
	}
	d.data = append(d.data, make([]byte, max(0, end-len(d.data)))...)
	return copy(d.data[at:], p), nil
}

func ramp(t dtype.Type, first, n int) (data []byte) {
	for i := first; i < first+n; i++ {
		data = append(data, pack(int64(i))[:t.Size()]...)
	}
	return data
}

func addValues(f *File) {
	values := map[string]any{
		"u1": uint8(200), "u2": []uint16{1, 65535}, "u4": uint32(1 << 31), "u8": uint64(1 << 63),
		"i1": int8(-1), "i2": int16(-2), "i4": []int32{-3}, "int": -4, "ints": []int{0, -1},
		"f4": float32(0.1), "f8": []float64{-0.1, math.Inf(1)}, "empty": []float32{},
		"matrix": Array{dtype.Int16, []int{2, 3}, ramp(dtype.Int16, -2, 6)},
		"Å":      "2θ", "blank": "", "long": strings.Repeat("x", 5000), "texts": []string{".", "q"}, "fixed": FixedString("Si"),
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		f.Dataset("values/"+name, values[name])
		f.Subgroup("values").Attr(name, values[name])
	}
	var names []string
	for i := range 1000 {
		names = append(names, fmt.Sprint("file", i))
	}
	f.Dataset("names", names)
	f.SoftLink("links/soft", "/values/u2")
	f.ExternalLink("links/external", "all.h5", "/values/i4")
}

// addChunked relies on Close to repeat the errors of its writes.
func addChunked(f *File) {
	for _, n := range []int{0, 1, 64, 65, 64*64 + 1} { // around the sizes at which the index gains a level
		rows := f.Chunked(fmt.Sprint("rows/", n), Chunking{Type: dtype.Int32, Chunk: []int{1}})
		for i := range n {
			_ = rows.WriteChunk(ramp(dtype.Int32, i, 1))
		}
	}
	tiles := f.Chunked("tiles", Chunking{dtype.Uint16, []int{5, 7}, []int{2, 4, 4}, []Filter{{32008, []uint32{0, 3, 2, 0, 2}}}})
	for i := range 8 {
		if i == 2 {
			tiles.SkipChunk()
		} else {
			_ = tiles.WriteChunk(bitshuffle.Encode(nil, ramp(dtype.Uint16, 100*i, 32), 2, 0))
		}
	}
	tiles.SetRows(3)
	f.Virtual("virtual", Virtual{dtype.Int32, []int{3, 64}, pack(int32(-1)), []Source{
		{".", "/rows/64", []int{0, 0}, []int{1, 64}}, {"all.h5", "/rows/1", []int{2, 5}, []int{1, 1}},
	}})
}

func addNXdata(f *File) {
	f.Attr("default", "entry")
	f.Subgroup("entry").Attr("NX_class", "NXentry").Attr("default", "data")
	data := f.Subgroup("entry/data")
	data.Attr("NX_class", "NXdata").Attr("signal", "counts").Attr("axes", []string{"frame", "q"})
	data.Dataset("q", Array{dtype.Int64, []int{1000}, ramp(dtype.Int64, 0, 1000)}).Attr("units", "1/nm")
	counts, frame := data.Stream("counts", dtype.Int32, 1000), data.Stream("frame", dtype.Int64)
	for i := range 150 {
		_, _ = counts.Write(ramp(dtype.Int32, 1000*i, 1000))
		_, _ = frame.Write(ramp(dtype.Int64, i, 1))
	}
}

func writeAll(limit int) ([]byte, error) {
	d := &disk{limit: limit}
	f := New(d)
	addValues(f)
	addChunked(f)
	addNXdata(f)
	err := f.Close()
	return d.data, err
}

func TestH5pyAndSilxReadEverything(t *testing.T) {
	python, path := testenv.Python(t), filepath.Join(t.TempDir(), "all.h5")
	data, err := writeAll(math.MaxInt)
	if err = errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command(python, "testdata/check.py", path).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestSameCallsGiveSameBytes(t *testing.T) {
	first, err := writeAll(math.MaxInt)
	second, _ := writeAll(math.MaxInt)
	if err != nil || !bytes.Equal(first, second) {
		t.Errorf("two files differ (error: %v)", err)
	}
}

func TestFullDiskIsReportedAndLeavesNoSignature(t *testing.T) {
	whole, _ := writeAll(math.MaxInt)
	for _, limit := range []int{0, 100_000, len(whole) / 2, len(whole) - 1} {
		if data, err := writeAll(limit); !errors.Is(err, errFull) || bytes.HasPrefix(data, whole[:8]) {
			t.Errorf("with room for %d of %d bytes: got %v", limit, len(whole), err)
		}
	}
}

func TestMistakesAreReportedByClose(t *testing.T) {
	for want, build := range map[string]func(*File){
		`name "a" is empty or used twice`: func(f *File) { f.Dataset("a", 1); f.Dataset("a/b", 1) },
		`attribute name "a"`:              func(f *File) { f.Attr("a", 1).Attr("a", 2) },
		"limit of 64 KiB":                 func(f *File) { f.Attr("a", make([]float64, 9000)) },
		"type bool cannot be stored":      func(f *File) { f.Dataset("a", true) },
		"3 bytes are not an array":        func(f *File) { f.Dataset("a", Array{dtype.Int16, []int{2}, make([]byte, 3)}) },
		"cannot have chunks":              func(f *File) { _ = f.Chunked("a", Chunking{Type: dtype.Int8}).WriteChunk(nil) },
		"1 bytes in place of 2":           func(f *File) { _ = f.Chunked("a", Chunking{Type: dtype.Int8, Chunk: []int{2}}).WriteChunk([]byte{1}) },
		"ends 1 bytes into a row of 4":    func(f *File) { _, _ = f.Stream("a", dtype.Int16, 2).Write(make([]byte, 5)) },
		"does not fit": func(f *File) {
			f.Virtual("a", Virtual{Type: dtype.Int8, Shape: []int{2}, Sources: []Source{{Start: []int{1}, Shape: []int{2}}}})
		},
	} {
		f := New(&disk{limit: math.MaxInt})
		build(f)
		if err := f.Close(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
