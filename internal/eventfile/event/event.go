// Package event holds what the readers of event formats share: the description of a file's events,
// pulses and instrument, and the kinds of failure.
package event

import (
	"fmt"
	"io"
	"math"

	"jobrunner/internal/dtype"
)

// Options choose the events in a file, and supply what it leaves out. A format ignores those of other formats.
type Options struct {
	// Groups names NeXus banks by path, name or pattern. By default they are all but monitors and rejected events.
	Groups []string
	// Units overrides the units of NeXus fields, by name or path: {"event_time_offset": "ns"}.
	// Errors call it `units`.
	Units map[string]string
	// Charge names the NeXus log of each pulse's charge, where that is not the facility's usual one.
	// Errors call it `charge`.
	Charge string
	// HDU is a FITS table's number, from 0. By default it is the table of events.
	HDU *int
	// Trigger is the Timepix3 signal that flight times count from. By default it is the rising edge on TDC1.
	Trigger string
	// Columns are those asked for by name. Some types are read only then. Errors call it `columns`.
	Columns []string
	// Warn, unless nil, hears of what may make results wrong, when that part of the file is read.
	Warn func(message string)
}

// Warnf passes a message to Warn.
func (o Options) Warnf(format string, args ...any) {
	if o.Warn != nil {
		o.Warn(fmt.Sprintf(format, args...))
	}
}

// Reader is an open file of one format. Its methods are safe for concurrent use, and trust their arguments.
type Reader interface {
	Contents() Contents
	// Read fills dst[i], which holds exactly n > 0 elements, from the stored column columns[i].
	Read(columns []int, first int64, n int, dst [][]byte) error
	io.Closer
}

// Contents is what is known of a file once it is open.
type Contents struct {
	Format  string // "nexus", "fits", "tpx3", "psfevents", "parquet", "arrow" or "csv"
	Events  int64
	Columns []Column
	Omitted []Omission
	// Time names the column that good-time intervals, pulses and logs refer to, or is empty.
	Time string
	// Exposure is the run's length or live time in seconds as the file declares it, or NaN.
	// An extract often keeps that of the whole.
	Exposure float64
	// PSF is the header of a PSFEVENTS1 file, and nil for any other.
	PSF *PSF
}

// Column is a number that every event has. Its value is stored × Scale ÷ Divisor + Zero, each step rounded
// to float64. An event has none if what is stored is NaN or Null.
type Column struct {
	Name string
	Unit string     // of the value, as the file spells it
	Type dtype.Type // of what is stored

	Scale, Divisor, Zero float64
	HasNull              bool
	Null                 int64

	// Stored is the index of the column whose bytes this one shares: its own, unless it is only a scaled view.
	Stored int
	// PerPulse marks pulse_time. It can be read like any other, but looking it up in Pulses moves far fewer bytes.
	PerPulse bool
}

// Value is the value of a stored number that is not Null.
func (c Column) Value(stored float64) float64 { return stored*c.Scale/c.Divisor + c.Zero }

// Omission is a column that cannot be read, and why.
type Omission struct {
	Name   string
	Reason error
	Lost   bool // the file has values for its events that no column gives
}

// PSF is the image size and Moffat profile that a list of events is meant to be rendered with.
type PSF struct {
	Width, Height    int
	FWHM, Beta, Tail float64
}

// NewContents describes a file that has no columns yet.
func NewContents(format string, events int64) Contents {
	return Contents{Format: format, Events: events, Exposure: math.NaN()}
}

// Add appends a column that is stored as it is meant. The pointer is good until the next call.
func (c *Contents) Add(name string, t dtype.Type, unit string) *Column {
	c.Columns = append(c.Columns, Column{Name: name, Unit: unit, Type: t, Scale: 1, Divisor: 1, Stored: len(c.Columns)})
	return &c.Columns[len(c.Columns)-1]
}

// Omit notes a column that cannot be read.
func (c *Contents) Omit(name string, reason error) {
	c.Omitted = append(c.Omitted, Omission{name, reason, true})
}

// Explain notes a name that users may take for a column, though the events lose no value without it.
func (c *Contents) Explain(name string, reason error) {
	c.Omitted = append(c.Omitted, Omission{name, reason, false})
}
