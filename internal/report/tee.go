package report

import (
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/fault"
	"jobrunner/internal/report/sketch"
	"jobrunner/internal/table"
)

// Tee is a table's writer that sketches the rows as well. Nothing that goes wrong with the sketch touches the table.
type Tee struct {
	table.Writer
	sketch *sketch.Sketch
	err    error
}

// NewTee wraps the writer of a table with this schema.
func NewTee(writer table.Writer, schema *arrow.Schema) *Tee {
	t := &Tee{Writer: writer}
	t.sketch, t.err = sketch.New(schema)
	return t
}

// Write sketches the record while the writer copies it, since the next tile waits for both.
func (t *Tee) Write(record arrow.Record) error {
	if record.NumRows() == 1 { // that is seldom worth waking a thread
		t.try(func() { t.sketch.Add(record) })
		return t.Writer.Write(record)
	}
	var sketching sync.WaitGroup
	defer sketching.Wait()
	sketching.Go(func() { t.try(func() { t.sketch.Add(record) }) })
	return t.Writer.Write(record)
}

func (t *Tee) try(work func()) {
	if t.err == nil {
		defer fault.Survive(&t.err)
		work()
	}
}
