package eventfile

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/eventfile/nxevent"
	"jobrunner/internal/hdf5"
	"jobrunner/internal/imagefile/raster"
)

func openReader(path string, options event.Options) (event.Reader, error) {
	return nxevent.Open(path, options)
}

// explain names the file in an error, and gives the errors of other packages their kind.
func explain(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, raster.ErrCutShort),
		is[*hdf5.TruncatedError](err), is[*hdf5.UnwrittenError](err), is[*hdf5.UnmappedError](err):
		err = event.Classify(err, event.ErrIncomplete)
	case errors.Is(err, raster.ErrDamaged), is[*hdf5.DamageError](err):
		err = event.Classify(err, event.ErrDamaged)
	}
	if absolute, _ := filepath.Abs(path); strings.HasPrefix(err.Error(), absolute) || strings.HasPrefix(err.Error(), path) {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}
