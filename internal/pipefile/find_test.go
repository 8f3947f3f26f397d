package pipefile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"jobrunner/internal/flow"
)

func TestInputs(t *testing.T) {
	workIn(t, "raw/scan10_master.h5", "raw/scan2_master.h5", "raw/._scan2_master.h5", "raw/notes.txt", "raw/d[1]/x*.h5", "raw/d1/y.h5",
		"raw/out/t/own.h5", "raw/older/_runs/r/run.json", "raw/older/t/old.h5", "far/z.h5")
	must(t, os.Symlink("..", "raw/d1/up"))
	must(t, os.Symlink("../far", "raw/link"))
	for _, c := range []struct{ head, argument, want string }{
		{"inputs: raw/**/*.h5", "", "d1__y d[1]__x* link__z scan2 scan10"},
		{"inputs: [raw/scan10_master.h5, 'raw/scan{2,10}*']", "", "scan2 scan10"},
		{"inputs: raw/d[1]/x*.h5", "", "d[1]__x*"},
		{"inputs: raw/d[0-9]/*.h5", "", "d1__y"},
		{"inputs: raw/**\nexclude: ['*.txt', d1, 'raw/d[1]', raw/l*, '**/scan2*']", "", "scan10"},
		{"inputs: elsewhere/*_master.h5", "raw", "scan2 scan10"},
		{"inputs: raw/*.nxs\nallow_empty: true", "", ""},
		{"inputs: gone/*.h5\nallow_empty: true", "", "cannot list the folder"},
		{"inputs: raw/older/**/*.h5", "", "is an output folder"},
		{"inputs: raw/[a.h5", "", "not closed"},
	} {
		p, err := load(t, c.head+"\nroot: raw\noutput: raw/out\n"+tail, Overrides{Inputs: strings.Fields(c.argument)})
		if err != nil {
			if c.want == "" || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: %v", c.head, err)
			}
			continue
		}
		var names []string
		for _, job := range p.Jobs {
			names = append(names, job.Name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.head, got, c.want)
		}
	}
}

func TestAbsentMountIsNoEmptyNight(t *testing.T) {
	workIn(t, "raw/a/x.h5")
	must(t, os.Symlink("unmounted", "raw/b"))
	for _, pattern := range []string{"raw/*/*.h5", "raw/**/*.h5"} {
		_, err := load(t, "inputs: "+pattern+"\nallow_empty: true\noutput: out\n"+tail, Overrides{})
		contains(t, fmt.Sprint(err), "cannot list the folder", "raw/b")
	}
}

func TestNameClash(t *testing.T) {
	workIn(t, "a/b.h5", "a__b_master.h5")
	_, err := load(t, "inputs: '**/*.h5'\noutput: out\n"+tail, Overrides{})
	contains(t, fmt.Sprint(err), `a/b.h5 and a__b_master.h5 would both be the job "a__b"`)
}

func TestJobNames(t *testing.T) {
	for want, input := range map[string]flow.Input{
		"d__s__1.1":    {Stem: "/raw/d/s", Entry: "/1.1"},
		"__rawer__s":   {Stem: "/rawer/s"},
		"raw":          {Stem: "/raw/"},
		"s__..__..__x": {Stem: "/raw/s", Entry: "../../x"},
		"a_b":          {Stem: "/raw/a\nb"},
	} {
		if got := jobName("/raw", input); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	long := "/raw/" + strings.Repeat("é", 150)
	a, b := jobName("/raw", flow.Input{Stem: long + "a"}), jobName("/raw", flow.Input{Stem: long + "b"})
	if a == b || len(a) > 200 || !utf8.ValidString(a) {
		t.Errorf("got %q and %q", a, b)
	}
}

func BenchmarkLoad100000Jobs(b *testing.B) {
	dir := b.TempDir()
	for i := range 100_000 {
		put(b, filepath.Join(dir, fmt.Sprintf("raw/%d/scan%d_master.h5", i%100, i)), "")
	}
	put(b, filepath.Join(dir, "p.yaml"), "inputs: raw/**/*_master.h5\noutput: out\n"+tail)
	for b.Loop() {
		_, err := Load(filepath.Join(dir, "p.yaml"), testRegistry(b), Overrides{})
		must(b, err)
	}
}
