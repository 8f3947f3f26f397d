package record

import "time"

const (
	maxSteps  = 1024
	firstStep = 10 * time.Microsecond
)

// WholeJobs is the Slot of work that belongs to no tile.
const WholeJobs = -1

// Timeline says how busy each slot was with each phase, in equal steps from the run's start.
// The steps grow with the run, so its size does not.
type Timeline struct {
	Step   time.Duration
	Tracks []*Track

	byKey map[track]*Track
}

// Track is one phase of one slot. Work on whole jobs overlaps, so it can be busy for longer than a step.
type Track struct {
	Device, Phase string
	Slot          int
	Busy          []time.Duration // by step, up to the last in which it was

	end time.Duration
}

// add notes a timing that began at start, and gives its place on the track. The CPU takes a tile through its
// stages block by block, so that their timings would overlap; here they follow each other.
func (tl *Timeline) add(t Timing, start time.Duration) time.Duration {
	tr := tl.track(t)
	if start = max(start, 0); tr.Slot != WholeJobs {
		start = max(start, tr.end)
	}
	tr.end = start + t.Duration
	for tr.end >= maxSteps*tl.Step {
		tl.coarsen()
	}
	for at := start; at < tr.end; {
		step := int(at / tl.Step)
		next := min(time.Duration(step+1)*tl.Step, tr.end)
		tr.Busy = append(tr.Busy, make([]time.Duration, max(0, step+1-len(tr.Busy)))...)
		tr.Busy[step] += next - at
		at = next
	}
	return start
}

func (tl *Timeline) track(t Timing) *Track {
	if tl.byKey == nil {
		tl.Step, tl.byKey = firstStep, map[track]*Track{}
	}
	key := track{t.Device, t.Phase, t.Slot}
	if t.Tile < 0 {
		key = track{phase: t.Phase, slot: WholeJobs}
	}
	tr := tl.byKey[key]
	if tr == nil {
		tr = &Track{Device: key.device, Phase: key.phase, Slot: key.slot}
		tl.byKey[key], tl.Tracks = tr, append(tl.Tracks, tr)
	}
	return tr
}

func (tl *Timeline) coarsen() {
	tl.Step *= 2
	for _, tr := range tl.Tracks {
		for i, busy := range tr.Busy {
			tr.Busy[i] = 0
			tr.Busy[i/2] += busy
		}
		tr.Busy = tr.Busy[:(len(tr.Busy)+1)/2]
	}
}
