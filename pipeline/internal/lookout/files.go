package lookout

import (
	"sync"

	"golang.org/x/sys/unix"

	"jobrunner/internal/provenance"
)

// Files watches files without reading them. The zero value watches none, and looks at each in every round.
type Files struct {
	// Leisurely has a poll take its share and no more, however long that makes the others wait.
	Leisurely bool

	rota rota[provenance.Stamp]
}

// Expect has a poll report the file once it no longer has this stamp.
func (f *Files) Expect(path string, stamp provenance.Stamp) {
	if known := f.rota.find(path); known != nil && *known != stamp {
		stamp = provenance.Stamp{Size: -1} // one of the two stamps is out of date already
	}
	f.rota.set(path, stamp)
}

// Add watches a file from now on, and reports whether it is new.
func (f *Files) Add(path string) bool {
	if f.rota.find(path) != nil {
		return false
	}
	f.Expect(path, Fresh(path))
	return true
}

// Poll gives the files that it finds changed. Each change is reported once.
func (f *Files) Poll() map[string]bool {
	count, stat := f.rota.enough(), Fresh
	if f.Leisurely {
		count, stat = share, provenance.Stat
	}
	var mu sync.Mutex
	changed := map[string]bool{}
	f.rota.visit(count, func(p *post[provenance.Stamp]) {
		if now := stat(p.path); now != p.value {
			mu.Lock()
			defer mu.Unlock()
			p.value, changed[p.path] = now, true
		}
	})
	return changed
}

// Fresh is a stamp that is not from a cache. An NFS client answers stat from memory for up to a minute,
// but asks the server whenever a file or folder is opened.
func Fresh(path string) provenance.Stamp {
	file, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return provenance.Stat(path)
	}
	var status unix.Stat_t
	err = unix.Fstat(file, &status)
	_ = unix.Close(file) // it was not even read
	switch {
	case err != nil:
		return provenance.Stamp{Missing: true}
	case status.Mode&unix.S_IFMT == unix.S_IFDIR:
		return provenance.Stamp{Time: status.Mtim.Nano(), Folder: true}
	}
	return provenance.Stamp{Size: status.Size, Time: status.Mtim.Nano()}
}
