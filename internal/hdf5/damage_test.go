package hdf5

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/testdamage"
)

func smallFiles(tb testing.TB) [][]byte {
	var files [][]byte
	for _, name := range []string{"old.h5", "new.h5"} {
		data, err := os.ReadFile(filepath.Join("testdata", "small", name))
		check(tb, err)
		files = append(files, data)
	}
	return files
}

// explore reads all that it can of a file. It returns the digest of each dataset that could be read.
func explore(t *testing.T, path string, data []byte) map[string]string {
	check(t, os.WriteFile(path, data, 0o644))
	e := explorer{t, map[ID]bool{}, map[string]string{}}
	if f, err := Open(path); e.succeeded(err) {
		e.succeeded(second(f.Get("17"))) // before any list of links is at hand
		e.visit(f.Root())
		check(t, f.Close())
	}
	return e.digests
}

type explorer struct {
	t       *testing.T
	seen    map[ID]bool
	digests map[string]string
}

func (e explorer) succeeded(err error) bool {
	if err != nil && !strings.Contains(err.Error(), string(filepath.Separator)) {
		e.t.Errorf("the error names no file: %v", err)
	}
	return err == nil
}

func (e explorer) visit(o Object) {
	if e.seen[o.ID()] {
		return
	}
	e.seen[o.ID()] = true
	if attributes, err := o.Attributes(); e.succeeded(err) {
		for _, a := range attributes {
			e.read(&a.array)
		}
	}
	switch o := o.(type) {
	case *Dataset:
		e.read(&o.array)
		if o.Len() < 1<<16 && o.datatype.Size < 1<<8 {
			e.succeeded(second(o.Filling(everyFill).load()))
		}
	case *Group:
		links, err := o.Links()
		e.succeeded(err)
		for _, link := range links {
			if child, err := o.Get(link.Name); e.succeeded(err) {
				e.visit(child)
			}
		}
	}
}

func (e explorer) read(a *array) {
	if a.datatype.Class == String {
		e.succeeded(second(a.Strings()))
	} else if e.succeeded(second(a.Float64s())) {
		values, err := a.load()
		check(e.t, err)
		e.digests[a.name] = digest(values)
	}
}

func TestTruncationNeverChangesAValue(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.h5")
	for _, data := range smallFiles(t) {
		want := explore(t, path, data)
		for size := 0; size < len(data); size += 211 {
			for name, got := range explore(t, path, data[:size]) {
				if got != want[name] {
					t.Errorf("cut to %d bytes, %s reads differently", size, name)
				}
			}
		}
	}
}

func TestChecksumsAreVerified(t *testing.T) {
	data := smallFiles(t)[1]
	path := filepath.Join(t.TempDir(), "a.h5")
	header := dataset(t, open(t, "testdata/small/new.h5"), "fixed").address
	data[header+20] ^= 1
	check(t, os.WriteFile(path, data, 0o644))
	e := failure[*DamageError](t, second(open(t, path).Get("fixed")))
	if wantMessage(t, e, "checksum"); e.File != path || e.Offset != header {
		t.Errorf("got %v, want byte %d", e, header)
	}
}

func FuzzFile(f *testing.F) {
	path := filepath.Join(f.TempDir(), "a.h5")
	files := slices.Concat(smallFiles(f), testdamage.Seeds(f, "*.scan"), testdamage.Seeds(f, "*.links"))
	testdamage.Fuzz(f, files, 2*smallChunkBytes, func(t *testing.T, data []byte) { explore(t, path, data) })
}
