package lookout

import (
	"os"
	"syscall"
	"time"

	"jobrunner/internal/provenance"
)

// Files watches files without opening them. The zero value watches none.
type Files struct{ rota rota[provenance.Stamp] }

// Expect has a poll report the file once it no longer has this stamp.
func (f *Files) Expect(path string, stamp provenance.Stamp) {
	changed := stamp.Time
	if stamp.Missing {
		changed = time.Now().UnixNano()
	}
	if known := f.rota.posts[path]; known != nil && known.value != stamp {
		stamp = provenance.Stamp{Size: -1} // one of the two stamps is out of date already
	}
	f.rota.set(path, changed, stamp)
}

// Add watches a file from now on, and reports whether it is new.
func (f *Files) Add(path string) bool {
	if f.rota.posts[path] != nil {
		return false
	}
	f.Expect(path, provenance.Stat(path))
	return true
}

// Poll gives the files that it finds changed. Each change is reported once.
func (f *Files) Poll() map[string]bool {
	changed := map[string]bool{}
	for _, p := range f.rota.due() {
		if now := provenance.Stat(p.path); now != p.value {
			f.rota.set(p.path, time.Now().UnixNano(), now)
			changed[p.path] = true
		}
	}
	return changed
}

// Fresh is a stamp that is not from a cache. An NFS client answers stat from memory for up to a minute,
// but asks the server whenever a file or folder is opened.
func Fresh(path string) provenance.Stamp {
	if file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
		_ = file.Close() // it was not even read
	}
	return provenance.Stat(path)
}
