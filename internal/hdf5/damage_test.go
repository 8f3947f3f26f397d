package hdf5

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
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
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	e := explorer{t, map[ID]bool{}, map[string]string{}}
	if f, err := Open(path); e.succeeded(err) {
		e.visit(f.Root())
		check(t, f.Close())
	}
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 2*smallChunkBytes {
		t.Errorf("%d bytes were allocated", allocated)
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

// summedBlocks finds the ranges of bytes that a checksum follows.
func summedBlocks(data []byte) [][2]int {
	var blocks [][2]int
	for _, at := range regexp.MustCompile(`OHDR|OCHK|FRHP|FHIB|BT(HD|IN|LF)|[EF]A(HD|IB|SB|DB)|GCOL`).FindAllIndex(data, -1) {
		start := at[0]
		if data[start] == 'G' {
			start += 32 // the first object, if that holds mappings
		}
		for end := start + 8; end < min(start+2048, len(data)-checksumBytes); end++ {
			if lookup3(data[start:end]) == binary.LittleEndian.Uint32(data[end:]) {
				blocks = append(blocks, [2]int{start, end})
				break
			}
		}
	}
	return blocks
}

// repair mends checksums, so that damage reaches the code behind them.
func repair(data []byte, blocks [][2]int) []byte {
	for _, block := range blocks {
		if block[1]+checksumBytes <= len(data) {
			binary.LittleEndian.PutUint32(data[block[1]:], lookup3(data[block[0]:block[1]]))
		}
	}
	return data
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

func TestRandomDamageIsSurvived(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.h5")
	random := rand.New(rand.NewPCG(1, 2))
	for _, original := range smallFiles(t) {
		blocks := summedBlocks(original)
		for range 150 {
			data := slices.Clone(original)
			for range 1 + random.IntN(16) {
				at := random.IntN(len(data))
				data[at] = []byte{data[at] ^ 1<<random.IntN(8), data[at] + 1, 0, 0xff}[random.IntN(4)]
			}
			explore(t, path, repair(data, blocks))
		}
	}
}

func FuzzFile(f *testing.F) {
	files := smallFiles(f)
	blocks := summedBlocks(files[1])
	f.Add(files[0], false)
	f.Add(files[1], true)
	path := filepath.Join(f.TempDir(), "a.h5")
	f.Fuzz(func(t *testing.T, data []byte, mend bool) {
		if mend {
			data = repair(slices.Clone(data), blocks)
		}
		explore(t, path, data)
	})
}
