package eventfile

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/testenv"
)

func TestCSVAsPeopleSaveIt(t *testing.T) {
	for name, text := range map[string]string{
		"clean":              "x,y\n1.5,2\n,inf\n-3,1e19\n",
		"Excel":              "\ufeffX,Y\r\n1.5,2\r\n#N/A,inf\r\n,\r\n-3,1E+19",
		"German":             "Lauf 7;\n\nx;y\n1,5;2\n;inf\n-3;1e19\n",
		"classic Mac":        "x\ty\r1.5\t2\rNaN\tinf\r-3\t1e19\r",
		"units":              "x, y\nmm, keV\n1.5, 2\nnull, inf\n-3, 1e19\n",
		"dashes for units":   "x,y\n-,-\n1.5,2\n-,inf\nx,y\n-,-\n-3,1e19\n",
		"a dash for one":     "x,y\nmm,–\n1.5,2\n,inf\n-3,1e19\n",
		"underlined":         "x;note;y\n---;----;---\n1.5;a;2\n;b;inf\n-3;c;1e19\n",
		"gaps like YAML":     "x   , y\n1.5 , 2\n-   , inf\n-3  , 1e19\n",
		"titles like YAML":   "Run: 7\nData:\n  x, y\n  1.5, 2\n  nan, inf\n  -3, 1e19\n",
		"notes like YAML":    "note,x,y\nbeam: on,1.5,2\nbeam: off,,inf\n- ,-3,1e19\n",
		"numpy":              "# x,y\n1.5e+00,2\nnan,inf\n-3,1e19\n",
		"spaces":             "Run 7, on Tuesday\n   x     y \n 1.5     2 \n nan   inf\n   x y\n  -3  1e19\n",
		"numpy's spaces":     "# x y\n1.5e+00 2\nnan inf\n# x y\n-3 1e19\n",
		"UTF-16":             utf16(t, unicode.LittleEndian, "x\ty\r\n1.5\t2\r\n\tinf\r\n−3\t1e19\r\n"),
		"UTF-16, big-endian": utf16(t, unicode.BigEndian, "x,y\n1.5,2\n,inf\n-3,1e19"),
		"pandas, pasted":     ",x,note,y\n0,1.5,\"a,\nb\",2\n,x,note,y\n1,,c,inf\n2,\"-3\",d,1e19\n",
	} {
		f := open(t, save(t, []byte(text)), event.Options{})
		equal(t, name, append(values(t, f, "x"), values(t, f, "y")...), []float64{1.5, nan, -3, 2, math.Inf(1), 1e19}, 0)
	}
}

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	return testenv.Must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text))(t)
}

func TestSpacesWithinOneColumn(t *testing.T) {
	f := open(t, save(t, []byte("pulse height\n1 234\n12 000\n")), event.Options{})
	equal(t, "heights", values(t, f, "pulse height"), []float64{1234, 12000}, 0)
}

func TestWindows1252(t *testing.T) {
	f := open(t, save(t, []byte("x,tof (\xb5s)\n1,2\n")), event.Options{})
	equal(t, "flight times", values(t, f, "tof (µs)"), []float64{2}, 0)
}

func TestADashIsNoUnit(t *testing.T) {
	f := open(t, save(t, []byte("x,y\nmm,-\n1,2\n")), event.Options{})
	if x, y := f.Columns[0].Unit, f.Columns[1].Unit; x != "mm" || y != "" {
		t.Errorf("the units are %q and %q", x, y)
	}
}

func TestLongCSV(t *testing.T) {
	var text strings.Builder
	var want []float64
	text.WriteString("note,x,y\r\n")
	for i := range 3 * 4096 {
		fmt.Fprintf(&text, "\"two\r\nlines\",%d,0\r\n", 1_700_000_000_000_000+i)
		want = append(want, 1.7e15+float64(i))
	}
	equal(t, "x", values(t, open(t, save(t, []byte(text.String())), event.Options{}), "x"), want, 0)
	says(t, readAll(save(t, []byte(text.String()+"a,1,high\r\n"))), "line 24578", `"y"`, `"high"`)
	says(t, readAll(save(t, []byte("x y\n"+strings.Repeat("1 2\n", 1<<15)+"3\n"))), "line 32770 has 1 of 2 cells")
}

func TestBadText(t *testing.T) {
	const header = "PSFEVENTS1 8 6 1 2.7 4.5 1e-4\n"
	for text, cause := range map[string]string{
		"1,2\n3,4\n":                       "header",
		"x,x\n1,2\n":                       "two columns",
		"x,y\n1,2\n3,4,5\n":                "line 3",
		"x,y\n1,2\n3,\"4\n5,6\n":           "line 3: a quote",
		"x,y\n1,2\n3":                      "cut short",
		"x\ty\n1,234\t1\n":                 "decimal mark",
		"x;y\n1,5;1\n2.5;1\n":              "line 3",
		"Dear reader\nno events\n":         "not an event file",
		"\x00\x01\x02":                     "not an event file",
		"\xff\xfex\x00,":                   "cut short",
		"x,y\n#VALUE!,#DIV/0!\n1,3\n":      `line 2, column "x": "#VALUE!" is not a number`,
		",x,y\na,#REF!,#REF!\nb,1,3\n":     `line 2, column "x"`,
		"x,y\nover,over\n1,3\nover,over\n": `line 4, column "x"`,
		"tof (ms) x\n1.5 2\n2.5 3\n":       "no column of numbers",
		"\xff\xff\xff\xff\x78\x00\x00\x00": "Arrow stream",
		"PSFEVENTS1 8 6":                   "cut short",
		"PSFEVENTS1 0 6 0 2.7 4.5 .1":      "width",
		"PSFEVENTS1 8 6 0 2.7 1 .1":        "beta",
		"PSFEVENTS1 8 6 0 2.7 4.5 1":       "tail",
		header + "1 2 1 1 1 1":             "declares 1 events and holds 0",
		header + "1 2 1 1 1 1 3 4":         "holds 8 numbers",
		header + "1 nan 1 1 1 1 3":         "the y of event 1",
		header + "1 2 1 1 1 1 -3":          "radius of event 1",
	} {
		says(t, readAll(save(t, []byte(text))), cause)
	}
	if _, err := Open(t.TempDir(), event.Options{}); !errors.Is(err, event.ErrUnknownFormat) {
		t.Errorf("a folder gives %v", err)
	}
}

func TestSettingsAreNotATable(t *testing.T) {
	for _, text := range []string{
		"# Curves, and a picture.\nversion: 1\nstages:\n  - use: load_events\n",
		"name: a\r\nlimits: [a, b, c]\r\nedges: [1, 2, 3]\r\n",
		"{\n  \"version\": 1,\n  \"output\": \"a\",\n  \"bins\": 7\n}\n",
	} {
		says(t, readAll(save(t, []byte(text))), "not an event file", "YAML")
	}
}

func TestPSFEvents(t *testing.T) {
	const events = 9000
	var text strings.Builder
	var x, radius []float64
	fmt.Fprintf(&text, "\ufeffPSFEVENTS1\r\n64 48 %d\r\n2.7 4.5 1e-4\r\n", events)
	for i := range events {
		x, radius = append(x, float64(i)/8-1), append(radius, float64(i%12))
		fmt.Fprintf(&text, "%v 2\t1 0.5 0\r\n-3 %v ", x[i], radius[i])
	}
	f := open(t, save(t, []byte(text.String())), event.Options{})
	equal(t, "x", values(t, f, "x"), x, 0)
	equal(t, "radius", values(t, f, "radius"), radius, 0)
	if want := (event.PSF{Width: 64, Height: 48, FWHM: 2.7, Beta: 4.5, Tail: 1e-4}); *f.PSF != want {
		t.Errorf("the header is %+v, want %+v", *f.PSF, want)
	}
}

func TestQuoteThatSwallowsTheFile(t *testing.T) {
	says(t, readAll(save(t, []byte("x,y\n1,2\n3,\"4\n"+strings.Repeat("5,6\n", 2<<20)))), "after line 2", "quote")
}
