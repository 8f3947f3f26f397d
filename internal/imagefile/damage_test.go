package imagefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/imagefile/raster"
	"jobrunner/internal/testdamage"
)

// readAll reads the headers and pixels of a file in memory. Of a huge one, it reads the start.
func readAll(content []byte, options Options) ([]byte, error) {
	const enough = 1 << 20
	src := raster.InMemory(content)
	if identify(src.Head()) < 0 {
		return nil, ErrUnknownFormat
	}
	file, err := options.describe("image", src)
	if err != nil {
		return nil, err
	}
	var all []byte
	for frame := range min(file.Whole, 16) {
		header, err := file.Header(frame)
		if err != nil {
			return nil, err
		}
		file.Validity(header)
		layout := file.Layout(frame)
		rows := min(layout.Height, enough/layout.RowBytes())
		band := make([]byte, rows*layout.RowBytes())
		if err := file.ReadRows(frame, 0, rows, band); err != nil {
			return nil, err
		}
		all = append(all, band...)
	}
	return all, nil
}

// checkDamage cuts a file and flips its bits at random. A cut never gives a wrong pixel or reads as damage,
// and a flip never panics or gives an error that does not name the file.
func checkDamage(t *testing.T, path string, trials int) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	whole, err := readAll(content, Options{})
	if errors.Is(err, ErrUnknownFormat) || len(content) > 100_000 {
		return // gzipped, or slow
	}
	random := rand.New(rand.NewPCG(uint64(len(content)), 2))
	for trial := range trials {
		length := 64 + random.IntN(len(content)-64)
		got, err := readAll(content[:length], Options{AllowPartial: trial%2 == 0})
		// A FITS file that ends between two HDUs is a whole file.
		if err != nil && !errors.Is(err, ErrCutShort) && !strings.Contains(err.Error(), "no HDU") || !bytes.HasPrefix(whole, got) {
			t.Fatalf("cut to %d bytes: %d bytes of pixels and %v", length, len(got), err)
		}
		at, bit := random.IntN(min(len(content), 300<<random.IntN(10))), byte(1)<<random.IntN(8)
		content[at] ^= bit
		if _, err := readAll(content, Options{}); err != nil && !errors.Is(err, ErrUnknownFormat) && !strings.HasPrefix(err.Error(), "image") {
			t.Fatalf("flip in byte %d: %v", at, err)
		}
		content[at] ^= bit
	}
}

// seeds gives a small file of each format.
func seeds() map[string][]byte {
	files := written(3)
	files["Fit2D"] = make([]byte, 1024+5*8)
	copy(files["Fit2D"], "M\x00\x00\x00A\x00\x00\x00S\x00\x00\x00K\x00\x00\x00\x21\x00\x00\x00\x05")
	primary := fitsHeader("SIMPLE=T", "BITPIX=16", "NAXIS=2", "NAXIS1=4", "NAXIS2=3", "BSCALE=0.5", "BLANK=0")
	files["FITS"] = append(primary, "twelve pixels of 16 bits"...)
	files["FITS tiles"] = slices.Concat(
		fitsHeader("SIMPLE=T", "BITPIX=8", "NAXIS=0"),
		fitsHeader("XTENSION='BINTABLE'", "BITPIX=8", "NAXIS=2", "NAXIS1=8", "NAXIS2=1", "PCOUNT=5", "TFIELDS=1",
			"TTYPE1='COMPRESSED_DATA'", "TFORM1='1PB'", "ZIMAGE=T", "ZCMPTYPE='RICE_1'", "ZBITPIX=-32", "ZSCALE=0.5",
			"ZQUANTIZ='SUBTRACTIVE_DITHER_1'", "ZNAXIS=2", "ZNAXIS1=8", "ZNAXIS2=1"),
		[]byte{0, 0, 0, 5, 0, 0, 0, 0, 0, 0, 0, 42, 0})
	return files
}

func fitsHeader(cards ...string) []byte {
	text := ""
	for _, card := range cards {
		key, value, _ := strings.Cut(card, "=")
		text += fmt.Sprintf("%-8s= %-70s", key, value)
	}
	return fmt.Appendf(nil, "%-2880s", text+"END")
}

func TestRandomDamage(t *testing.T) {
	for name, content := range seeds() {
		t.Run(name, func(t *testing.T) {
			path := save(t, content)
			if len(pixels(t, open(t, path))) == 0 {
				t.Fatal("no pixels")
			}
			checkDamage(t, path, 2000)
		})
	}
}

func TestEveryCutOfOneFrameIsCutShort(t *testing.T) {
	for name, content := range written(1) {
		end := len(content)
		if name == "CBF" {
			end = bytes.LastIndex(content, []byte("\r\n--CIF"))
		}
		for length := 16; length < end; length++ {
			if _, err := readAll(content[:length], Options{}); !errors.Is(err, ErrCutShort) {
				t.Fatalf("%s cut to %d of %d bytes: %v", name, length, end, err)
			}
		}
	}
}

func TestPartialFileKeepsItsWholeFrames(t *testing.T) {
	for _, name := range []string{"CBF", "EDF", "npy"} {
		content := written(3)[name]
		path := save(t, content[:len(content)-100])
		if _, err := Open(path); !errors.Is(err, ErrCutShort) || !strings.Contains(err.Error(), path+", frame 2") {
			t.Errorf("%s: %v", name, err)
		}
		file := openWith(t, Options{AllowPartial: true}, path)
		if file.Frames != 3 || !bytes.Equal(pixels(t, file), pixels(t, open(t, save(t, written(2)[name])))) {
			t.Errorf("%s: %+v", name, file.Contents)
		}
		if err := file.ReadRows(2, 0, 1, make([]byte, 1000)); !errors.Is(err, ErrCutShort) {
			t.Errorf("%s: reading the last frame gave %v", name, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	files := written(1)
	edited := func(name, from, to string) []byte { return bytes.Replace(files[name], []byte(from), []byte(to), 1) }
	packed := gzipped(t, files["EDF"])
	flipped := slices.Clone(packed)
	flipped[len(flipped)-6] ^= 1
	looped := slices.Clone(files["TIFF"])
	binary.LittleEndian.PutUint32(looped[8+2+10*12:], 8)
	for _, c := range []struct {
		content []byte
		kind    error
		says    string
	}{
		{nil, ErrCutShort, "empty"},
		{[]byte(`{"Dim_1": 3}`), ErrUnknownFormat, ""},
		{gzipped(t, []byte("a,b\n1,2\n")), ErrUnknownFormat, ""},
		{packed[:len(packed)-20], ErrCutShort, "gzip"},
		{flipped, ErrDamaged, "checksum"},
		{looped, ErrDamaged, "loop"},
		{edited("CBF", "BYTE_OFFSET", "PACKED_V2"), ErrUnsupported, "PACKED_V2"},
		{edited("CBF", "Encoding: BINARY", "Encoding: BASE64"), ErrUnsupported, "BASE64"},
		{edited("CBF", "Dimension: 31", "Dimension: 30"), ErrDamaged, "279 elements"},
		{edited("CBF", "\xd5", "\xd5\x80"), ErrDamaged, "byte-offset data end"},
		{edited("EDF", "Dim_1 = 31", "Dim_1 = 99"), ErrDamaged, "1116 bytes"},
		{edited("EDF", "SignedInteger", "QuadrupleValue"), ErrUnsupported, "QuadrupleValue"},
		{edited("EDF", "Dim_1 = 31", "Compression = gzip; Dim_1 = 16000000"), ErrUnsupported, "4096 times"},
		{append(slices.Clone(files["EDF"]), "more pixels"...), ErrDamaged, "neither a header"},
		{edited("npy", "9,31", "9,-1"), ErrDamaged, "shape"},
	} {
		path := save(t, c.content)
		file, err := Open(path)
		if err == nil {
			err = errors.Join(file.ReadRows(0, 0, smallFrame.Height, make([]byte, smallFrame.Bytes())), file.Close())
		}
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q with %q and the path", err, c.kind, c.says)
		}
	}
	if _, err := Open(filepath.Join(t.TempDir(), "absent")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("an absent file gave %v", err)
	}
}

func FuzzCBF(f *testing.F)   { fuzz(f, "CBF", testdamage.Seeds(f, "*.cbf")...) }
func FuzzEDF(f *testing.F)   { fuzz(f, "EDF", testdamage.Seeds(f, "*.edf")...) }
func FuzzTIFF(f *testing.F)  { fuzz(f, "TIFF", testdamage.Seeds(f, "*.tif")...) }
func FuzzFITS(f *testing.F)  { fuzz(f, "FITS", testdamage.Seeds(f, "image_*.fits")...) }
func FuzzNumPy(f *testing.F) { fuzz(f, "npy", testdamage.Seeds(f, "*.npy")...) }
func FuzzFit2D(f *testing.F) { fuzz(f, "Fit2D") }

// fuzz checks that errors name the file, and that allowing for a partial file changes nothing in one that is whole.
func fuzz(f *testing.F, format string, files ...[]byte) {
	testdamage.Fuzz(f, append(files, seeds()[format]), 4*raster.FreeExpansion, func(t *testing.T, content []byte) {
		partial, partialErr := readAll(content, Options{AllowPartial: true})
		whole, err := readAll(content, Options{})
		if err == nil && (partialErr != nil || !bytes.Equal(whole, partial)) {
			t.Errorf("a second reading differs: %v", partialErr)
		}
		if err != nil && !errors.Is(err, ErrUnknownFormat) && !strings.HasPrefix(err.Error(), "image") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
