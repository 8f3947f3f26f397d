package stages

import (
	"math"
	"sort"

	"jobrunner/internal/dtype"
	"jobrunner/internal/events"
	"jobrunner/internal/expr"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/internal/spec"
	"jobrunner/kernels"
)

var findHitsSpec = spec.Spec{
	Name: "find_hits", Version: 1,
	Summary: "Finds the square windows of pixels that are above a threshold, and gives them as events.",
	Help: "Windows that overlap all count, and one with a masked or invalid pixel is no hit. " +
		"Hits are sorted by `frame`, `y` and `x`. None is ever dropped: if a tile has more than `capacity`, it is searched again in pieces.",
	Example: "use: find_hits\nthreshold: 60\nwindow: 3\nrule: sum\nlocal_maxima: true",
	Takes:   []flow.Kind{flow.Frames}, Gives: flow.Events,
	Fields: []spec.Field{
		spec.Required("threshold", spec.Either(spec.Float(), spec.File()), "The value to exceed, after dark and flat, or an image with one for each pixel."),
		spec.Optional("dataset", spec.Text(), "The dataset, if an HDF5 file of thresholds holds several images."),
		spec.Default("window", spec.Int().Between(1, kernels.MaxWindow).Unit("pixels"), 1, "The side of a window."),
		spec.Default("rule", spec.Choice("all", "sum"), "all", "Whether each pixel of a window must exceed the threshold, or their sum."),
		spec.Default("local_maxima", spec.Bool(), false, "Keep only the hits whose sum beats that of every hit that they overlap. The lowest `y`, then `x`, wins a tie."),
		spec.Default("capacity", spec.Int().Between(1, 1<<30), 100000, "The hits that are held at once. It changes memory and speed, but no result."),
	},
	Columns: []spec.Column{
		{Name: "frame", Type: "int64", Help: "The frame's number."},
		{Name: "y, x", Type: "int32", Help: "The row and column of the window's first pixel."},
		{Name: "sum", Type: "int64 or float64", Help: "Over the window."},
	},
	New: newFindHits,
}

type findHits struct {
	search     operand.Search
	thresholds flow.File
	dataset    string
}

func newFindHits(v spec.Values) (flow.Stage, error) {
	s := findHits{thresholds: v.File("threshold"), dataset: v.Text("dataset")}
	s.search = operand.Search{Threshold: v.Float("threshold"), Window: int64(v.Int("window")), Capacity: int64(v.Int("capacity"))}
	if v.Text("rule") == "sum" {
		s.search.Summed = 1
	}
	if v.Bool("local_maxima") {
		s.search.Peaks = 1
	}
	switch perPixel := v.Get("threshold").Is(spec.KindFile); {
	case perPixel && s.search.Summed == 1:
		return nil, v.Errorf("threshold", "the rule sum takes a number, not an image; use the rule all, or take the pixels' differences away with correct")
	case !perPixel && v.Has("dataset"):
		return nil, v.Errorf("dataset", "it goes with a file of thresholds")
	case s.search.Peaks == 1 && s.search.Window == 1:
		return nil, v.Errorf("local_maxima", "windows of one pixel never overlap; give a window of 2 or more")
	}
	return s, nil
}

func (s findHits) Plan(job *flow.Job, in []*flow.Desc) (_ *flow.Step, err error) {
	frames := in[0]
	var thresholds *flow.Constant
	if s.thresholds.Path != "" {
		if thresholds, err = calibrationImage(job, frames, s.thresholds, s.dataset, asReference); err != nil {
			return nil, err
		}
		s.search.Threshold = math.Inf(1)
		for _, v := range flow.Values[float64](thresholds) {
			if v < s.search.Threshold {
				s.search.Threshold = v
			}
		}
	}
	out := hitsOf(frames, s.search.Window)
	return &flow.Step{Out: out, Needs: flow.Needs{FrameByFrame: true}, Start: func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
		run := startHitSearch(m, shape, frames, out, s.search)
		run.search.Thresholds = m.Constant(thresholds)
		return run, flow.Shape{Records: run.search.Capacity}
	}}, nil
}

func hitsOf(frames *flow.Desc, window int64) *flow.Desc {
	out := &flow.Desc{Kind: flow.Events, Found: true, Origin: noOrigin, Columns: []flow.Column{
		{Name: "frame", Type: dtype.Int64}, {Name: "y", Type: dtype.Int32}, {Name: "x", Type: dtype.Int32}, {Name: "sum", Type: valueType(frames)},
	}}
	var fields []events.Field
	for i, c := range out.Columns {
		fields = append(fields, events.Field{Name: c.Name, Value: expr.Column(i, c.Type)})
	}
	stream := events.Bare(fields...)
	out.Detail, stream.Frames = stream, events.Frames{Width: frames.Width, Height: frames.Height, Centre: float64(window) / 2, Renumbered: isRenumbered(frames)}
	for _, l := range frames.Labels {
		if l.Text == nil && !l.IsHidden() && l.Name != "frame" {
			stream.Spare(l.Name, l.Unit, func() *expr.Expr { return byFrameNumber(frames, l, fields[0].Value) })
		}
	}
	if i := frames.Label("source"); i >= 0 {
		out.Labels = []flow.Label{{Name: "source", By: "frame", Text: func(frame int64) string { return frames.Labels[i].Text(recordOf(frames, frame)) }}}
	}
	return out
}

// byFrameNumber looks up a label of the frame that has a number.
func byFrameNumber(frames *flow.Desc, l flow.Label, number *expr.Expr) *expr.Expr {
	numbers, values := make([]float64, frames.Records), make([]float64, frames.Records)
	for record := range frames.Records {
		numbers[record], values[record] = float64(frames.FrameNumber(record)), labelNumber(l, record)
	}
	return number.Step(numbers, values)
}

// recordOf is the first record whose frame number is at least this one.
func recordOf(frames *flow.Desc, frame int64) int64 {
	return int64(sort.Search(int(frames.Records), func(record int) bool { return frames.FrameNumber(int64(record)) >= frame }))
}
