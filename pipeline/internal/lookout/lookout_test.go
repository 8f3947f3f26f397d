package lookout

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"jobrunner/internal/provenance"
)

func TestEveryPathHasItsTurnInARoundWhileOthersComeAndGo(t *testing.T) {
	const paths = 10_000
	var r rota[int]
	for i := range paths {
		r.set(fmt.Sprintf("%05d", i), 0)
	}
	for poll := 1; poll <= 4*round; poll++ {
		r.visit(r.enough(), func(p *post[int]) { p.value = poll })
		r.remove(fmt.Sprintf("%05d", 700*poll))
		r.set(fmt.Sprintf("%05d+", 800*poll), poll)
		for _, p := range r.posts {
			if poll-p.value >= round {
				t.Fatalf("at poll %d, %s was last looked at in poll %d", poll, p.path, p.value)
			}
		}
	}
}

func byLetter(path string) string { return path[:len(filepath.Dir(path))+2] }

func listed(f *Folders, dir string, shown ...string) (names []string) {
	view := f.View()
	for _, name := range shown {
		view.Show(filepath.Join(dir, name))
	}
	for _, e := range view.List(dir).Entries {
		names = append(names, e.Name())
	}
	return names
}

func write(t *testing.T, dir string, names ...string) {
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAChangeWithinOneTickOfACoarseClockIsSeen(t *testing.T) {
	dir, stamp := t.TempDir(), time.Now().Truncate(time.Second)
	restamp := func() {
		if err := os.Chtimes(dir, time.Time{}, stamp); err != nil {
			t.Fatal(err)
		}
	}
	var folders Folders
	if restamp(); listed(&folders, dir) != nil || folders.Poll(byLetter) {
		t.Fatal("nothing has changed")
	}
	write(t, dir, "a")
	if restamp(); !folders.Poll(byLetter) || len(listed(&folders, dir)) != 1 || folders.Poll(byLetter) {
		t.Error("the new file was not reported just once")
	}
}

func TestAViewHasWhatIsNewWithItsFamilyAndWhatItIsShown(t *testing.T) {
	dir := t.TempDir()
	var folders Folders
	expect := func(want string, shown ...string) {
		t.Helper()
		folders.Doubt()
		folders.Poll(byLetter)
		if got := strings.Join(listed(&folders, dir, shown...), " "); got != want {
			t.Errorf("the view has %q, want %q", got, want)
		}
	}
	write(t, dir, "a1", "b1", "c1")
	expect("a1 b1 c1")
	expect("")
	write(t, dir, "b2")
	expect("b1 b2 c1", "c1", "gone")
	folders.Recall(filepath.Join(dir, "a1"))
	expect("a1")
}

func TestAFileThatTwoJobsSawDifferentlyHasChanged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent")
	var files Files
	files.Expect(path, provenance.Stamp{Size: 1})
	if files.Expect(path, provenance.Stat(path)); !files.Poll()[path] || files.Poll()[path] {
		t.Error("the change was not reported just once")
	}
}
