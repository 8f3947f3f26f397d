package stages_test

import (
	"slices"
	"testing"

	"jobrunner/internal/testscan"
)

// shots writes a scan in which each frame has this many pixels of 100 counts, and whose monitor is ten times the frame's number.
func (l *lab) shots(bright ...int) {
	monitor := make([]float64, len(bright))
	for frame := range monitor {
		monitor[frame] = 10 * float64(frame)
	}
	l.scan("scan", testscan.Scan{Frames: len(bright), FramesPerFile: 3, Extra: map[string]any{"/entry/i0": monitor}, Pixels: func(frame int, pixels []float64) {
		for i := range bright[frame] {
			pixels[i*701] = 100
		}
	}})
}

const loadShots, findBright = "use: load_frames, carry: {i0: /entry/i0}", "use: find_hits, threshold: 50"

func sameColumn(t *testing.T, rows []row, column string, want ...float64) {
	t.Helper()
	var got []float64
	for _, r := range rows {
		got = append(got, r.number(column))
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s is %v, want %v", column, got, want)
	}
}

func TestSelectedFramesKeepTheirNumbersAndTheRestAreRejected(t *testing.T) {
	l := newLab(t)
	l.shots(0, 3, 1, 8, 2, 0, 5)
	stages := []string{
		loadShots, findBright, "use: write, table: hits", "use: select, from: [load_frames, find_hits], min: 2, max: 5",
		"use: frame_stats", "use: write, table: each", "use: average, from: select", "use: frame_stats, id: all", "use: write, table: mean",
	}
	o := l.run(stages...)
	sameColumn(t, o.table("each"), "frame", 1, 4, 6)
	sameColumn(t, o.table("each"), "i0", 10, 40, 60)
	sameColumn(t, o.table("each"), "sum", 300, 200, 500)
	sameColumn(t, o.table("mean"), "frames", 3)
	near(t, "the mean frame's sum", o.table("mean")[0].number("sum"), 1000.0/3, 1e-12)
	near(t, "its monitor", o.table("mean")[0].number("i0"), 110.0/3, 1e-12)
	if job := o.Jobs[0]; job.Used != 3 || job.Rejected != 4 || len(o.table("hits")) != 19 {
		t.Errorf("%d frames are used and %d rejected, with %d hits", job.Used, job.Rejected, len(o.table("hits")))
	}
	l.sameEverywhere(stages[:6]...)
}

func TestSelectTestsTablesCarriedValuesAndFilteredHits(t *testing.T) {
	l := newLab(t)
	l.shots(0, 3, 1, 8, 2, 0, 5)
	for _, c := range []struct {
		stages []string
		frames []float64
	}{
		{[]string{"use: select, column: i0, min: 45"}, []float64{5, 6}},
		{[]string{"use: frame_stats", "use: select, from: [load_frames, frame_stats], column: sum, max: 100"}, []float64{0, 2, 5}},
		{[]string{"use: threshold", "use: select, from: [load_frames, threshold], column: mean, max: 1000"}, []float64{1, 2, 3, 4, 6}},
		{[]string{findBright, "use: filter, where: {y: [20, 60]}", "use: select, from: [load_frames, filter], min: 1"}, []float64{3, 6}},
		{[]string{findBright, "use: select, from: [load_frames, find_hits], min: 9"}, nil},
		{[]string{
			findBright, "use: select, id: some, from: [load_frames, find_hits], min: 2",
			"use: frame_stats", "use: select, from: [some, frame_stats], column: sum, max: 300",
		}, []float64{1, 4}},
		{[]string{findBright, "use: select, id: some, from: [load_frames, find_hits], min: 2", "use: select, from: [some, find_hits], max: 3"}, []float64{1, 4}},
	} {
		o := l.run(slices.Concat([]string{loadShots}, c.stages, []string{"use: frame_stats, id: last", "use: write, table: t"})...)
		if sameColumn(t, o.table("t"), "frame", c.frames...); int(o.Jobs[0].Used) != len(c.frames) {
			t.Errorf("%v: %d frames are used", c.stages, o.Jobs[0].Used)
		}
	}
}

func TestNoFrameNeedPass(t *testing.T) {
	l := newLab(t)
	l.shots(0, 1)
	o := l.run(loadShots, findBright, "use: select, from: [load_frames, find_hits], min: 2", "use: write, table: t, format: fits",
		"use: average", "use: integrate, poni: detector.poni, bins: 9", "use: merge", "use: write, table: curves")
	if len(o.table("curves")) > 0 || o.Jobs[0].Rejected != 2 {
		t.Errorf("the curves are %v, and %d frames are rejected", o.table("curves"), o.Jobs[0].Rejected)
	}
}

func TestSelectSaysWhatItCannotTest(t *testing.T) {
	l := newLab(t)
	l.shots(0, 1)
	for words, stages := range map[string][]string{
		"from must name the frames": {findBright, "use: select, min: 1"},
		"give min, max or both":     {"use: select, column: i0"},
		"give column":               {"use: frame_stats", "use: select, from: [load_frames, frame_stats], min: 1"},
		`no number "summ"`:          {"use: frame_stats", "use: select, from: [load_frames, frame_stats], column: summ, min: 1"},
		"select above that stage":   {"use: equalize", "use: select, column: i0, min: 1"},
		"no row for each frame":     {"use: average", "use: frame_stats", "use: select, from: [load_frames, frame_stats], column: sum, min: 1"},
	} {
		l.refuses([]string{words}, slices.Concat([]string{loadShots}, stages, []string{"use: write, table: t"})...)
	}
}

func TestOnlyRowsOfSingleFramesCanSelect(t *testing.T) {
	l := newLab(t)
	l.shots(0, 3, 0, 0, 2, 1)
	byQuantile := func(axis string) []string {
		return []string{
			loadShots, "use: histogram, axes: [{column: " + axis + "}, {column: value, range: [0, 200], bins: 200}]", "use: quantiles, at: [1]",
			"use: select, from: [load_frames, quantiles], column: p100, min: 50", "use: frame_stats", writeResult,
		}
	}
	sameColumn(t, l.run(byQuantile("frame, range: [-0.5, 5.5], bins: 6")...).table("result"), "frame", 1, 4, 5)
	for _, axis := range []string{"frame, range: [3, 6], bins: 3", "frame, range: [0, 6], bins: 3", "y, range: [0, 6], bins: 6"} {
		l.refuses([]string{"no row for each frame", "bins of 1 from 0"}, byQuantile(axis)...)
	}
	l.refuses([]string{"not those of single frames"},
		loadShots, "use: average, every: 2", "use: find_hits, threshold: 20", "use: select, from: [load_frames, find_hits], min: 1", writeResult)
}

func TestHitsHaveTheCarriedNumbersOfTheirFrames(t *testing.T) {
	l := newLab(t)
	l.shots(1, 0, 2, 0, 1, 1)
	stages := []string{loadShots, "use: select, column: i0, min: 20", findBright, "use: filter, where: {i0: [0, 45]}", "use: derive, columns: {each: sum / i0}", writeResult}
	rows := l.run(stages...).table("result")
	sameColumn(t, rows, "each", 5, 5, 2.5)
	if _, written := rows[0]["i0"]; written {
		t.Error("the table of hits has gained a column")
	}
	l.sameEverywhere(stages...)
}
