// Package nxevent reads the NXevent_data groups of a NeXus file as one list of events, bank after bank,
// with their pulses, charge, logs and geometry.
package nxevent

import (
	"errors"
	"sync"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/hdf5"
)

// Reader is an open NeXus file.
type Reader struct {
	file     *hdf5.File
	options  event.Options
	entry    *hdf5.Group
	banks    []*bank
	starts   []int64 // of the banks, and then the total
	contents event.Contents
	parts    [][]part // by stored column, then by bank
	locks    chunkLocks

	timing func() (*timing, error)
	nodes  func() ([]node, error) // all groups of the entry
}

// Open finds the banks and checks that the file holds all of their events.
func Open(path string, options event.Options) (*Reader, error) {
	file, err := hdf5.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{file: file, options: options}
	r.timing = sync.OnceValues(r.readTiming)
	r.nodes = sync.OnceValues(func() ([]node, error) { return walk(r.entry, func(node) bool { return true }, false) })
	if err := r.start(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return r, nil
}

func (r *Reader) start() error {
	if err := r.checkWhole(); err != nil {
		return err
	}
	if err := r.openBanks(); err != nil {
		return err
	}
	if err := r.describe(); err != nil {
		return err
	}
	if err := r.checkWhole(); err != nil || r.options.Warn == nil {
		return err
	}
	r.warnOfMasks()
	return nil
}

// checkWhole refuses files to which more may come, since nothing in them says how many events to expect.
func (r *Reader) checkWhole() error {
	for _, info := range r.file.Files() {
		switch {
		case info.CutShort:
			return event.Incomplete("%s is cut short: its %d bytes are fewer than its header declares", info.Path, info.Size)
		case info.Writing:
			return event.Incomplete("%s is still being written; if its writer died, clear the mark with h5clear -s", info.Path)
		}
	}
	return nil
}

// Contents describes the events.
func (r *Reader) Contents() event.Contents { return r.contents }

// Close closes the file and those that it links.
func (r *Reader) Close() error { return r.file.Close() }

// Files lists every file that has been read or looked for so far.
func (r *Reader) Files() (paths []string) {
	for _, info := range r.file.Files() {
		paths = append(paths, info.Path)
	}
	return paths
}

// Read implements event.Reader.
func (r *Reader) Read(columns []int, first int64, n int, dst [][]byte) error {
	for i, column := range columns {
		var err error
		if r.contents.Columns[column].PerPulse {
			err = r.readPulseTimes(first, dtype.View[float64](dst[i]))
		} else {
			err = r.readColumn(column, first, n, dst[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) readColumn(column int, first int64, n int, dst []byte) error {
	t := r.contents.Columns[column].Type
	for span := range event.Split(r.starts, first, n) {
		if err := r.readPart(r.parts[column][span.Segment], int(span.Skip), span.Count, t, span.Of(dst, t.Size())); err != nil {
			return err
		}
	}
	return nil
}
