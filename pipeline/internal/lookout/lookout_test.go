package lookout

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"jobrunner/internal/provenance"
	"jobrunner/internal/testenv"
)

func TestEveryPollTakesTheLatestAndTheOthersInTurn(t *testing.T) {
	const paths = 10_000
	var r rota[int]
	for i := range paths {
		r.set(fmt.Sprint(i), int64(i), i)
	}
	const polls = paths / share
	looks := make([]int, paths)
	for range polls {
		due := r.due()
		if len(due) != 2*share {
			t.Fatalf("a poll looks at %d paths", len(due))
		}
		for _, p := range due {
			looks[p.value]++
		}
	}
	for i, n := range looks {
		if n == 0 || i >= paths-share && n != polls {
			t.Fatalf("path %d was looked at %d times in %d polls", i, n, polls)
		}
	}
}

func TestAChangeWithinOneTickOfACoarseClockIsSeen(t *testing.T) {
	dir := t.TempDir()
	stamp := testenv.Must(os.Stat(dir))(t).ModTime()
	var folders Folders
	if folders.List(dir); folders.Poll(nil) {
		t.Fatal("nothing has changed")
	}
	for _, err := range []error{os.WriteFile(filepath.Join(dir, "a"), nil, 0o666), os.Chtimes(dir, time.Time{}, stamp)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if !folders.Poll(nil) || len(folders.List(dir).Entries) != 1 || folders.Poll(nil) {
		t.Error("the new file was not reported just once")
	}
}

func TestAFileThatTwoJobsSawDifferentlyHasChanged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent")
	var files Files
	files.Expect(path, provenance.Stamp{Size: 1})
	if files.Expect(path, provenance.Stat(path)); !files.Poll()[path] || files.Poll()[path] {
		t.Error("the change was not reported just once")
	}
}
