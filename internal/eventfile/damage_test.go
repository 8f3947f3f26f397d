package eventfile

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/table"
	"jobrunner/internal/testdamage"
	"jobrunner/internal/testenv"
	"jobrunner/internal/testevents"
)

var sampleTimes = []float64{1.5, 2.5, 4}

type oneFile string

func (path oneFile) Create(string) (table.File, error) { return os.Create(string(path)) }

func sampleTable(tb testing.TB, formatName string) []byte {
	path := filepath.Join(tb.TempDir(), "table")
	schema := arrow.NewSchema([]arrow.Field{table.NumberField("id", dtype.Uint16, ""), table.NumberField("time", dtype.Float64, "s")}, nil)
	format, _ := table.Lookup(formatName)
	w := testenv.Must(table.NewWriter(format, oneFile(path), schema))(tb)
	check(tb, w.Write(array.NewRecord(schema, []arrow.Array{table.Numbers([]uint16{7, 8, 9}), table.Numbers(sampleTimes)}, 3)))
	check(tb, w.Close())
	return testenv.Must(os.ReadFile(path))(tb)
}

// samples has a small file of each format.
func samples(tb testing.TB) map[string][]byte {
	fitsPath := filepath.Join(tb.TempDir(), "events.fits")
	columns := []testevents.Column{testevents.NewColumn("PI", "", []int16{7, 8, 9}), testevents.NewColumn("TIME", "s", sampleTimes)}
	check(tb, testevents.WriteFITS(fitsPath, columns, []event.Interval{{Start: 0, Stop: 3}}))
	return map[string][]byte{
		"nexus":     testenv.Must(os.ReadFile(smallRun(tb, true)))(tb),
		"fits":      testenv.Must(os.ReadFile(fitsPath))(tb),
		"tpx3":      testevents.AppendChunks(nil, 0, append(testevents.GlobalTime(5), testevents.Trigger(40), testevents.Hit(1, 2, 3, 100))...),
		"psfevents": []byte("PSFEVENTS1 8 6 2 2.7 4.5 1e-4\n1 2 1 1 1 1 3\n4 5 1 1 1 1 3"),
		"parquet":   sampleTable(tb, "parquet"),
		"arrow":     sampleTable(tb, "arrow"),
		"csv":       sampleTable(tb, "csv"),
	}
}

func TestFormatIsToldByContent(t *testing.T) {
	for format, content := range samples(t) {
		f := open(t, save(t, content), event.Options{})
		if f.Format != format || len(f.Files()) != 1 {
			t.Errorf("a %s file reads as %s, from %v", format, f.Format, f.Files())
		}
		if slices.Contains([]string{"fits", "parquet", "arrow", "csv"}, format) {
			equal(t, format, values(t, f, "time"), sampleTimes, 0)
		}
		if _, err := f.Pulses(); errors.Is(err, event.ErrAbsent) == (format == "nexus") {
			t.Errorf("the pulses of a %s file give %v", format, err)
		}
	}
}

func TestFilesCutShortAreIncomplete(t *testing.T) {
	const signature, fitsBlock = 10, 2880
	path := save(t, nil)
	for format, content := range samples(t) {
		for size := signature; size < len(content) && format != "csv"; size += 1 + len(content)/100 {
			// A FITS file that ends in the padding after its events looks like one without good times.
			inTable := size > fitsBlock && size < 2*fitsBlock+30 || size > 3*fitsBlock && size < 4*fitsBlock+16
			if format == "fits" && !inTable {
				continue
			}
			check(t, os.WriteFile(path, content[:size], 0o644))
			if err := readAll(path); !errors.Is(err, event.ErrIncomplete) {
				t.Errorf("%d of the %d bytes of a %s file give %v", size, len(content), format, err)
				break
			}
		}
	}
}

// readDamaged must end without a panic, and with an error that names the file if with any.
func readDamaged(t *testing.T, path string, content []byte) error {
	check(t, os.WriteFile(path, content, 0o644))
	err := readAll(path)
	if err != nil {
		says(t, err, path)
	}
	return err
}

func TestFlippedBits(t *testing.T) {
	path := save(t, nil)
	for format, content := range samples(t) {
		noticed := false
		for bit := 0; bit < 8*len(content); bit += 1 + len(content)/100*2 {
			flipped := bytes.Clone(content)
			flipped[bit/8] ^= 1 << (bit % 8)
			noticed = readDamaged(t, path, flipped) != nil || noticed
		}
		if !noticed {
			t.Errorf("no flipped bit in a %s file is noticed", format)
		}
	}
}

// A page of an unknown type once made the library read for ever, and a huge size made it allocate that.
func TestDamagedParquetPages(t *testing.T) {
	defer testenv.Frugal(t, 64<<20)()
	const firstPage = 4
	for _, header := range []string{"\x15\x34", "\x15\x00\x15\x18\x15\xfe\xff\xff\xff\x0f\x2c\x15\x06\x15\x00\x15\x06\x15\x06\x00\x00"} {
		content := sampleTable(t, "parquet")
		copy(content[firstPage:], header)
		if err := readDamaged(t, save(t, nil), content); !errors.Is(err, event.ErrDamaged) {
			t.Errorf("%q gives %v", header, err)
		}
	}
}

func FuzzNeXus(f *testing.F)     { fuzz(f, "nexus", testdamage.Seeds(f, "*.nxs")...) }
func FuzzFITS(f *testing.F)      { fuzz(f, "fits", testdamage.Seeds(f, "events.fits")...) }
func FuzzTimepix3(f *testing.F)  { fuzz(f, "tpx3", severalChips()) }
func FuzzPSFEvents(f *testing.F) { fuzz(f, "psfevents") }
func FuzzParquet(f *testing.F)   { fuzz(f, "parquet", testdamage.Seeds(f, "*.parquet")...) }
func FuzzArrow(f *testing.F)     { fuzz(f, "arrow", testdamage.Seeds(f, "*.arrow")...) }
func FuzzCSV(f *testing.F)       { fuzz(f, "csv") }

func severalChips() (content []byte) {
	for i := range int64(6) {
		packets := append(testevents.GlobalTime(i<<29), testevents.Trigger(i<<32), testevents.Hit(1, 2, 3, i<<33))
		content = testevents.AppendChunks(content, uint8(i%3), packets...)
	}
	return content
}

func fuzz(f *testing.F, format string, files ...[]byte) {
	path := save(f, nil)
	testdamage.Fuzz(f, append(files, samples(f)[format]), 512<<20, func(t *testing.T, content []byte) { _ = readDamaged(t, path, content) })
}
