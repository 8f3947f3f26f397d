package provenance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASampleCoversBothEndsAndNotTheMiddle(t *testing.T) {
	path := filepath.Join(t.TempDir(), "raw")
	sample := func(size, flipped int) string {
		content := make([]byte, size)
		if flipped >= 0 {
			content[flipped] = 1
		}
		if err := os.WriteFile(path, content, 0o666); err != nil {
			t.Fatal(err)
		}
		hash, err := Sample(path)
		if err != nil {
			t.Fatal(err)
		}
		return hash
	}
	const end = 64 << 10
	for _, c := range []struct {
		size, flipped int
		seen          bool
	}{
		{1, 0, true}, {end + 1, end, true}, {3 * end, end - 1, true}, {3 * end, end, false},
		{3 * end, 2*end - 1, false}, {3 * end, 2 * end, true}, {3 * end, 3*end - 1, true},
	} {
		if seen := sample(c.size, c.flipped) != sample(c.size, -1); seen != c.seen {
			t.Errorf("byte %d of %d is seen: %v", c.flipped, c.size, seen)
		}
	}
}

func TestChangesNameAnAddedStageOnce(t *testing.T) {
	old := Settings{
		{Key: "mask.use", Value: "mask v1"}, {Key: "mask.file", Value: strings.Repeat("a", 64) + ".edf"},
		{Key: "integrate.use", Value: "integrate v1"}, {Key: "integrate.range", Value: "[1, 2]"}, {Key: "integrate.poni", Value: strings.Repeat("b", 64)},
	}
	now := Settings{
		{Key: "average.use", Value: "average v1"}, {Key: "average.every", Value: "2"},
		{Key: "integrate.use", Value: "integrate v1"}, {Key: "integrate.poni", Value: strings.Repeat("c", 64)},
	}
	const want = "[average.use (none) -> average v1 integrate.poni content changed (sha256:bbbbbbbb -> sha256:cccccccc) " +
		"mask.use mask v1 -> (none) integrate.range [1, 2] -> (none)]"
	if got := fmt.Sprint(now.Changes(old)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
