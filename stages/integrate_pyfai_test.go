package stages_test

import (
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"testing"

	"jobrunner/internal/testenv"
)

// pyFAICase is the stages for one frame, pyFAI's columns for it, and the bins in which the two should agree.
type pyFAICase struct {
	Stages   []string
	Split    string
	Want     map[string][]float64
	Compared []int
}

func TestRandomIntegrationsEqualPyFAI(t *testing.T) {
	const count = 200
	dir := t.TempDir()
	if output, err := exec.Command(testenv.Python(t), "testdata/random_integrations.py", dir, fmt.Sprint(count)).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	var cases [count]pyFAICase
	testenv.ReadJSON(t, filepath.Join(dir, "cases.json"), &cases)
	for seed, c := range cases {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			l := &lab{T: t, dir: dir, inputs: fmt.Sprint(seed, ".npy")}
			if c.compare(t, l.rows(c.Stages...)[0]); t.Failed() {
				t.Log(c.Stages)
			}
		})
	}
}

// compare allows for pyFAI's float32 positions: they shift the shares of split pixels a little,
// and put an unsplit pixel that lies on an edge in the other bin.
func (c pyFAICase) compare(t *testing.T, got row) {
	radial := c.Want["radial"]
	if len(got.list("count")) != len(c.Want["count"]) || len(c.Compared) == 0 {
		t.Fatalf("there are %d bins, want %d, of which %d are compared", len(got.list("count")), len(c.Want["count"]), len(c.Compared))
	}
	for bin, centre := range got.list("radial") {
		if !(math.Abs(centre-radial[bin]) <= 1e-3*(radial[1]-radial[0])) {
			t.Fatalf("centre %d is %g, want %g", bin, centre, radial[bin])
		}
	}
	tolerance, onEdges := 3e-3, 0
	if c.Split == "none" {
		tolerance, onEdges = 1e-5, 2
	}
	for _, bin := range c.Compared {
		if math.Abs(got.list("count")[bin]-c.Want["count"][bin]) == 1 && onEdges > 0 {
			onEdges--
			continue
		}
		for _, column := range []string{"count", "intensity", "sigma"} {
			if near(t, fmt.Sprint(column, " of bin ", bin), got.list(column)[bin], c.Want[column][bin], tolerance); t.Failed() {
				return
			}
		}
	}
}
