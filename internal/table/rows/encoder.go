package rows

import "io"

// File is a new, empty file.
type File interface {
	io.Writer
	io.WriterAt
	io.Closer
}

// Output makes the files of one table. Its methods and its files' are never called concurrently.
type Output interface {
	// Create is called once with "" by a format that has a single file, and otherwise with each name in the job's folder.
	Create(name string) (File, error)
}

// Turn blocks until every earlier batch is written. An error means that the table has been given up.
// It may be called again, at no cost.
type Turn func() error

// Encoder writes a table in one format. If it is also an io.Closer, it is closed last, even after a failure.
type Encoder interface {
	// Encode runs for several batches at once. It calls turn before it writes or changes the encoder's state.
	Encode(b *Batch, turn Turn) error
	// Finish follows the last batch, unless something failed.
	Finish() error
}

// WriteBuffer is the size of the buffer that gathers small writes.
const WriteBuffer = 32 << 10
