package nexusfile

import (
	"errors"
	"fmt"
	"net/url"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/hdf5"
	"jobrunner/internal/hdf5/h5write"
)

const (
	processPath = "/entry/process"
	// metadataPath has a string for each key of the table's metadata. Names are escaped as in a URL.
	metadataPath = processPath + "/metadata"
)

// writeProcess leaves out NXprocess's date and version, which would make equal tables differ.
func writeProcess(file *h5write.File, metadata arrow.Metadata) {
	process := file.Subgroup(processPath)
	process.Attr("NX_class", "NXprocess")
	process.Dataset("program", "jobrunner")
	notes := file.Subgroup(metadataPath)
	notes.Attr("NX_class", "NXcollection")
	for i, key := range metadata.Keys() {
		notes.Dataset(url.PathEscape(key), metadata.Values()[i])
	}
}

// ReadMetadata gives a table's metadata, in order of key. The error wraps [hdf5.ErrNotHDF5] for any file
// that is not HDF5, and is a [hdf5.NotFoundError] for one that is no table.
func ReadMetadata(path string) (_ arrow.Metadata, err error) {
	file, err := hdf5.Open(path)
	if err != nil {
		return arrow.Metadata{}, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	notes, err := file.Group(metadataPath)
	if err != nil {
		return arrow.Metadata{}, err
	}
	links, err := notes.Links()
	if err != nil {
		return arrow.Metadata{}, err
	}
	pairs := map[string]string{}
	for _, link := range links {
		key, keyErr := url.PathUnescape(link.Name)
		value, err := readText(notes, link.Name)
		if err := errors.Join(keyErr, err); err != nil {
			return arrow.Metadata{}, err
		}
		pairs[key] = value
	}
	return arrow.MetadataFrom(pairs), nil
}

func readText(group *hdf5.Group, name string) (string, error) {
	dataset, err := group.Dataset(name)
	if err != nil {
		return "", err
	}
	if dataset.Len() != 1 {
		return "", fmt.Errorf("%s is not a single string", dataset)
	}
	texts, err := dataset.Strings()
	if err != nil {
		return "", err
	}
	return texts[0], nil
}
