package lookout

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"jobrunner/internal/pipefile"
	"jobrunner/internal/record"
)

// View is the folders with only those entries that matter now, so that a search of it costs the same however many there are.
type View struct {
	folders *Folders
	shown   map[string]map[string]fs.FileMode // by folder and name
	whole   map[string]pipefile.Folder        // those that were new
}

// unknown is the type of an entry that has not been looked at.
const unknown = fs.ModeType

// View has what the polls have found new since the last one.
func (f *Folders) View() *View {
	v := &View{f, map[string]map[string]fs.FileMode{}, map[string]pipefile.Folder{}}
	for _, path := range f.news {
		v.add(path, unknown)
	}
	f.news = nil
	return v
}

// Show adds a file, if its folder still had it when that was last read.
func (v *View) Show(file string) { v.add(file, 0) }

func (v *View) add(path string, kind fs.FileMode) {
	for known := false; !known && path != "/"; path, kind = filepath.Dir(path), fs.ModeDir {
		dir := filepath.Dir(path)
		if known = v.shown[dir] != nil; !known {
			v.shown[dir] = map[string]fs.FileMode{}
		}
		v.shown[dir][filepath.Base(path)] = kind
	}
}

// List is a pipefile.Lister. It reads a folder that is new, and gives all of it.
func (v *View) List(dir string) pipefile.Folder {
	if whole, isNew := v.whole[dir]; isNew {
		return whole
	}
	known := v.folders.rota.find(dir)
	if known == nil {
		v.whole[dir] = v.folders.read(dir)
		return v.whole[dir]
	}
	if known.names.Has(record.Folder) { // which tells that it is an output folder
		v.add(filepath.Join(dir, record.Folder), unknown)
	}
	var part pipefile.Folder
	if part.Info, part.Err = os.Stat(dir); errors.Is(part.Err, fs.ErrNotExist) {
		return pipefile.Folder{} // as its next turn will show
	}
	for _, name := range slices.Sorted(maps.Keys(v.shown[dir])) {
		e := entry{dir, name, v.shown[dir][name]}
		if e.kind == unknown {
			if info, err := e.Info(); err == nil {
				part.Entries = append(part.Entries, fs.FileInfoToDirEntry(info))
			} else {
				v.folders.Recall(filepath.Join(dir, name))
			}
		} else if known.names.Has(name) {
			part.Entries = append(part.Entries, e)
		}
	}
	return part
}

// read lists a folder, and watches it from now on.
func (f *Folders) read(dir string) pipefile.Folder {
	watched := folder{stamp: Fresh(dir).Time, since: time.Now().UnixNano()}
	whole := pipefile.ReadFolder(dir)
	if whole.Err == nil {
		names := make([]string, len(whole.Entries))
		for i, e := range whole.Entries {
			names[i] = e.Name()
		}
		watched.update(names, nil)
		f.rota.set(dir, watched)
	}
	return whole
}

// entry is one whose type is known from an earlier search, which followed links.
type entry struct {
	dir, name string
	kind      fs.FileMode
}

func (e entry) Name() string               { return e.name }
func (e entry) IsDir() bool                { return e.kind.IsDir() }
func (e entry) Type() fs.FileMode          { return e.kind }
func (e entry) Info() (fs.FileInfo, error) { return os.Lstat(filepath.Join(e.dir, e.name)) }
