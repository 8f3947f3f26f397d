// Package columnar reads the columns of numbers in a Parquet or Arrow file as events, a row each. Unlike package table,
// it reads any range of rows, only the columns asked for, and never holds a whole row group or batch.
package columnar

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/imagefile/raster"
)

const (
	stepValues = 1 << 16 // decoded at a time
	maxParked  = 64
)

// field is a column of numbers as the file has it.
type field struct {
	name, unit string
	stored     dtype.Type
	perSecond  float64 // for a time stamp or duration, or 0
	perOne     float64 // for a decimal, or 0
	nulls      bool    // some may be null
	kind       string  // for messages: what it holds, if not plain numbers
	onRequest  bool    // it is read only if named, so that tables written from the file keep their columns
}

// cursor reads on through one column of one group of rows.
type cursor interface {
	// next fills dst with stored values, and clears present, which is all true, where they are null.
	next(dst []byte, present []bool) error
}

// position is a row of a group's column.
type position struct {
	group, column int
	row           int64
}

type parkedCursor struct {
	cursor
	position
}

// Reader is an open file. A column of integers that may have nulls reads as float64, with NaN for those.
type Reader struct {
	*raster.Source
	contents event.Contents
	named    []string
	fields   []field
	starts   []int64 // of each group, and then the total
	// open gives a cursor at or before a position, and its row.
	open func(position) (cursor, int64, error)

	mutex  sync.Mutex
	parked []parkedCursor // left inside a group, so that the next range need not decode it from its start
}

func newReader(src *raster.Source, format, magic string, named []string) (*Reader, error) {
	tail, err := src.Bytes(src.Size()-int64(len(magic)), int64(len(magic)))
	if err == nil && (string(tail) != magic || src.Size() < 2*int64(len(magic))+4) {
		err = event.Incomplete("the file has no footer: it is cut short or still being written")
	}
	return &Reader{Source: src, contents: event.NewContents(format, 0), named: named, starts: []int64{0}}, err
}

func (r *Reader) addGroup(rows int64) error {
	if r.contents.Events += rows; rows < 0 || r.contents.Events < 0 {
		return event.Damaged("a group of its rows has the length %d", rows)
	}
	r.starts = append(r.starts, r.contents.Events)
	return nil
}

// reads reports whether a field becomes a column.
func (r *Reader) reads(f field) bool {
	return f.stored != dtype.Invalid && (!f.onRequest || slices.ContainsFunc(r.named, func(name string) bool { return strings.EqualFold(name, f.name) }))
}

func (r *Reader) addField(f field) {
	switch {
	case f.stored == dtype.Invalid:
		r.contents.Omit(f.name, fmt.Errorf("it holds %s, not one plain number for each row", cmp.Or(f.kind, "another type")))
		return
	case !r.reads(f):
		r.contents.Omit(f.name, fmt.Errorf("it holds %s, which are read only if `columns` of load_events lists them", f.kind))
		return
	}
	column := r.contents.Add(f.name, f.stored, f.unit)
	if f.nulls && !f.stored.IsFloat() {
		column.Type = dtype.Float64
	}
	if column.Divisor = cmp.Or(f.perOne, 1); f.perSecond != 0 {
		column.Divisor, column.Unit = f.perSecond, "s"
	}
	r.fields = append(r.fields, f)
}

// guard makes errors of panics, which is how the libraries meet much damage.
func guard(step func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = event.Damaged("%v", cause)
		}
	}()
	return step()
}

// Contents describes the events.
func (r *Reader) Contents() event.Contents { return r.contents }

// Read implements event.Reader.
func (r *Reader) Read(columns []int, first int64, n int, dst [][]byte) error {
	for i, column := range columns {
		for span := range event.Split(r.starts, first, n) {
			at := position{span.Segment, column, span.Skip}
			if err := guard(func() error { return r.readSpan(at, span.Count, span.Of(dst[i], len(dst[i])/n)) }); err != nil {
				return fmt.Errorf("column %q, in the group from row %d: %w", r.fields[column].name, r.starts[span.Segment], err)
			}
		}
	}
	return nil
}

func (r *Reader) readSpan(at position, count int, dst []byte) (err error) {
	c, row := r.unpark(at)
	if c == nil {
		if c, row, err = r.open(at); err != nil {
			return err
		}
	}
	stored, t := r.fields[at.column].stored, r.contents.Columns[at.column].Type
	values, flags := raster.Borrow(stepValues*stored.Size()), make([]bool, min(stepValues, max(int64(count), at.row-row)))
	defer values.Release()
	for end := at.row + int64(count); row < end; {
		wanted, n := row >= at.row, int(min(stepValues, end-row))
		if !wanted {
			n = int(min(stepValues, at.row-row))
		}
		target, present := values.Bytes[:n*stored.Size()], flags[:n]
		if wanted && t == stored {
			target = dst[:len(target)]
		}
		for i := range present {
			present[i] = true
		}
		if err := c.next(target, present); err != nil {
			return err
		}
		if row += int64(n); wanted {
			if err := finish(dst[:n*t.Size()], t, target, stored, present); err != nil {
				return err
			}
			dst = dst[n*t.Size():]
		}
	}
	r.park(c, position{at.group, at.column, row})
	return nil
}

// finish widens stored values if need be, and puts NaN for the nulls.
func finish(dst []byte, t dtype.Type, values []byte, stored dtype.Type, present []bool) error {
	if t != stored {
		dtype.Convert(dtype.View[float64](dst), values, stored)
	}
	for i, ok := range present {
		switch {
		case ok:
		case t == dtype.Float32:
			dtype.View[float32](dst)[i] = float32(math.NaN())
		case t == dtype.Float64:
			dtype.View[float64](dst)[i] = math.NaN()
		default:
			return event.Damaged("it has a null, though the footer counts none")
		}
	}
	return nil
}

// unpark takes the cursor that is nearest before a position, or gives nil.
func (r *Reader) unpark(at position) (cursor, int64) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	best := -1
	for i, p := range r.parked {
		if p.group == at.group && p.column == at.column && p.row <= at.row && (best < 0 || p.row > r.parked[best].row) {
			best = i
		}
	}
	if best < 0 {
		return nil, 0
	}
	p := r.parked[best]
	r.parked = slices.Delete(r.parked, best, best+1)
	return p.cursor, p.row
}

func (r *Reader) park(c cursor, at position) {
	if plain, ok := c.(*arrowCursor); ok && plain.seeks || r.starts[at.group]+at.row == r.starts[at.group+1] {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.parked) == maxParked {
		r.parked = slices.Delete(r.parked, 0, 1)
	}
	r.parked = append(r.parked, parkedCursor{c, at})
}
