// Package eventfile reads lists of events: NXevent_data, FITS event tables, Timepix3 streams, PSFEVENTS1,
// and Parquet, Arrow and CSV tables. The format is told by content, and no file needs to fit in memory.
//
// The types that describe a file, and the kinds of failure, are in package event.
package eventfile

import (
	"fmt"
	"slices"
	"strings"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/eventfile/fitsevent"
	"jobrunner/internal/eventfile/nxevent"
)

// File is an open list of events. It is safe for concurrent use, and its errors name it.
type File struct {
	event.Contents
	path   string
	reader event.Reader
}

// Open reads a file's headers. Formats that have no index of their own (Timepix3 and text) are read through once.
func Open(path string, options event.Options) (*File, error) {
	reader, err := openReader(path, options)
	if err != nil {
		return nil, explain(path, err)
	}
	return &File{Contents: reader.Contents(), path: path, reader: reader}, nil
}

// Close releases the file.
func (f *File) Close() error { return explain(f.path, f.reader.Close()) }

// Column gives the index in Columns of the one with this name, or failing that with it in another letter case.
// The error says why the column cannot be read, or is an ErrAbsent that lists the columns.
func (f *File) Column(name string) (int, error) {
	names := make([]string, len(f.Columns))
	for i, c := range f.Columns {
		names[i] = c.Name
	}
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) }); i >= 0 {
		return i, nil
	}
	for _, omitted := range f.Omitted {
		if strings.EqualFold(omitted.Name, name) {
			return 0, explain(f.path, fmt.Errorf("column %s cannot be used: %w", omitted.Name, omitted.Reason))
		}
	}
	return 0, explain(f.path, event.Absent("it has no column %q, only %s", name, strings.Join(names, ", ")))
}

// Read puts the events [first, first+n) of Columns[columns[i]] at the start of dst[i], which is aligned for them:
// little-endian, in the stored type, not scaled. Ask for all columns in one call, since some formats store rows.
func (f *File) Read(columns []int, first int64, n int, dst [][]byte) error {
	if first < 0 || n < 0 || int64(n) > f.Events-first {
		return fmt.Errorf("%s: %d events from number %d lie outside its %d", f.path, n, first, f.Events)
	}
	stored, exact := make([]int, len(columns)), make([][]byte, len(columns))
	for i, index := range columns {
		column := f.Columns[index]
		size := n * column.Type.Size()
		if len(dst[i]) < size {
			return fmt.Errorf("%s: %d values of %s do not fit in %d bytes", f.path, n, column.Name, len(dst[i]))
		}
		stored[i], exact[i] = column.Stored, dst[i][:size]
	}
	if n == 0 || len(columns) == 0 {
		return nil
	}
	return explain(f.path, f.reader.Read(stored, first, n, exact))
}

// Files lists every file that has been read or looked for so far.
func (f *File) Files() []string {
	if nexus, ok := f.reader.(*nxevent.Reader); ok {
		return nexus.Files()
	}
	return []string{f.path}
}

// Pulses reads the pulse tables, once. Like the methods below, it gives an ErrAbsent if the file has none.
func (f *File) Pulses() (*event.Pulses, error) {
	return optional(f, "pulses", (*nxevent.Reader).Pulses)
}

// Charge reads the proton charge of each pulse.
func (f *File) Charge() (*event.Charge, error) {
	return optional(f, "proton charge", (*nxevent.Reader).Charge)
}

// Log reads a log by its name or path. A bank's fields with a value per pulse, such as period_number, count as logs.
func (f *File) Log(name string) (*event.Log, error) {
	return optional(f, "logs", func(r *nxevent.Reader) (*event.Log, error) { return r.Log(name) })
}

// Instrument works out L1, and each pixel's L2 and two-theta, from the geometry in the file.
func (f *File) Instrument() (*event.Instrument, error) {
	return optional(f, "geometry", (*nxevent.Reader).Instrument)
}

// GoodTimes gives the times that all the file's good-time tables share, in order and apart, on the clock of column Time.
func (f *File) GoodTimes() ([]event.Interval, error) {
	return optional(f, "good-time intervals", (*fitsevent.Reader).GoodTimes)
}

// optional reads something that only readers of type R have.
func optional[R, T any](f *File, what string, read func(R) (T, error)) (value T, err error) {
	if reader, ok := f.reader.(R); ok {
		value, err = read(reader)
	} else {
		err = event.Absent("a file in the %s format has no %s", f.Format, what)
	}
	return value, explain(f.path, err)
}
