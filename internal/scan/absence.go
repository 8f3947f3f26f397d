package scan

import (
	"errors"
	"io/fs"

	"jobrunner/internal/flow"
	"jobrunner/internal/hdf5"
	"jobrunner/internal/imagefile"
)

// classify marks the failures that more data could cure.
func classify(err error) error {
	if _, absent := absenceOf(err); absent && !is[flow.Incomplete](err) {
		return flow.Incomplete{Cause: err}
	}
	return err
}

// absence is why data are not there.
type absence struct{ file, state string }

func absenceOf(err error) (absence, bool) {
	if e, ok := errors.AsType[*hdf5.UnwrittenError](err); ok {
		return absence{e.File, "has data that were never written"}, true
	}
	if e, ok := errors.AsType[*hdf5.MissingFileError](err); ok {
		return absence{e.File, "is missing"}, true
	}
	if e, ok := errors.AsType[*hdf5.TruncatedError](err); ok {
		return absence{e.File, "is cut short"}, true
	}
	if e, ok := errors.AsType[*hdf5.UnmappedError](err); ok {
		return absence{e.File, "maps no source"}, true
	}
	if errors.Is(err, imagefile.ErrCutShort) {
		return absence{state: "is cut short"}, true
	}
	return absence{state: "is missing"}, errors.Is(err, fs.ErrNotExist)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// explain words the absence of data. Any other failure it passes on.
func (s *nexusScan) explain(err error) (string, error) {
	if why, ok := absenceOf(err); ok && why.file != "" {
		return s.name(why.file) + " " + why.state, nil
	}
	if e, ok := errors.AsType[*hdf5.NotFoundError](err); ok {
		return s.name(e.File) + " has no " + e.Path, nil
	}
	return "", err
}
