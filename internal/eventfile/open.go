package eventfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"jobrunner/internal/eventfile/columnar"
	"jobrunner/internal/eventfile/csvevents"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/eventfile/fitsevent"
	"jobrunner/internal/eventfile/nxevent"
	"jobrunner/internal/eventfile/psfevents"
	"jobrunner/internal/eventfile/tpx3"
	"jobrunner/internal/hdf5"
	"jobrunner/internal/imagefile/fits"
	"jobrunner/internal/imagefile/raster"
)

func openReader(path string, options event.Options) (event.Reader, error) {
	src, err := raster.Open(path, func([]byte) bool { return true })
	if errors.Is(err, raster.ErrUnknownFormat) {
		return nil, fmt.Errorf("%w: it is a folder, pipe or device", event.ErrUnknownFormat)
	} else if err != nil {
		return nil, err
	}
	// HDF5 comes first, since its signature may follow a user block that holds anything.
	if nexus, err := nxevent.Open(path, options); !errors.Is(err, hdf5.ErrNotHDF5) {
		return nexus, errors.Join(err, src.Close())
	}
	reader, err := openSource(src, options)
	if err != nil {
		return nil, errors.Join(err, src.Close())
	}
	return reader, nil
}

// Peek lists the files that hold the events, and never reads one through. It reports whether they can no longer grow,
// which only the footer of a Parquet or Arrow file shows.
func Peek(path string, options event.Options) (files []string, whole bool, err error) {
	if nexus, err := nxevent.Open(path, options); err == nil {
		return nexus.Files(), false, nexus.Close()
	}
	src, err := raster.Open(path, func(head []byte) bool { return columnar.DetectParquet(head) || columnar.DetectArrow(head) })
	if err != nil {
		return []string{path}, false, nil //nolint:nilerr // any other file is left to Open
	}
	reader, err := openSource(src, options)
	if err != nil {
		return []string{path}, false, errors.Join(err, src.Close())
	}
	return []string{path}, true, reader.Close()
}

// Detect reports whether a file that starts with head is in a format that has a signature there, unlike HDF5 and CSV.
func Detect(head []byte) bool {
	return fits.Detect(head) || tpx3.Detect(head) || psfevents.Detect(head) || columnar.DetectParquet(head) || columnar.DetectArrow(head)
}

func openSource(src *raster.Source, options event.Options) (event.Reader, error) {
	switch head := src.Head(); {
	case fits.Detect(head):
		return fitsevent.Open(src, options)
	case tpx3.Detect(head):
		return tpx3.Open(src, options)
	case psfevents.Detect(head):
		return psfevents.Open(src)
	case columnar.DetectParquet(head):
		return columnar.OpenParquet(src, options.Columns)
	case columnar.DetectArrow(head):
		return columnar.OpenArrow(src, options.Columns)
	case bytes.HasPrefix(head, []byte("\xff\xff\xff\xff")):
		return nil, fmt.Errorf("%w; if it is an Arrow stream, which has no index, save it with pyarrow.ipc.new_file", event.ErrUnknownFormat)
	case bytes.HasPrefix(head, []byte("\x89HDF")) && src.Wrapper != "":
		return nil, fmt.Errorf("it is an HDF5 file packed with %s; unpack it first", src.Wrapper)
	}
	return csvevents.Open(src)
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

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
