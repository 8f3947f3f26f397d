package sheet

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func read(t *testing.T, text, expected string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := Read(path, expected)
	if err != nil {
		return "", err
	}
	var out []string
	for _, c := range s.Columns {
		var cells []any
		for _, cell := range c.Cells {
			if c.Numeric {
				cells = append(cells, cell.Float())
			} else {
				cells = append(cells, "'"+cell.Text+"'")
			}
		}
		out = append(out, fmt.Sprint(c.Name, cells))
	}
	return strings.Join(out, " "), nil
}

const clean = "job,sample,mm\na,\"Fe, foil\",1.5\nb,Å,1200\n"

func savedForms() map[string]string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("job\tsample\tmm\r\na\tFe, foil\t1.5\r\nb\tÅ\t1200\r\n")
	return map[string]string{
		"clean":          clean,
		"BOM and CRLF":   "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":         wide,
		"German":         "job;sample;mm\na;Fe, foil;1,5\nb;Å;1.200,00\n",
		"sep line":       "sep=;\njob;sample;mm\na;Fe, foil;1,5\nb;Å;1 200\n",
		"titles":         "Samples, May\nby A, B and C\n\njob;sample;mm\na;Fe, foil;1,5\nb;Å;1200\n",
		"two-cell title": "Proposal,1234,\n,,\n" + clean,
		"empty cells":    ",job,sample,mm,\n,,,,\n,a,\"Fe, foil\",1.5,\n\n,b,Å,1200,\n,,,,\n",
		"spaces":         "job, sample, mm\na, \"Fe, foil\", 1.5 \nb , Å, 1.2E+03",
		"pandas index":   ",job,sample,mm\n0,a,\"Fe, foil\",1.5\n1,b,Å,1200\n",
		"units":          "job,sample,mm\n,,[mm]\na,\"Fe, foil\",1.5\nb,Å,1200\n",
		"header again":   "job,sample,mm\na,\"Fe, foil\",1.5\njob,sample,mm\nb,Å,1200\n",
	}
}

func TestSavedFormsReadAlike(t *testing.T) {
	const want = "job['a' 'b'] sample['Fe, foil' 'Å'] mm[1.5 1200]"
	for name, text := range savedForms() {
		for _, expected := range []string{"", "job"} {
			if got, err := read(t, text, expected); got != want {
				t.Errorf("%s, expecting %q: got %s, %v", name, expected, got, err)
			}
		}
	}
}

func TestColumnTypes(t *testing.T) {
	for text, want := range map[string]string{
		"i0\n1,5\n2,25\n":           "i0[1.5 2.25]",
		"# t,i0\n0,1.5\n1,2\n":      "t[0 1] i0[1.5 2]",
		"a,b\n007,1\n8,NA\n9,\n":    "a['007' '8' '9'] b[1 NaN NaN]",
		"a,b\n1,1.5\n2,2 mm\n":      "a[1 2] b['1.5' '2 mm']",
		"a;b\n1,234;−2\n":           "a[1.234] b[-2]",
		"a;b\n1.234;2\n":            "a[1.234] b[2]",
		"I0,i0\n1,2\n":              "I0[1] i0[2]",
		"a,b\n\"1,234.5\",inf\n":    "a[1234.5] b['inf']",
		"a,b\nx;y,1\nz;w,2\n":       "a['x;y' 'z;w'] b[1 2]",
		"a,b\n12345678901234567,\n": "a['12345678901234567'] b['']",
	} {
		if got, err := read(t, text, ""); got != want {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                      "empty",
		"a,b\nx,\"1,234\"\n":    `line 2: 1,234 in column "b" could be 1234 or 1.234`,
		"a;b\nx;1.234\ny;2,5\n": "could be 1.234 or 1234",
		"a,b\nx,1,5\n":          `line 2: "5" is in column 3`,
		"a,a\n1,2\n":            `two columns are named "a"`,
		"a,b\n\"x,1\ny,2\n":     "line 2: a quote",
		"a,b\n\xb5m,1\n":        "CSV UTF-8",
		"1,2\n3,4\n":            "add a header row",
	} {
		if got, err := read(t, text, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %s, %v; want %q", text, got, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range savedForms() {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := parse(data, "job")
		if err != nil {
			return
		}
		if len(s.Columns) == 0 {
			t.Fatal("no columns and no error")
		}
		for _, c := range s.Columns {
			if len(c.Cells) != len(s.Lines) {
				t.Fatalf("column %q has %d cells for %d rows", c.Name, len(c.Cells), len(s.Lines))
			}
		}
	})
}
