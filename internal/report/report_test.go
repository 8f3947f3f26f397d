package report

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"jobrunner/internal/record"
	"jobrunner/internal/testenv"
)

func TestTheLimitIsWhatTheSlotsWaitedFor(t *testing.T) {
	type milliseconds = time.Duration
	type phase struct {
		name   string
		length milliseconds
	}
	// Every period, each of six slots goes through the phases, one slot a sixth of the period after the other.
	for want, phases := range map[string][]phase{
		"Reading limited": {{"read", 45}, {"upload", 8}, {"compute", 4}, {"write", 2}},
		"The bus limited": {{"read", 15}, {"upload", 38}, {"compute", 4}, {"write", 2}},
		"Kernels limited": {{"read", 15}, {"upload", 8}, {"compute", 34}, {"write", 2}},
		"Writing limited": {{"read", 20}, {"upload", 8}, {"compute", 4}, {"write", 10}}, // little for a slot, but all the writer's time
	} {
		n := newNight(t, t.TempDir(), "")
		for tile := range 600 {
			at := milliseconds(10 * tile)
			n.work(record.WholeJobs, "setup", at, at+30) // of later jobs, which holds nothing up
			for _, p := range phases {
				n.work(tile%6, p.name, at, at+p.length)
				at += p.length
			}
		}
		if got := testenv.Must(Load(n.end()))(t).view().Limit; !strings.HasPrefix(got, want) {
			t.Errorf("%q does not start with %q", got, want)
		}
	}
}

func TestFailuresAreGroupedByCauseAndHaveRemedies(t *testing.T) {
	got := troubles([]record.Job{
		{Name: "a", Status: record.Cancelled, Reason: "stopped by a signal"},
		{Name: "b", Status: record.Incomplete, Reason: "the scan lacks 1 of 3 frames: b_2.h5 is missing; set allow_partial to take the others"},
		{Name: "c", Status: record.Done},
		{Name: "d", Status: record.Incomplete, Reason: "the scan lacks 7 of 9 frames: d_1.h5 is missing; set allow_partial to take the others"},
		{Name: "e", Status: record.Failed, Reason: "frame 3 is damaged; it is short; restore the file"},
		{Name: "f", Status: record.Failed, Reason: "write x: no space left on device"},
	})
	var lines []string
	for _, trouble := range got {
		lines = append(lines, strings.Join(trouble.Named, "+")+"|"+trouble.Cause+"|"+trouble.Remedy)
	}
	if !slices.EqualFunc(lines, []string{
		"e|frame 3 is damaged; it is short|Restore the file.",
		"f|write x: no space left on device|Free space",
		"b+d|the scan lacks 1 of 3 frames: b_2.h5 is missing|Run again when the missing data are there, or set allow_partial",
		"a|stopped by a signal|Give the same command again",
	}, strings.HasPrefix) {
		t.Errorf("got %q", lines)
	}
}

func TestAnOutputFolderShowsTheLatestRunOfEachShard(t *testing.T) {
	output := t.TempDir()
	for _, run := range []struct {
		shard, job string
		status     record.Status
	}{{"", "old", record.Failed}, {"1/3", "a", record.Failed}, {"2/3", "b", record.Done}, {"1/3", "a", record.Done}} {
		n := newNight(t, output, run.shard)
		n.job(run.job, run.status, "", 2, n.keep(curves(2, 4)))
		n.end()
	}
	_, text := saved(t, output)
	if !strings.Contains(text, "Only the shards 2/3, 1/3 are on record") || strings.Count(text, `"status":"done"`) != 2 ||
		strings.Contains(text, `"status":"failed"`) || strings.Count(text, `"Waterfall"`) != 2 {
		t.Error("the page does not show two of three shards, each with its job done and plotted")
	}
}

func TestAKilledRunSaysSoAndListsWhatItEnded(t *testing.T) {
	n := newNight(t, t.TempDir(), "")
	n.log("job done", "first")
	n.log("using the CPU", "second")
	page := testenv.Must(Load(n.run.Output))(t)
	if v := page.verdict(); v.Tone != "bad" || !strings.Contains(v.Headline, "killed") || len(page.Jobs) != 1 || page.Jobs[0].Name != "first" {
		t.Errorf("%+v, with %+v", v, page.Jobs)
	}
}

func TestTornOrDeletedPlotsAreLeftOut(t *testing.T) {
	earlier := newNight(t, t.TempDir(), "")
	whole, torn := earlier.keep(curves(2, 4)), earlier.keep(curves(3, 4))
	plots := filepath.Join(earlier.end(), plotsFile)
	n := newNight(t, earlier.run.Output, "")
	n.job("whole", record.UpToDate, "", 2, whole)
	n.job("torn", record.UpToDate, "", 3, torn)
	n.job("deleted", record.UpToDate, "", 3, Place{Run: "gone"})
	content := testenv.Must(os.ReadFile(plots))(t)
	clear(content[torn.Offset+100:])
	must(t, os.WriteFile(plots, content, 0o666))
	if _, text := saved(t, n.end()); !strings.Contains(text, "\n0-0 ") || strings.Contains(text, "\n1-0 ") || strings.Contains(text, "\n2-0 ") {
		t.Error("the page should have the plots of the first job alone")
	}
}

func TestAFaultInTheSketchSparesTheTable(t *testing.T) {
	rows, written := curves(2, 4), &counter{}
	tee := NewTee(written, rows.Schema())
	must(t, tee.Write(scalars(5, func(int) []float64 { return []float64{1} }, "other")))
	if _, err := newNight(t, t.TempDir(), "").store.Keep(tee); err == nil || written.rows != 5 {
		t.Errorf("%d rows were written, and the sketch gave %v", written.rows, err)
	}
}
