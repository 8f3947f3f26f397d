package outdir

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"jobrunner/internal/disk"
	"jobrunner/internal/provenance"
	"jobrunner/internal/record"
	"jobrunner/internal/report"
)

// Origin is a recipe with the place where it was last used, which no table file may hold.
type Origin struct {
	*provenance.Recipe
	Digest       string // of the settings
	Root, Output string // absolute
}

// State is what is known of one job's file of one table.
type State struct {
	Job     provenance.Job
	Files   []provenance.File // every raw file that the job read or found missing
	Table   provenance.File   // the result
	Account record.Account
	Plots   report.Place
	// Serial exceeds that of the state which this one replaces. Clocks would not do, as machines disagree.
	Serial int64

	Origin *Origin
}

// entry is one item in a file of states. Many states share an origin, so it is written once and then numbered.
// The encoding is gob because an up-to-date run does little but read it, and because file names need not be text.
type entry struct {
	Origin *Origin
	State  *State
	Number int
}

type stateEncoder struct {
	out     io.Writer
	buffer  bytes.Buffer
	encoder *gob.Encoder
	numbers map[string]int
}

func newStateEncoder(out io.Writer) *stateEncoder {
	e := &stateEncoder{out: out, numbers: map[string]int{}}
	e.encoder = gob.NewEncoder(&e.buffer)
	return e
}

// write adds states in one call of Write. After a failure the file can take no more.
func (e *stateEncoder) write(states ...*State) error {
	var bare State
	var item entry
	for _, state := range states {
		bare, item = *state, entry{State: &bare}
		bare.Origin = nil
		var known bool
		if item.Number, known = e.numbers[state.Origin.Digest]; !known {
			item.Origin, item.Number = state.Origin, len(e.numbers)
			e.numbers[state.Origin.Digest] = item.Number
		}
		if err := e.encoder.Encode(&item); err != nil {
			return err
		}
	}
	_, err := e.buffer.WriteTo(e.out)
	return err
}

func readStates(path string) (states []*State, err error) {
	err = eachState(path, func(state *State) { states = append(states, state) })
	return states, err
}

// eachState reads a file as far as it is whole.
func eachState(path string, visit func(*State)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	var origins []*Origin
	var item entry
	decoder := gob.NewDecoder(bufio.NewReaderSize(file, 64<<10))
	for {
		item = entry{}
		if err = decoder.Decode(&item); err != nil {
			break
		}
		if item.Origin != nil && item.Origin.Recipe != nil {
			origins = append(origins, item.Origin)
		}
		if item.State == nil || len(item.State.Job.Sources) == 0 || item.Number < 0 || item.Number >= len(origins) {
			break
		}
		item.State.Origin = origins[item.Number]
		visit(item.State)
	}
	if _, unreadable := errors.AsType[*fs.PathError](err); !unreadable {
		err = nil
	}
	return cmp.Or(err, file.Close())
}

func (f *Folder) writeStates(path string, states []*State) error {
	defer f.note(filepath.Dir(path))
	return disk.Replace(f.fs, path, f.scratch(), func(w io.Writer) error { return newStateEncoder(w).write(states...) })
}

// runStates is the file in a run's folder from which the run can be repeated.
const runStates = "jobs.state"

// SaveRun keeps the states of all the run's jobs, finished or not, in the folder of its record.
func (f *Folder) SaveRun(dir string, states []*State) error {
	return f.writeStates(filepath.Join(dir, runStates), states)
}

// ReadRun reads what SaveRun kept in a run's folder.
func ReadRun(dir string) ([]*State, error) { return readStates(filepath.Join(dir, runStates)) }
