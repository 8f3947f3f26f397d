package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"jobrunner/internal/record"
)

// phases is the time of each stage and phase, the longest first.
func (p *Page) phases() (phases []record.PhaseTime) {
	for _, run := range p.parts {
		for _, t := range run.Phases {
			phases = record.AddPhase(phases, t)
		}
	}
	slices.SortStableFunc(phases, func(a, b record.PhaseTime) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return slices.DeleteFunc(phases, func(t record.PhaseTime) bool { return t.Seconds <= 0 })
}

// stageRow is a line of the table of time per stage.
type stageRow struct {
	Stage, Phase, Time, Rate string
	Percent                  int // of the longest
}

func stageRows(phases []record.PhaseTime) (rows []stageRow) {
	for _, t := range phases {
		row := stageRow{Stage: t.Stage, Phase: t.Phase, Time: duration(t.Seconds), Percent: int(100 * t.Seconds / phases[0].Seconds)}
		if t.Bytes > 0 && t.Phase != "setup" {
			row.Rate = humanize.IBytes(uint64(float64(t.Bytes)/t.Seconds)) + "/s"
		}
		rows = append(rows, row)
	}
	return rows
}

// maxLanes is as many as a reader can take in.
const maxLanes = 64

// lane is a line of the timeline: for each phase and step, the part of the step that it took, up to 255.
type lane struct {
	Name   string            `json:"name"`
	Start  float64           `json:"start"` // in seconds
	Step   float64           `json:"step"`
	Phases map[string][]byte `json:"phases"`
}

func (p *Page) lanes() (lanes []lane) {
	start, _ := p.span()
	for _, run := range p.recent() {
		tracks := slices.SortedStableFunc(slices.Values(run.timeline.Tracks), func(a, b *record.Track) int {
			return cmp.Or(cmp.Compare(a.Device, b.Device), a.Slot-b.Slot)
		})
		for i, track := range tracks {
			if i == 0 || track.Device != tracks[i-1].Device || track.Slot != tracks[i-1].Slot {
				lanes = append(lanes, lane{laneName(run.Shard, track), run.Start.Sub(start).Seconds(), run.timeline.Step.Seconds(), map[string][]byte{}})
			}
			parts := make([]byte, len(track.Busy))
			for step, busy := range track.Busy {
				parts[step] = byte(min(255*busy/max(run.timeline.Step, 1), 255))
			}
			lanes[len(lanes)-1].Phases[track.Phase] = parts
		}
	}
	return lanes[:min(len(lanes), maxLanes)]
}

func laneName(shard string, track *record.Track) string {
	if shard != "" {
		shard += " "
	}
	if track.Slot == record.WholeJobs {
		return shard + "jobs"
	}
	return fmt.Sprintf("%s%s #%d", shard, track.Device, track.Slot)
}
