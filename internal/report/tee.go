package report

import (
	"fmt"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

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
	var sketching sync.WaitGroup
	defer sketching.Wait()
	sketching.Go(func() { t.try(func() { t.sketch.Add(record) }) })
	return t.Writer.Write(record)
}

func (t *Tee) try(work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			t.err = fmt.Errorf("internal error, please report it: %v", cause)
		}
	}()
	if t.err == nil {
		work()
	}
}
