package outdir

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"jobrunner/internal/provenance"
)

// sampleJournal holds three states of two recipes, and gives the length at which each is whole.
func sampleJournal(tb testing.TB) (content []byte, ends []int) {
	var out bytes.Buffer
	encoder := newStateEncoder(&out)
	for _, digest := range []string{"a", "b", "a"} {
		state := &State{
			Job:    provenance.Job{Name: digest, Sources: []string{"not text \xff"}},
			Origin: &Origin{Recipe: &provenance.Recipe{Root: "raw"}, Digest: digest},
		}
		if err := encoder.write(state); err != nil {
			tb.Fatal(err)
		}
		ends = append(ends, out.Len())
	}
	return out.Bytes(), ends
}

func read(t *testing.T, path string, content []byte) []*State {
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	states, err := readStates(path)
	if err != nil {
		t.Fatal(err)
	}
	return states
}

func TestATornJournalKeepsItsWholeStates(t *testing.T) {
	content, ends := sampleJournal(t)
	path := filepath.Join(t.TempDir(), "journal")
	for whole, end := range ends {
		if states := read(t, path, content[:end-1]); len(states) != whole {
			t.Errorf("%d states were read of %d and a torn one", len(states), whole)
		}
		// After a power failure a file may end in zeros.
		states := read(t, path, append(bytes.Clone(content[:end]), make([]byte, 100)...))
		if len(states) != whole+1 {
			t.Fatalf("%d states were read of %d", len(states), whole+1)
		}
		if last := states[whole]; last.Origin.Digest != last.Job.Name || last.Job.Sources[0] != "not text \xff" {
			t.Errorf("the last state is %+v", last)
		}
	}
}

func FuzzReadStates(f *testing.F) {
	content, ends := sampleJournal(f)
	f.Add(content)
	f.Add(content[ends[0]:])
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, state := range read(t, filepath.Join(t.TempDir(), "journal"), content) {
			if state.Origin.Recipe == nil || len(state.Job.Sources) == 0 {
				t.Errorf("a state lacks its recipe or sources: %+v", state)
			}
		}
	})
}
