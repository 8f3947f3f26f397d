package hdf5

import (
	"errors"
	"fmt"
	"io/fs"
)

// ErrNotHDF5 is wrapped by the error for a file that has no HDF5 signature.
var ErrNotHDF5 = errors.New("not an HDF5 file")

// MissingFileError says that a file named by a link, a virtual dataset or external storage does not exist.
type MissingFileError struct {
	File     string // where it was expected
	Referrer string // the file that names it
}

func (e *MissingFileError) Error() string {
	return fmt.Sprintf("%s is missing (%s refers to it)", e.File, e.Referrer)
}

func (e *MissingFileError) Unwrap() error { return fs.ErrNotExist }

// NotFoundError says that a file has no such object or attribute.
type NotFoundError struct {
	File, Path string
}

func (e *NotFoundError) Error() string { return fmt.Sprintf("%s has no %s", e.File, e.Path) }

// IsNotFound reports whether err is, or wraps, a NotFoundError.
func IsNotFound(err error) bool { return is[*NotFoundError](err) }

// TruncatedError says that a file ends before something that it should hold.
type TruncatedError struct {
	File         string
	Size, Needed int64
}

func (e *TruncatedError) Error() string {
	return fmt.Sprintf("%s is cut short: it has %d bytes and needs at least %d", e.File, e.Size, e.Needed)
}

// UnwrittenError says that part of a dataset was never written.
type UnwrittenError struct {
	File, Dataset string
	Start         []int // the first element of that part
}

func (e *UnwrittenError) Error() string {
	return fmt.Sprintf("%s: %s: the data at %v was never written", e.File, e.Dataset, e.Start)
}

// UnmappedError says that no source covers part of a virtual dataset.
type UnmappedError struct {
	File, Dataset string
	Box
}

func (e *UnmappedError) Error() string {
	return fmt.Sprintf("%s: %s: no source covers the %v elements at %v", e.File, e.Dataset, e.Count, e.Start)
}

// DamageError says that a file holds something impossible.
type DamageError struct {
	File   string
	Offset int64
	Cause  error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("%s is damaged at byte %d: %v", e.File, e.Offset, e.Cause)
}

func (e *DamageError) Unwrap() error { return e.Cause }

// UnsupportedError says that a file uses a feature that this package lacks, or exceeds one of its limits.
type UnsupportedError struct {
	File, Feature string
}

func (e *UnsupportedError) Error() string {
	return fmt.Sprintf("%s: cannot read %s", e.File, e.Feature)
}

func (e *UnsupportedError) Unwrap() error { return errors.ErrUnsupported }

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// isAbsent reports whether err is about a file or object that does not exist.
func isAbsent(err error) bool { return is[*MissingFileError](err) || IsNotFound(err) }
