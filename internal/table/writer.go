package table

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/fault"
	"jobrunner/internal/table/rows"
)

// Writer writes one table. Its methods are not for concurrent use.
type Writer interface {
	// Write adds rows. It keeps nothing of the record. Rows are encoded in the background,
	// so a failure may be reported by a later call; every call after that reports it too.
	Write(record arrow.Record) error
	// Close completes the table and closes its files. The table is whole only if Close returns nil.
	Close() error
	// Abort stops the work and closes the files, for the caller to remove. After Close it does nothing.
	Abort()
}

var errClosed = errors.New("the table is already closed")

type writer struct {
	layout    *rows.Layout
	encoder   rows.Encoder
	file      File // nil for a folder
	batchSize int

	batch   *rows.Batch // being filled; nil once the writer is closed
	workers chan struct{}
	written <-chan struct{} // closed when the last batch sent is written or given up

	alive context.Context // its cause is the first failure
	fail  context.CancelCauseFunc
}

// NewWriter starts a table. The schema's metadata becomes the file's.
func NewWriter(format Format, out Output, schema *arrow.Schema) (Writer, error) {
	l, err := format.layout(schema)
	if err != nil {
		return nil, err
	}
	nothing := make(chan struct{})
	close(nothing)
	w := &writer{layout: l, batchSize: format.pace.batchSize, workers: make(chan struct{}, format.pace.workers), written: nothing}
	if format.Folder {
		w.encoder, err = format.newFolder(out, l)
	} else if w.file, err = out.Create(""); err == nil {
		if w.encoder, err = format.newFile(w.file, l); err != nil {
			err = errors.Join(err, w.file.Close())
		}
	}
	if err != nil {
		return nil, err
	}
	w.alive, w.fail = context.WithCancelCause(context.Background())
	w.batch = rows.NewBatch(l, 0)
	return w, nil
}

func (w *writer) err() error { return context.Cause(w.alive) }

func (w *writer) Write(record arrow.Record) error {
	r, err := w.layout.View(record)
	if err != nil {
		w.fail(err)
	}
	for row, count := 0, int(record.NumRows()); row < count && w.err() == nil; {
		row = w.take(r, row, count)
	}
	return w.err()
}

// take fills the batch from rows [from, count), and returns the first row that it has left.
// A batch ends before the row that would overfill it, so its bounds do not depend on the records'.
func (w *writer) take(r *rows.Record, from, count int) int {
	if w.batch.Rows == 0 && r.Size(from) > rows.MaxBatch {
		<-w.written
		w.encode(rows.Borrow(w.layout, w.batch.First, r, from), w.written)
		w.batch.First++
		return from + 1
	}
	taken, size := r.Fit(from, w.batchSize-w.batch.Size)
	if taken == 0 && w.batch.Rows == 0 {
		taken, size = 1, r.Size(from)
	}
	to := from + taken
	w.batch.Append(r, from, to, size)
	if to < count {
		w.send()
	}
	return to
}

// send hands the batch to a worker, once one is free, and starts the next.
func (w *writer) send() {
	batch, earlier, written := w.batch, w.written, make(chan struct{})
	next := batch.First + int64(batch.Rows)
	w.workers <- struct{}{}
	go func() {
		w.encode(batch, earlier)
		batch.Release()
		<-w.workers
		close(written)
	}()
	w.batch, w.written = rows.NewBatch(w.layout, next), written
}

func (w *writer) encode(batch *rows.Batch, earlier <-chan struct{}) {
	turn := func() error {
		<-earlier
		return w.err()
	}
	err := fault.Guard(func() error { return w.encoder.Encode(batch, turn) })
	<-earlier // so that the failure reported is that of the earliest row
	if err != nil {
		w.fail(err)
	}
}

func (w *writer) Close() error {
	if w.batch == nil {
		return w.err()
	}
	if w.batch.Rows > 0 && w.err() == nil {
		w.encode(w.batch, w.written)
	}
	<-w.written
	w.batch.Release()
	w.batch = nil
	err := w.err()
	if err == nil {
		err = w.encoder.Finish()
	}
	if open, ok := w.encoder.(io.Closer); ok {
		err = cmp.Or(err, open.Close())
	}
	if w.file != nil {
		err = cmp.Or(err, w.file.Close())
	}
	w.fail(cmp.Or(err, errClosed))
	return err
}

func (w *writer) Abort() {
	w.fail(errClosed)
	_ = w.Close() // it can only repeat that the table was given up
}
