package event

import (
	"errors"
	"fmt"
)

// The kinds of failure, for errors.Is.
var (
	ErrUnknownFormat = errors.New("not an event file in a known format")
	// ErrIncomplete is for data that are missing, cut short or still being written, and may yet arrive.
	ErrIncomplete = errors.New("the data are incomplete")
	// ErrDamaged is for a file that holds something impossible.
	ErrDamaged = errors.New("the file is damaged")
	// ErrAbsent is for something optional, such as geometry or charge, that a sound file does not have.
	ErrAbsent = errors.New("not in the file")
)

type classified struct {
	error
	kind error
}

func (c classified) Unwrap() []error { return []error{c.error, c.kind} }

// Classify makes err one of the kinds of failure, and leaves its text alone.
func Classify(err, kind error) error { return classified{err, kind} }

// Incomplete is an ErrIncomplete that says what is missing.
func Incomplete(format string, args ...any) error {
	return Classify(fmt.Errorf(format, args...), ErrIncomplete)
}

// Damaged is an ErrDamaged that says where and why.
func Damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrDamaged, fmt.Errorf(format, args...))
}

// Absent is an ErrAbsent that says what the file lacks.
func Absent(format string, args ...any) error {
	return Classify(fmt.Errorf(format, args...), ErrAbsent)
}
