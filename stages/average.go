package stages

import (
	"cmp"
	"iter"

	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/internal/spec"
	"jobrunner/kernels"
)

var averageSpec = spec.Spec{
	Name: "average", Version: 1,
	Summary: "Averages or sums a job's frames, all of them or in groups.",
	Help: "Each pixel is taken over the frames in which it is valid, and is NaN if there are none. " +
		"A sum is that mean times the number of frames, so a pixel that was invalid in some does not seem darker. A short last group is kept.\n\n" +
		"Carried numbers are averaged, but the monitor of a later `normalize` follows `method`.",
	Example: "use: average\nevery: 10",
	Takes:   []flow.Kind{flow.Frames}, Gives: flow.Frames,
	Fields: []spec.Field{
		spec.Optional("every", spec.Int().Min(1), "The number of frames in a group; by default the whole job."),
		spec.Default("method", spec.Choice("mean", "sum"), "mean", "What becomes of a group."),
	},
	Columns: []spec.Column{{Name: "frame, frames", Type: "int64", Help: "The group's first frame, and its size."}},
	New: func(v spec.Values) (flow.Stage, error) {
		return average{int64(v.Int("every")), v.Text("method") == "sum"}, nil
	},
}

type average struct {
	every  int64 // 0 for all
	summed bool
}

// groups cuts a job's records into runs of every.
type groups struct{ every, records int64 }

func (g groups) span(group int64) (first, end int64) {
	return group * g.every, min((group+1)*g.every, g.records)
}

func (g groups) members(group int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for record, end := g.span(group); record < end && yield(record); {
			record++
		}
	}
}

// endedBy is the number of groups that the records up to end complete.
func (g groups) endedBy(end int64) int64 {
	if end == g.records {
		end += g.every - 1
	}
	return end / g.every
}

func (s average) describe(frames *flow.Desc, g groups) *flow.Desc {
	out := computedFrames(frames, has(frames, commonColumn))
	out.Records, out.Labels = g.endedBy(g.records), gatherLabels(frames, g.members, s.summed)
	out.Origin = func(group int64) (first, end int64) {
		from, to := g.span(group)
		first, _ = frames.Loaded(from)
		_, end = frames.Loaded(to - 1)
		return first, end
	}
	out.Pixels.Rescaled = s.summed || frames.Pixels.Rescaled
	quantum := meanOf(g.members, quantumOf(frames))
	if out.Pixels.Quantum = quantum; !s.summed {
		out.Pixels.Quantum = func(group int64) float64 {
			first, end := g.span(group)
			return quantum(group) / float64(end-first) / float64(end-first)
		}
	}
	return out
}

func (s average) Plan(_ *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	frames := in[0]
	frames.Want(commonColumn)
	g := groups{cmp.Or(s.every, frames.Records, 1), frames.Records}
	out, layout := s.describe(frames, g), totalsOf(frames)
	return &flow.Step{Out: out, Needs: flow.Needs{Serial: true}, Start: func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
		// Besides the groups that fit in a block, one that began before it and the short last one may end there.
		shape.Records = min(shape.Records, out.Records, (shape.Records+g.every-1)/g.every+1)
		load, totals, band := partLoader(frames, m), layout.in(m.State(layout.bytes())), bandScratch(out, m, shape)
		return flow.PushFunc(func(w flow.Work, in []flow.Block) flow.Block {
			box := in[0].Box
			grouping := operand.Grouping{Every: g.every, Before: box.First % g.every, Left: g.records - box.First}
			if s.summed {
				grouping.Summed = 1
			}
			box.First, box.N = box.First/g.every, g.endedBy(box.End())-box.First/g.every
			kernels.Average(w, load(in[0]), commonNoise(in[0]), grouping, totals, imagesOf(band(box)))
			return band(box)
		}), shape
	}}, nil
}
