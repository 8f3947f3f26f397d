package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"jobrunner/internal/record"
)

// resource is what a run can wait for.
type resource int

const (
	setUp resource = iota
	reading
	bus
	kernels
	writing
	resources
)

var resourceOf = map[string]resource{"setup": setUp, "read": reading, "upload": bus, "download": bus, "compute": kernels, "write": writing}

var limits = [resources]struct{ name, remedy string }{
	setUp:   {"Set-up", "longer scans, or more of them with one calibration, would spread its cost"},
	reading: {"Reading", "faster storage for the raw data, or shards on several machines, would help"},
	bus:     {"The bus", "raw data compressed with bitshuffle and LZ4, or another GPU, would help"},
	kernels: {"Kernels", "a faster GPU, or several, would help"},
	writing: {"Writing", "a faster output disk, fewer or smaller tables, or a binary format would help"},
}

// limit says in one sentence what held the run up, or nothing if no job ran.
func (p *Page) limit(phases []record.PhaseTime) string {
	var waits [resources]float64
	onGPU := false
	for _, run := range p.parts {
		blame(run.timeline, max(len(run.Devices), 1), &waits)
		onGPU = onGPU || len(run.Devices) > 0 && !strings.HasPrefix(run.Devices[0].Name, "cpu")
	}
	worst := resource(slices.Index(waits[:], slices.Max(waits[:])))
	stage := slices.IndexFunc(phases, func(t record.PhaseTime) bool { return resourceOf[t.Phase] == worst })
	if stage < 0 || waits[worst] == 0 {
		return ""
	}
	remedy := limits[worst].remedy
	if worst == kernels && !onGPU {
		remedy = "a GPU, or more threads, would help"
	}
	return fmt.Sprintf("%s limited this run (%.0f%% of its working time, most in %s): %s.",
		limits[worst].name, 100*waits[worst]/sum(waits), phases[stage].Stage, remedy)
}

// blame shares each step of a timeline among the resources. Slots pile up at the slowest, so the shares follow the
// slots' time. But tiles are written one at a time, and work on whole jobs matters only while the slots are idle.
func blame(timeline record.Timeline, devices int, waits *[resources]float64) {
	const saturated = 0.8
	length, steps := timeline.Step.Seconds(), 0
	for _, track := range timeline.Tracks {
		steps = max(steps, len(track.Busy))
	}
	for step := range steps {
		var tiles, jobs [resources]float64
		for _, track := range timeline.Tracks {
			if track.Slot == record.WholeJobs {
				jobs[resourceOf[track.Phase]] += min(busy(track, step).Seconds(), length)
			} else {
				tiles[resourceOf[track.Phase]] += busy(track, step).Seconds()
			}
		}
		if tiles[writing] >= saturated*length*float64(devices) {
			waits[writing] += length
			continue
		}
		rest := length
		for _, work := range [][resources]float64{tiles, jobs} {
			total := sum(work)
			taken := min(total, rest)
			for r := range work {
				waits[r] += taken * work[r] / cmp.Or(total, 1)
			}
			rest -= taken
		}
	}
}

func busy(track *record.Track, step int) time.Duration {
	if step < len(track.Busy) {
		return track.Busy[step]
	}
	return 0
}

func sum(times [resources]float64) (total float64) {
	for _, t := range times {
		total += t
	}
	return total
}
