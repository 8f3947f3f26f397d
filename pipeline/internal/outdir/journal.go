package outdir

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"jobrunner/internal/disk"
)

// Each run appends the states of a table to a journal of its own, since appending to a shared file is unsafe on NFS.
const (
	openJournal   = ".open"
	closedJournal = ".state"

	maxJournals = 16
	// An open journal that nobody has added to for this long is that of a killed run.
	abandonedAfter = 7 * 24 * time.Hour
)

var errClosed = errors.New("the run has ended")

type journal struct {
	mu      sync.Mutex
	path    string // less its ending
	file    disk.File
	encoder *stateEncoder
	closed  bool
}

// readJournals finds each job's latest state.
func (t *Table) readJournals() error {
	reset := func() { t.states, t.mergeable, t.entries = map[string]*State{}, nil, 0 }
	return t.eachJournal(reset, func(path string, mergeable bool) error {
		if mergeable {
			t.mergeable = append(t.mergeable, path)
		}
		return eachState(path, func(state *State) {
			if other := t.states[state.Job.Name]; other == nil || other.Serial <= state.Serial {
				t.states[state.Job.Name] = state
			}
			t.entries++
		})
	})
}

// eachJournal calls begin, and then read for each journal. It starts again if one goes meanwhile.
func (t *Table) eachJournal(begin func(), read func(path string, mergeable bool) error) error {
	begin()
	entries, err := os.ReadDir(t.stateDir)
	if err != nil {
		return unlessAbsent(err)
	}
	for _, entry := range entries {
		path, ending := filepath.Join(t.stateDir, entry.Name()), filepath.Ext(entry.Name())
		if ending != openJournal && ending != closedJournal || !journalPattern.MatchString(path) || t.glanced && isLarge(entry) {
			continue
		}
		info, err := entry.Info() // before reading, so that a journal that counts as abandoned has been read whole
		if err == nil {
			err = read(path, ending == closedJournal || time.Since(info.ModTime()) > abandonedAfter)
		}
		if errors.Is(err, fs.ErrNotExist) && !exists(path) {
			return t.eachJournal(begin, read) // another run has just closed or merged it
		} else if err != nil {
			return err
		}
	}
	return nil
}

// mergeJournals puts the states that the survey found into one file, if they lie in many or are mostly outdated.
// The new file is there before the old ones go, so runs may merge and read at the same time.
func (t *Table) mergeJournals() error {
	if len(t.mergeable) <= maxJournals && (len(t.mergeable) < 2 || t.entries <= 2*len(t.states)) {
		return nil
	}
	f := t.folder
	if err := f.writeStates(t.newJournalPath()+closedJournal, slices.Collect(maps.Values(t.states))); err != nil {
		return err
	}
	if err := f.fs.Sync(t.stateDir); err != nil {
		return err
	}
	return overlap(t.mergeable, f.fs.RemoveAll)
}

func (t *Table) newJournalPath() string {
	return filepath.Join(t.stateDir, t.folder.run+"."+randomText())
}

// Save notes states, which replace those that the survey found.
func (t *Table) Save(states ...*State) (err error) {
	j := &t.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		return errClosed
	}
	if j.file == nil {
		j.path = t.newJournalPath()
		if j.file, err = t.folder.fs.Create(j.path + openJournal); err != nil {
			return err
		}
		j.encoder = newStateEncoder(j.file)
	}
	for _, state := range states {
		if old := t.State(state.Job.Name); old != nil {
			state.Serial = old.Serial + 1
		}
	}
	defer t.folder.note(j.path+openJournal, t.stateDir)
	if err = j.encoder.write(states...); err != nil {
		_ = t.endJournal() // its end is torn, so the next state starts another
	}
	return err
}

func (t *Table) endJournal() error {
	j := &t.journal
	if j.file == nil {
		return nil
	}
	err := j.file.Close()
	if j.file = nil; err != nil {
		return err
	}
	defer t.folder.note(j.path + closedJournal)
	return unlessAbsent(t.folder.rename(j.path+openJournal, j.path+closedJournal))
}

func (t *Table) closeJournal() error {
	t.journal.mu.Lock()
	defer t.journal.mu.Unlock()
	t.journal.closed = true
	return t.endJournal()
}
