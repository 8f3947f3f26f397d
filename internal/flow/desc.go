package flow

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
)

// Kind is what a stage takes or gives.
type Kind uint8

// The kinds of data. Curves are a table with the columns of an integration.
const (
	Frames Kind = iota + 1
	Events
	Curves
	Table
)

func (k Kind) String() string {
	return [...]string{"nothing", "frames", "events", "curves", "a table"}[k]
}

// Desc describes the data on one edge of a pipeline. A stage amends a Clone, never its input.
type Desc struct {
	Kind    Kind
	Records int64
	// Columns are on the device. Frames have their pixels and then, perhaps, float64 variances
	// and the part of these that all frames share.
	Columns []Column
	Labels  []Label
	Axes    []Axis
	// Origin gives the loaded records, from first up to end, behind a record. Nil means that they are the same.
	Origin func(record int64) (first, end int64)
	// Found is set if the records are found in the data, as hits are in frames. Records is then 0, and only a Serial
	// step is told their numbers: for others, First is 0 in every block.
	Found bool
	// Merged is set if the one record is made only after the job's last tile.
	Merged bool
	// SolidAngle is the steradians that a normalisation of 1 stands for in curves, or 0 if they are not corrected for it.
	SolidAngle float64

	// Omit, if set, tells from a block's columns that its record i is left out of tables.
	Omit func(columns [][]byte, i int64) bool
	// Tabulate, if set, gives the step that turns these data, as d describes them, into the columns of a table.
	Tabulate func(d *Desc) (*Step, error)
	// Detail is what stages for events and histograms tell each other. The planner does not look at it.
	Detail any

	Height, Width int
	Pixels        Pixels

	// Schema is set in place of columns, labels and axes when the records are made on the host.
	Schema *arrow.Schema

	// The planner fills these in: the id of the stage that gives the data, and a digest of all that decides them.
	Stage, Recipe string
	// It gathers these from the steps so far. Their cells, besides the recipe, decide the values.
	FromSheet []string
	// So it does with this, which is the load step's as long as no other step has changed the data.
	Reload func(out *Desc, records []int64) *Step
}

// Column is a value, or a list of Length values, for each record. One without a name is not written.
type Column struct {
	Name, Unit string
	Type       dtype.Type
	Length     int64 // 0 for a scalar
	// NullUnless names an int64 column; where that is 0, this one is null. A scalar NaN is always null.
	NullUnless string
	// Power is that to which a factor on the signal enters: 1 for a sum or sigma, 2 for a variance.
	Power int64
	// Wanted, if set, keeps the column out of tables. Its buffer is empty unless a later stage's Plan calls Want.
	Wanted *bool
}

// Hidden reports whether the column is only for later stages.
func (c Column) Hidden() bool { return c.Wanted != nil }

// Want has the stages above fill the column, if it is hidden.
func (c Column) Want() {
	if c.Hidden() {
		*c.Wanted = true
	}
}

// Absent reports whether the column is hidden and nothing wants it. That is not known before Start.
func (c Column) Absent() bool { return c.Hidden() && !*c.Wanted }

// Bytes is the size of one record's values.
func (c Column) Bytes() int64 { return max(c.Length, 1) * int64(c.Type.Size()) }

// Label is a column that is known before any data are read. One of Int, Float, Text and Bool is set.
type Label struct {
	Name, Unit string
	Int        func(record int64) int64
	Float      func(record int64) float64 // NaN is null
	Text       func(record int64) string
	Bool       func(record int64) bool
	// WhyText, if set, names the cell that made text of a column of numbers.
	WhyText string
	// By, if set, names an int64 column whose value Text is given in place of the record's number.
	By string
	// Total, if set, is the value to normalise by, where records are sums and Float is a mean.
	Total func(record int64) float64
	// Groups, if set, says that Int sorts the records into this many groups that show different things, such as
	// detector banks, so that each has a reference of its own. Such a label has no name, and is not written.
	Groups int64
	// Weighs, if set, says that Float is what the record counts for in the mean of a reference, as slices of time
	// do by their charge, and that Int numbers those slices. Such a label has no name either.
	Weighs bool
	// Ordinal, if set on `frame`, says that it counts records which are not the loaded frames.
	Ordinal bool
}

// IsHidden reports whether the label is only for later stages.
func (l Label) IsHidden() bool { return l.Groups > 0 || l.Weighs }

// Axis is a list that every record shares, such as bin centres.
type Axis struct {
	Name, Unit string
	Values     []float64
	OfEvents   bool // it is a histogram's
}

// Clone is a copy whose slices can be changed.
func (d *Desc) Clone() *Desc {
	c := *d
	c.Columns, c.Labels, c.Axes = slices.Clone(d.Columns), slices.Clone(d.Labels), slices.Clone(d.Axes)
	return &c
}

// PerRecord describes other columns for the same records.
func (d *Desc) PerRecord(kind Kind, columns ...Column) *Desc {
	return &Desc{Kind: kind, Records: d.Records, Found: d.Found, Labels: slices.Clone(d.Labels), Origin: d.Origin, Columns: columns}
}

// Column is the index of the named column, or -1.
func (d *Desc) Column(name string) int {
	return slices.IndexFunc(d.Columns, func(c Column) bool { return c.Name == name })
}

// BytesIn is the size of one record's values in a box, which may be a band.
func (d *Desc) BytesIn(c Column, box Box) int64 {
	if d.Kind != Frames || box.Rows() == 0 {
		return c.Bytes()
	}
	return c.Bytes() / int64(d.Height) * int64(box.Rows())
}

// Want has the stages above fill those of the named columns that are hidden.
func (d *Desc) Want(names ...string) {
	for _, c := range d.Columns {
		if slices.Contains(names, c.Name) {
			c.Want()
		}
	}
}

// Loaded is the range of loaded records behind a record.
func (d *Desc) Loaded(record int64) (first, end int64) {
	if d.Origin == nil {
		return record, record + 1
	}
	return d.Origin(record)
}

// Label is the index of the named label, or -1.
func (d *Desc) Label(name string) int {
	return slices.IndexFunc(d.Labels, func(l Label) bool { return l.Name == name })
}

// FrameNumber is what the frame column says of a record, for messages.
func (d *Desc) FrameNumber(record int64) int64 {
	if i := d.Label("frame"); i >= 0 {
		return d.Labels[i].Int(record)
	}
	return record
}

// Scratch takes memory for this many whole records of every column.
func (d *Desc) Scratch(m Memory, records int64) Block {
	b := Block{Columns: make([]device.Buffer, len(d.Columns))}
	for i, c := range d.Columns {
		if !c.Absent() {
			b.Columns[i] = m.Scratch(records * c.Bytes())
		}
	}
	return b
}

// Holding is b as the given records.
func (b Block) Holding(box Box) Block {
	b.Box = box
	return b
}
