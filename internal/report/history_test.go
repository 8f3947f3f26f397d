package report

import (
	"fmt"
	"slices"
	"testing"

	"jobrunner/internal/record"
	"jobrunner/internal/testenv"
)

func TestAShortHistoryKeepsFailuresAndCountsWhatItLeavesOut(t *testing.T) {
	output := t.TempDir()
	h, places := NewHistory(output, 2), map[string]Place{}
	for i, name := range []string{"a", "bad", "b", "c", "d", "a"} {
		n, status := newNight(t, output, ""), record.Done
		if places[name] = n.keep(curves(1, 4)); name == "bad" {
			status = record.Failed
		}
		n.job(name, status, fmt.Sprint(i), 1, places[name])
		n.run.Watch = true
		n.end()
		must(t, h.Update())
	}
	var names []string
	for i, job := range h.Jobs {
		if names = append(names, job.Name); h.tables[0].Places[i] != places[job.Name] {
			t.Errorf("%s has another job's plots", job.Name)
		}
	}
	v := h.verdict()
	if !slices.Equal(names, []string{"bad", "d", "a"}) || v.Headline != "1 of 5 jobs did not finish" || len(v.Notes) != 1 {
		t.Errorf("the page lists %v, and says %q and %q", names, v.Headline, v.Notes)
	}
	if all := testenv.Must(Load(output))(t); len(all.Jobs) != 5 {
		t.Errorf("the page of the folder lists %d jobs", len(all.Jobs))
	}
}
