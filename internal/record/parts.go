package record

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"jobrunner/internal/disk"
)

// rawTimingsFile holds every Timing of a run that is to become part of another. It can be read as far as it was written.
const rawTimingsFile = "timings.raw"

// Announce makes the folder of a run whose jobs other processes will take. Restart and Absorb complete its record.
func Announce(fs disk.FS, run *Run) error {
	w := &Writer{fs: fs, Dir: run.Folder()}
	if err := fs.MkdirAll(w.Dir); err != nil {
		return err
	}
	return cmp.Or(w.writeRun(run), disk.Write(fs, w.path(LogFile), func(io.Writer) error { return nil }))
}

// Restart is Start for a folder that Announce made, or in which an earlier Restart was killed.
func Restart(fs disk.FS, run *Run) (*Writer, error) {
	for _, name := range []string{LogFile, RunFile + Unfinished, TraceFile + Unfinished, TimingsFile + Unfinished, JobsFile + Unfinished} {
		if err := fs.RemoveAll(filepath.Join(run.Folder(), name)); err != nil {
			return nil, err
		}
	}
	return Start(fs, run)
}

// rawTimings writes rawTimingsFile. Nil writes nothing.
type rawTimings struct {
	file    disk.File
	out     *bufio.Writer // remembers its first failure
	encoder *gob.Encoder
}

// StartPart is Start for a run that another will Absorb.
func StartPart(fs disk.FS, run *Run) (*Writer, error) {
	w, err := Start(fs, run)
	if err != nil {
		return nil, err
	}
	file, err := fs.Create(w.path(rawTimingsFile))
	if err != nil {
		return nil, cmp.Or(err, w.Close(run, nil))
	}
	out := bufio.NewWriter(file)
	w.raw = &rawTimings{file, out, gob.NewEncoder(out)}
	return w, nil
}

func (r *rawTimings) add(t Timing) {
	if r != nil {
		_ = r.encoder.Encode(t) // close reports it
	}
}

func (r *rawTimings) flush() {
	if r != nil {
		_ = r.out.Flush() // close reports it
	}
}

func (r *rawTimings) close() error {
	if r == nil {
		return nil
	}
	return cmp.Or(r.out.Flush(), r.file.Close())
}

// Absorb takes in the log and the timings of a part, even a killed one. The label follows the names of its devices.
func (w *Writer) Absorb(dir, label string) error {
	log, err := os.ReadFile(filepath.Join(dir, LogFile))
	for line := range strings.Lines(string(log)) {
		if json.Valid([]byte(line)) && strings.HasSuffix(line, "\n") {
			_, _ = w.log.Write([]byte(line)) // Close reports it
		}
	}
	if err == nil {
		err = w.replay(filepath.Join(dir, rawTimingsFile), label)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (w *Writer) replay(path, label string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	for decoder := gob.NewDecoder(file); ; {
		var t Timing
		if decoder.Decode(&t) != nil {
			return file.Close()
		}
		t.Device += label
		w.Time(t)
	}
}
