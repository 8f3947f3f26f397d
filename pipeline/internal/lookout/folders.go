package lookout

import (
	"io/fs"
	"slices"
	"time"

	"jobrunner/internal/pipefile"
	"jobrunner/internal/provenance"
)

// tick is the coarsest clock of a file system. Within one tick, a folder can change again and keep its stamp.
const tick = 2 * time.Second

// Folders remembers listings, and renews those that a poll finds changed. The zero value knows none.
type Folders struct{ rota rota[listing] }

type listing struct {
	pipefile.Folder
	stamp   provenance.Stamp
	since   time.Time // when the stamp was first seen
	trusted bool      // it was read a whole tick after that
}

// List is a pipefile.Lister. It reads only a folder that is new to it, or that could not be read.
func (f *Folders) List(dir string) pipefile.Folder {
	if p := f.rota.posts[dir]; p != nil && p.value.Err == nil {
		return p.value.Folder
	}
	l := listing{stamp: Fresh(dir), since: time.Now()}
	l.Folder = pipefile.ReadFolder(dir)
	f.rota.set(dir, l.stamp.Time, l)
	return l.Folder
}

// Poll reports whether a folder has other entries now. Besides those whose turn it is, it looks at the urgent ones.
func (f *Folders) Poll(urgent map[string]bool) (changed bool) {
	for _, p := range f.rota.due() {
		changed = !urgent[p.path] && f.renew(p) || changed
	}
	for dir := range urgent {
		if p := f.rota.posts[dir]; p != nil {
			changed = f.renew(p) || changed
		}
	}
	return changed
}

func (f *Folders) renew(p *post[listing]) (changed bool) {
	l := &p.value
	switch stamp := Fresh(p.path); {
	case stamp != l.stamp:
		l.stamp, l.since = stamp, time.Now()
	case l.trusted:
		return false
	}
	old := l.Folder
	l.trusted = time.Since(l.since) > tick
	l.Folder = pipefile.ReadFolder(p.path)
	if (old.Err == nil) == (l.Err == nil) && slices.EqualFunc(old.Entries, l.Entries, sameEntry) {
		return false
	}
	f.rota.set(p.path, time.Now().UnixNano(), *l)
	return true
}

func sameEntry(a, b fs.DirEntry) bool { return a.Name() == b.Name() && a.Type() == b.Type() }
