package outdir

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// The endings of the names that runs make up, around randomText. No file with another name is ever deleted.
var (
	tempPattern    = regexp.MustCompile(`(?s)^\.(.+)\.[a-z2-7]{10}\` + tempEnding + `$`)
	journalPattern = regexp.MustCompile(`\.[a-z2-7]{10}\.[a-z]+$`)
)

// resolved is the path without symbolic links, or "" if it leads nowhere.
func resolved(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	return target
}

// below gives the name of the entry of dir that is or holds path.
func below(dir, path string) (entry string, ok bool) {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, "/")+"/")
	entry, _, _ = strings.Cut(rest, "/")
	return entry, ok && dir != ""
}

// checkJobName is for names from earlier results, which need not have been made by this program.
func checkJobName(job string) error {
	if !filepath.IsLocal(job) || job == "." || strings.Contains(job, "/") {
		return fmt.Errorf("%q cannot be a job's name, as it is not the name of one file", job)
	}
	return nil
}

// Finder tells which files lie in a table's folder, by whatever links they are reached. It is for one goroutine.
type Finder struct {
	dir     string
	folders map[string]string
	exact   bool
}

// Finder follows links to folders. If exact, it also follows those to files, at the cost of a look at each file.
func (t *Table) Finder(exact bool) *Finder {
	return &Finder{resolved(t.dir), map[string]string{}, exact}
}

// Entry gives the name of the entry in the table's folder that is or holds a file.
func (f *Finder) Entry(path string) (name string, inside bool) {
	if f.dir == "" {
		return "", false
	}
	dir, file := filepath.Split(path)
	folder, known := f.folders[dir]
	if !known {
		folder = resolved(dir)
		f.folders[dir] = folder
	}
	if name, inside = below(f.dir, folder+"/"+file); inside || !f.exact {
		return name, inside
	}
	if _, err := os.Readlink(path); err != nil {
		return "", false
	}
	return below(f.dir, resolved(path))
}
