// Package hdf5 reads files written by HDF5 1.6 to 2.x. It takes no locks, and all of it is safe for concurrent use.
//
// It differs from libhdf5 on purpose in one way: data that is not there is an error, never a fill value,
// unless Dataset.Filling asks for those. See MissingFileError, TruncatedError, UnwrittenError,
// UnmappedError and DamageError.
//
// Slices that describe an object (shapes, links, chunks, filters) are shared, and must not be changed.
package hdf5

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

// File is an HDF5 file together with all the files that it refers to, which are opened as they are needed.
type File struct {
	root        *Group
	descriptors descriptorPool
	pages       cache // of metadata
	chunks      cache // decoded, for reads that use part of one

	mutex   sync.Mutex
	sources map[string]*Source // by absolute path
	missing map[string]bool
}

// Open opens a file. One that is cut short or still being written opens if its root group can be read;
// Files tells of both.
func Open(path string) (*File, error) {
	f := &File{
		pages:   cache{budget: pageCacheBytes},
		chunks:  cache{budget: chunkCacheBytes},
		sources: map[string]*Source{},
		missing: map[string]bool{},
	}
	source, err := f.source(path)
	if err == nil {
		f.root, err = source.root(nil)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Close closes every file. Later reads fail.
func (f *File) Close() error {
	f.pages.clear()
	f.chunks.clear()
	return f.descriptors.close()
}

// Root is the group "/".
func (f *File) Root() *Group { return f.root }

// Get finds an object, following links.
func (f *File) Get(path string) (Object, error) { return f.root.Get(path) }

// Group finds a group, following links.
func (f *File) Group(path string) (*Group, error) { return f.root.Group(path) }

// Dataset finds a dataset, following links.
func (f *File) Dataset(path string) (*Dataset, error) { return f.root.Dataset(path) }

// FileInfo describes a file as it was when first opened or looked for.
type FileInfo struct {
	Path     string // absolute; symbolic links are not resolved
	Missing  bool
	Size     int64
	ModTime  time.Time
	Writing  bool // a writer has it open, or died without closing it; only the format of HDF5 1.10 and later records this
	CutShort bool // it is smaller than its superblock says: truncated, or still being written or copied
}

// Files lists, in order of path, every file that has been opened so far or looked for in vain.
func (f *File) Files() []FileInfo {
	f.mutex.Lock()
	sources := slices.Collect(maps.Values(f.sources))
	var files []FileInfo
	for path := range f.missing {
		files = append(files, FileInfo{Path: path, Missing: true})
	}
	f.mutex.Unlock()
	for _, source := range sources {
		files = append(files, source.Info())
	}
	slices.SortFunc(files, func(a, b FileInfo) int { return cmp.Compare(a.Path, b.Path) })
	return files
}
