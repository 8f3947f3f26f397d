package hdf5

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// The environment variables in which libhdf5 takes folders to search.
const (
	linkPrefix    = "HDF5_EXT_PREFIX"
	virtualPrefix = "HDF5_VDS_PREFIX"
	storagePrefix = "HDF5_EXTFILE_PREFIX"
)

// find opens a file that s names.
func (s *Source) find(name, prefixVariable string) (*Source, error) {
	places := s.placesFor(name, prefixVariable)
	for _, place := range places {
		found, err := s.file.source(place)
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) && !isForeign(name, place, err) {
			return found, err
		}
	}
	s.file.noteMissing(places)
	if !filepath.IsAbs(name) {
		name = filepath.Join(filepath.Dir(s.path), name)
	}
	return nil, &MissingFileError{File: name, Referrer: s.path}
}

// isForeign reports whether an absolute name leads into a folder that only the file's writer may enter.
func isForeign(name, place string, err error) bool {
	return name == place && errors.Is(err, fs.ErrPermission)
}

// placesFor lists the paths to try, in libhdf5's order, but never the working folder, where another scan may have a file
// of that name. The last are ours: a moved tree whose data is in a subfolder, and a name that starts above the file.
func (s *Source) placesFor(name, prefixVariable string) []string {
	var places []string
	here, relative := filepath.Dir(s.path), name
	if filepath.IsAbs(name) {
		places, relative = append(places, name), filepath.Base(name)
	}
	for _, prefix := range filepath.SplitList(os.Getenv(prefixVariable)) {
		if prefix = strings.Replace(prefix, "${ORIGIN}", here, 1); !filepath.IsAbs(prefix) {
			prefix = within(here, prefix)
		}
		places = append(places, filepath.Join(prefix, relative))
	}
	places = append(places, within(here, relative))
	if target, err := filepath.EvalSymlinks(s.path); err == nil {
		places = append(places, filepath.Join(filepath.Dir(target), relative))
	}
	if filepath.IsAbs(name) {
		places = append(places, filepath.Join(here, filepath.Base(filepath.Dir(name)), relative))
	} else if strings.HasSuffix(here, "/"+filepath.Dir(name)) {
		places = append(places, filepath.Join(here, filepath.Base(name)))
	}
	return places
}

// within joins paths as the system does, for which ".." leaves the folder that a symbolic link points to.
func within(folder, relative string) string {
	if !filepath.IsLocal(relative) {
		if target, err := filepath.EvalSymlinks(folder); err == nil {
			folder = target
		}
	}
	return filepath.Join(folder, relative)
}

func (f *File) noteMissing(places []string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, place := range places {
		f.missing[filepath.Clean(place)] = true
	}
}
