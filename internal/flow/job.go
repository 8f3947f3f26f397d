package flow

import (
	"context"
	"errors"

	"github.com/apache/arrow/go/v17/arrow"
	"go.uber.org/zap"
)

// File is a file that a pipeline names.
type File struct {
	Path string // absolute
	Name string // as the user wrote it
	// Companion is the path of a file that this one names and that counts as part of it, or empty.
	Companion string
}

// Input is the raw data of one job.
type Input struct {
	Paths []string // absolute: one file, or a series in order
	Stem  string   // the path without extension, "_master" or series number
	Entry string   // the NXentry, if the file holds a job in each
}

// Job is what a stage may know and ask while it works on one input. Its functions may be called from any goroutine.
type Job struct {
	Name, Source string
	Input        Input
	Labels       []Label // from the sample sheet; every table gets them
	Account      *Account
	Cache        *Cache
	Log          *zap.Logger
	// Checking says that no data will be read, so whatever headers can show must be found in Plan and Prepare.
	Checking bool
	// Memory is the user's budget in bytes, or 0. It is for what a stage holds or builds on the host before tiles are sized.
	Memory int64
	// DecodeOnHost says that an earlier attempt at the job ended with ErrDecodeOnHost.
	DecodeOnHost bool

	// SourceOf spells an absolute path as the source column does.
	SourceOf func(path string) string
	// Touch notes a raw file that the job reads or finds missing, so that a change to it runs the job again.
	// Call it in Plan, before opening the file: only such files are listed in a table's metadata.
	// A load stage may touch a folder that it searches; when that changes, the stage is asked whether it finds more.
	Touch func(path string)
	// Touched lists, for an input that Through reads, its raw files so far, with those of its own references.
	Touched func() []string
	// Partial, called in Plan, notes in the tables' metadata what the input lacks and the user chose to do without.
	Partial func(what string)
	// Lacks is nil but for an input that Through reads. Called in Plan, it notes what that does without, to explain a failure.
	Lacks func(what string)
	// Defer calls release when the job ends.
	Defer func(release func())
	// CreateTable starts the job's file of the table that a TableWriter names.
	CreateTable func(name string, schema *arrow.Schema) (Consumer, error)
	// Through takes other raw files, input by input, through the stages that led to in and then through last.
	// It is for Step.Prepare. The files count as this job's inputs, but not in its account.
	Through func(ctx context.Context, in *Desc, inputs []Input, last Stage) error
}

// Fingerprinter is a load stage whose inputs may be entries of one file, which grows as scans are added.
type Fingerprinter interface {
	Stage
	// Fingerprint digests what the stage would read from the entry's file: shapes, links, carried values, and the
	// place or a sample of the pixels. It stands in for the file's size and stamp, so other entries must not affect it.
	Fingerprint(entry Input) (string, error)
}

// Prober is a load stage that can tell, cheaply, whether an input may still grow.
type Prober interface {
	Stage
	// Probe touches the input's files, as Plan would. It reports whether they declare a length and hold all of it.
	Probe(job *Job) (whole bool, err error)
}

// ErrDecodeOnHost has a job start again. A load stage gives it for sound data that the device's decoder cannot take.
var ErrDecodeOnHost = errors.New("the data must be decoded on the host")

// Incomplete is the failure of a job whose data are missing rather than wrong, and may yet arrive.
type Incomplete struct{ Cause error }

func (e Incomplete) Error() string { return e.Cause.Error() }
func (e Incomplete) Unwrap() error { return e.Cause }
