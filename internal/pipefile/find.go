package pipefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/maruel/natural"

	"jobrunner/internal/yamldoc"
)

// runsFolder marks an output folder.
const runsFolder = "_runs"

// Folder is a folder as it was read.
type Folder struct {
	Info    fs.FileInfo // nil if it could not be reached
	Entries []fs.DirEntry
	Err     error
}

// Lister reads a folder, or remembers it.
type Lister func(dir string) Folder

// ReadFolder is the Lister that remembers nothing.
func ReadFolder(dir string) (f Folder) {
	f.Info, _ = os.Stat(dir) // ReadDir fails for the same cause
	f.Entries, f.Err = os.ReadDir(dir)
	return f
}

// finder matches patterns one folder at a time, so that it can stay out of output folders,
// report those that it cannot list, and take a name that exists literally although it looks like a pattern.
type finder struct {
	read           Lister
	output, root   string
	exclude        []*yamldoc.Node
	allowEmpty     bool
	folderPatterns []string // the files that a folder stands for; all by default

	found    []string
	excluded int
	errs     []error
	above    []fs.FileInfo // the folders being searched by **, to notice a link that leads back up
}

// find returns the matched files once each, in natural order.
func (f *finder) find(patterns []*yamldoc.Node) (paths []string, problems yamldoc.Problems) {
	for _, pattern := range f.exclude {
		if !doublestar.ValidatePattern(pattern.Text) {
			problems.Addf(pattern.Pos, "exclude: %q has a [ or { that is never closed", pattern.Text)
		}
	}
	for _, pattern := range patterns {
		before := len(f.found) + f.excluded
		f.errs = nil
		f.search(pattern.Path())
		for _, err := range f.errs {
			problems.Addf(pattern.Pos, "%v", err)
		}
		if len(f.errs) == 0 && len(f.found)+f.excluded == before && !f.allowEmpty {
			problems.Addf(pattern.Pos, "no file matches %s", pattern.Path())
		}
	}
	slices.SortFunc(f.found, natural.Compare)
	return slices.Compact(f.found), problems
}

func hasWildcard(name string) bool { return strings.ContainsAny(name, "*?[{") }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// search follows the part of a pattern that is a plain path, and matches the rest.
func (f *finder) search(pattern string) {
	base, rest := "/", strings.Split(pattern[1:], "/")
	for len(rest) > 0 && (!hasWildcard(rest[0]) || exists(filepath.Join(base, rest[0]))) {
		base, rest = filepath.Join(base, rest[0]), rest[1:]
	}
	switch {
	case slices.ContainsFunc(rest, func(step string) bool { return !doublestar.ValidatePattern(step) }):
		f.errs = append(f.errs, fmt.Errorf("%s has a [ or { that is not closed before the next /", pattern))
	case len(rest) > 0:
		f.searchFrom(base, rest)
	case !isFolder(base) && exists(base):
		f.add(base)
	case !isFolder(base):
		f.report(filepath.Dir(base), f.read(filepath.Dir(base))) // only to tell a missing file from a folder that is out of reach
	case len(f.folderPatterns) == 0:
		f.searchFrom(base, []string{"**"})
	default:
		for _, name := range f.folderPatterns {
			f.searchFrom(base, []string{"**", name})
		}
	}
}

func (f *finder) searchFrom(base string, steps []string) {
	if steps[len(steps)-1] == "**" {
		steps = append(steps, "*")
	}
	folder := f.read(base)
	if len(steps) > 1 && f.isOutput(base, folder) {
		f.errs = append(f.errs, fmt.Errorf("%s is an output folder, which patterns never search; keep the output in a folder of its own", base))
		return
	}
	f.report(base, folder)
	f.match(base, folder, steps)
}

func (f *finder) report(dir string, folder Folder) {
	if cause, failed := errors.AsType[*fs.PathError](folder.Err); failed {
		f.errs = append(f.errs, fmt.Errorf("cannot list the folder %s: %w", dir, cause.Err))
	}
}

// match applies the first step to the entries of dir.
func (f *finder) match(dir string, folder Folder, steps []string) {
	if steps[0] == "**" {
		f.matchAnyDepth(dir, folder, steps)
		return
	}
	for _, e := range folder.Entries {
		if !matchName(steps[0], e.Name()) {
			continue
		}
		path := filepath.Join(dir, e.Name())
		switch leads := f.leadsToFolder(path, e, len(steps) > 1); {
		case len(steps) == 1 && !leads && e.Type()&^fs.ModeSymlink == 0:
			f.add(path)
		case len(steps) > 1 && leads:
			f.enter(path, steps[1:])
		}
	}
}

func (f *finder) matchAnyDepth(dir string, folder Folder, steps []string) {
	f.match(dir, folder, steps[1:])
	f.above = append(f.above, folder.Info)
	for _, e := range folder.Entries {
		if e.Type().IsRegular() || strings.HasPrefix(e.Name(), ".") {
			continue
		}
		// A broken link with an extension is most likely a file that went to tape.
		if path := filepath.Join(dir, e.Name()); f.leadsToFolder(path, e, filepath.Ext(path) == "") {
			f.enter(path, steps)
		}
	}
	f.above = f.above[:len(f.above)-1]
}

// matchName leaves out hidden files, such as macOS's ._ twins and transfers in progress, as a shell does.
func matchName(pattern, name string) bool {
	return pattern == name || (name[0] != '.' || pattern[0] == '.') && doublestar.MatchUnvalidated(pattern, name)
}

// leadsToFolder follows links. A broken one where the pattern needs a folder may be a missing mount, so it is an error.
func (f *finder) leadsToFolder(path string, e fs.DirEntry, needed bool) bool {
	if e.Type()&fs.ModeSymlink == 0 {
		return e.IsDir()
	}
	info, err := os.Stat(path)
	if err != nil && needed && !errors.Is(err, syscall.ENOTDIR) && !f.isExcluded(path) {
		f.report(path, f.read(path))
	}
	return err == nil && info.IsDir()
}

func (f *finder) enter(dir string, steps []string) {
	if f.isExcluded(dir) {
		f.excluded++
		return
	}
	folder := f.read(dir)
	loops := slices.ContainsFunc(f.above, func(a fs.FileInfo) bool { return os.SameFile(a, folder.Info) })
	if !loops && !f.isOutput(dir, folder) {
		f.report(dir, folder)
		f.match(dir, folder, steps)
	}
}

func (f *finder) isOutput(dir string, folder Folder) bool {
	_, named := slices.BinarySearchFunc(folder.Entries, runsFolder, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
	return dir == f.output || named && isFolder(filepath.Join(dir, runsFolder))
}

func (f *finder) add(path string) {
	if f.isExcluded(path) {
		f.excluded++
	} else {
		f.found = append(f.found, path)
	}
}

// isExcluded reports whether a pattern of exclude matches the path or a folder above it.
func (f *finder) isExcluded(path string) bool {
	return slices.ContainsFunc(f.exclude, func(n *yamldoc.Node) bool {
		pattern, start := filepath.Clean(n.Text), n.Dir
		if !strings.Contains(pattern, "/") {
			relative, _ := filepath.Rel(f.root, path)
			return slices.ContainsFunc(strings.Split(relative, "/"), func(name string) bool {
				return name == pattern || name != ".." && doublestar.MatchUnvalidated(pattern, name)
			})
		}
		if filepath.IsAbs(pattern) {
			pattern, start = pattern[1:], "/"
		}
		relative, _ := filepath.Rel(start, path)
		return strings.HasPrefix(path+"/", n.Path()+"/") ||
			doublestar.MatchUnvalidated(pattern, relative) || doublestar.MatchUnvalidated(pattern+"/**", relative)
	})
}
