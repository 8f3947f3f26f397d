package lookout

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"jobrunner/internal/roll"
)

// Folders watches the folders that have been listed through its views, each in every round. Of a folder's entries it
// keeps only hashes. The zero value knows none.
type Folders struct {
	rota  rota[folder]
	news  []string         // entries that no view has had yet
	polls [round]time.Time // when the latest began, the last first
}

type folder struct {
	names roll.Roll
	stamp int64
	since int64 // when the stamp was first seen, or 0 once the folder has been read a whole tick after that
}

// tick is the longest for which a folder can change again and keep this stamp.
func tick(stamp int64) time.Duration {
	if stamp%int64(time.Second) == 0 {
		return 2 * time.Second
	}
	return 50 * time.Millisecond
}

// doubt has the folder read again at its next turn.
func (f *folder) doubt() { f.since = cmp.Or(f.since, 1) }

// Family gives the start that a file's path has in common with all the files that could be in one job with it.
type Family func(path string) string

// Poll reports whether a folder has other entries now. The next view has the new ones, with their families.
func (f *Folders) Poll(family Family) (changed bool) {
	copy(f.polls[1:], f.polls[:])
	f.polls[0] = time.Now()
	var mu sync.Mutex
	var lost []string
	f.rota.visit(f.rota.enough(), func(p *post[folder]) {
		news, other, err := p.value.renew(p.path, family)
		if other || err != nil {
			mu.Lock()
			defer mu.Unlock()
			if changed, f.news = true, append(f.news, news...); err != nil {
				lost = append(lost, p.path)
			}
		}
	})
	for _, dir := range lost { // if it is still there, the next view says what is wrong with it
		f.rota.remove(dir)
		f.Recall(dir)
	}
	return changed
}

// Covered is a time since which every folder has been looked at.
func (f *Folders) Covered() time.Time {
	if len(f.rota.posts) <= share {
		return f.polls[0]
	}
	return f.polls[round-1]
}

// Recall has a poll take an entry as new.
func (f *Folders) Recall(path string) {
	if parent := f.rota.find(filepath.Dir(path)); parent != nil {
		parent.names.Remove(filepath.Base(path))
		parent.doubt()
	}
}

// Doubt has the polls read every folder once more, in case one has changed and kept its stamp.
func (f *Folders) Doubt() {
	for i := range f.rota.posts {
		f.rota.posts[i].value.doubt()
	}
}

func (f *folder) renew(dir string, family Family) (news []string, other bool, err error) {
	switch stamp := Fresh(dir).Time; {
	case stamp != f.stamp:
		f.stamp, f.since = stamp, time.Now().UnixNano()
	case f.since == 0:
		return nil, false, nil
	}
	if time.Since(time.Unix(0, f.since)) > tick(f.stamp) {
		f.since = 0
	}
	names, err := readNames(dir)
	if err != nil {
		return nil, false, err
	}
	var added []string
	for _, name := range names {
		if !f.names.Has(name) {
			added = append(added, name)
		}
	}
	if len(added) == 0 && len(names) == f.names.Len() {
		return nil, false, nil
	}
	f.update(names, added)
	return families(dir, names, added, family), true, nil
}

func (f *folder) update(names, added []string) {
	if len(names) == f.names.Len()+len(added) && len(added) <= 16 { // as when a scan arrives, which is no cause to sort them all
		for _, name := range added {
			f.names.Add(name)
		}
		return
	}
	f.names = roll.Of(slices.Values(names))
}

func readNames(dir string) ([]string, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	names, err := file.Readdirnames(-1)
	return names, cmp.Or(err, file.Close())
}

// families gives the paths of the added entries, and of the others that are of their families.
func families(dir string, names, added []string, family Family) (paths []string) {
	prefix := strings.TrimSuffix(dir, "/") + "/"
	wanted, lengths := map[string]bool{}, []int{}
	for _, name := range added {
		start := strings.TrimPrefix(family(prefix+name), prefix)
		if wanted[start] = true; !slices.Contains(lengths, len(start)) {
			lengths = append(lengths, len(start))
		}
	}
	for _, name := range names {
		starts := slices.ContainsFunc(lengths, func(n int) bool { return n <= len(name) && wanted[name[:n]] })
		if starts && wanted[strings.TrimPrefix(family(prefix+name), prefix)] {
			paths = append(paths, prefix+name)
		}
	}
	return paths
}
