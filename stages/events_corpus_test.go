package stages_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/sheet"
	"jobrunner/internal/testenv"
)

type eventCase struct {
	Name, Format, File string
	Source             struct {
		Groups []string
		Time   string
		T0     float64
		IDGrid *struct{ First, Width int } `json:"id_grid"`
	}
	Expected []eventAnswer
}

type eventAnswer struct {
	File, Op  string
	X, Y      *corpusAxis
	Intervals json.RawMessage
	Result    struct {
		Total    int64
		NearEdge float64 `json:"near_edge"`
	}
}

type corpusAxis struct {
	Column, Scale string
	Lo, Hi        float64
	Bins          int
}

// source gives the stages that make the columns which the case's answers name.
func (c eventCase) source() []string {
	stages := []string{loadEvents}
	switch grid := c.Source.IDGrid; {
	case c.Format == "tpx3":
		return append(stages, "use: derive, columns: {chip_row: 256 * chip + row}")
	case c.Source.Time != "":
		return append(stages, fmt.Sprintf("use: derive, columns: {rel_time: %s - %f}", c.Source.Time, c.Source.T0))
	case grid != nil:
		stages = append(stages, fmt.Sprintf("use: derive, columns: {id_div: (event_id - %d) // %d, id_mod: (event_id - %[1]d) %% %d}", grid.First, grid.Width))
	}
	if strings.Contains(c.Name, "sans2d") {
		stages = append(stages, "use: convert, to: [wavelength, dspacing, two_theta]")
	}
	return stages
}

func (a eventAnswer) stages() (stages []string) {
	if string(a.Intervals) == `"gti"` {
		stages = append(stages, "use: filter, gti: true")
	} else if a.Intervals != nil {
		stages = append(stages, fmt.Sprintf("use: filter, where: {%s: %s}", a.X.Column, strings.Join(strings.Fields(string(a.Intervals)), " ")))
	}
	var axes []string
	for _, axis := range []*corpusAxis{a.X, a.Y} {
		if axis != nil {
			axes = append(axes, fmt.Sprintf("{column: %s, range: [%v, %v], bins: %d, scale: %s}", axis.Column, axis.Lo, axis.Hi, axis.Bins, axis.Scale))
		}
	}
	if stages = append(stages, "use: histogram, axes: ["+strings.Join(axes, ", ")+"]"); a.Y != nil {
		stages = append(stages, "use: as_frame")
	}
	return stages
}

func corpusColumns(t *testing.T, file string) map[string][]float64 {
	columns := map[string][]float64{}
	for _, column := range testenv.Must(sheet.Read(testenv.Corpus(t, "events", file), ""))(t).Columns {
		for _, cell := range column.Cells {
			columns[column.Name] = append(columns[column.Name], cell.Float())
		}
	}
	return columns
}

func (a eventAnswer) check(t *testing.T, o outcome) {
	want := corpusColumns(t, a.File)
	var counts []float64
	if a.Y == nil {
		counts = o.column("count")
	} else {
		image := make([]float64, a.X.Bins*a.Y.Bins)
		for i, count := range want["count"] {
			image[int(want["ix"][i])*a.Y.Bins+int(want["iy"][i])] = count
		}
		counts, want["count"] = o.table("result")[0].list("signal"), image
	}
	var moved float64
	for i, count := range want["count"] {
		moved += math.Abs(counts[i] - count)
	}
	if used := o.Jobs[0].Used; len(counts) != len(want["count"]) || moved > 2*a.Result.NearEdge || used != a.Result.Total {
		t.Errorf("the counts are off by %v, and %d events were used, want %d", moved, used, a.Result.Total)
	}
	for ours, theirs := range map[string]string{"exposure": "exposure_s", "pulses": "pulses", "charge": "charge", a.X.Column + "_lo": "lo"} {
		if want[theirs] != nil {
			o.holds(ours, want[theirs]...)
		}
	}
}

func (a eventAnswer) checkPixels(t *testing.T, events []row) {
	const speed = 3.956034e-3 // h over the neutron's mass, in Å m/µs
	want, seen := corpusColumns(t, a.File), 0
	for _, r := range events {
		if i := slices.Index(want["id"], r.number("event_id")); i >= 0 {
			near(t, "two_theta", r.number("two_theta")*math.Pi/180, want["two_theta_rad"][i], 1e-9)
			near(t, "L2", speed*r.number("tof_us")/r.number("wavelength")-19.281, want["L2_m"][i], 1e-6)
			seen++
		}
	}
	if seen == 0 {
		t.Error("none of the pixels has an event")
	}
}

func TestEventsOfTheCorpus(t *testing.T) {
	var corpus struct{ Cases []eventCase }
	testenv.ReadJSON(t, testenv.Corpus(t, "events", "cases.json"), &corpus)
	for _, c := range corpus.Cases {
		for _, answer := range slices.DeleteFunc(c.Expected, func(a eventAnswer) bool { return a.Op == "summary" }) {
			t.Run(answer.File, func(t *testing.T) {
				l := newLab(t)
				if l.inputs = testenv.Corpus(t, "events", c.File); answer.Op == "pixels" {
					answer.checkPixels(t, l.run(append(c.source(), writeResult)...).table("result"))
					return
				}
				answer.check(t, l.run(slices.Concat(c.source(), answer.stages(), []string{writeResult})...))
			})
		}
	}
}
