package stages

import (
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/geometry"
	"jobrunner/internal/operand"
	"jobrunner/internal/spec"
	"jobrunner/internal/table"
	"jobrunner/kernels"
)

var writeSpec = spec.Spec{
	Name: "write", Version: 1,
	Summary: "Writes its input as a table in the output folder, and passes it on.",
	Help: "Each job gets the file `OUTPUT/<table>/<job>.<format>`, or a folder if the format has a file per frame. " +
		"Frames are written with their masks and corrections applied, and NaN for the pixels that are left out. " +
		"`fits`, `tiff` and `npy` take only frames, and stream them, so they may be larger than memory; integers keep their type if no pixel can be left out. " +
		"Events are written with their derived columns, and without those that were rejected.",
	Example: "use: write\ntable: curves",
	Takes:   []flow.Kind{flow.Frames, flow.Events, flow.Curves, flow.Table}, PassesOn: true,
	Fields: []spec.Field{
		spec.Required("table", spec.Text(), "The table's folder: up to 60 letters, digits, `_` and `-`, starting with a letter."),
		spec.Default("format", spec.Choice(formatNames()...), "parquet", "The kind of file."),
	},
	Columns: []spec.Column{
		{Name: "job, source", Type: "text", Help: "In every table: the job's name and the input file."},
		{Name: "signal, variance", Type: "list of float64", Help: "For frames: the pixels, row by row."},
		{Name: eventNumber, Type: "int64", Help: "For events: the place in the input, from 0."},
	},
	New: func(v spec.Values) (flow.Stage, error) { return write{v.Text("table"), v.Text("format")}, nil },
}

func formatNames() (names []string) {
	for _, format := range table.Formats() {
		names = append(names, format.Name)
	}
	return names
}

type write struct{ table, format string }

func (s write) Table() (name, format string) { return s.table, s.format }

func (s write) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	s.warnOfUnit(job, in[0])
	step, err := toHost(in[0], func(schema *arrow.Schema) (flow.Consumer, error) { return job.CreateTable(s.table, schema) })
	if format, _ := table.Lookup(s.format); format.Images && in[0].Kind == flow.Frames {
		step.Via = rendered(in[0], flow.Needs{FrameByFrame: true, WholeFrames: !format.Bands})
	}
	return step, err
}

// warnOfUnit speaks up where the programs that read xye files would take x for something else.
func (s write) warnOfUnit(job *flow.Job, curves *flow.Desc) {
	if s.format != "xye" || len(curves.Axes) == 0 || curves.Axes[0].OfEvents {
		return
	}
	unit := geometry.Unit(curves.Axes[0].Unit)
	if slices.Contains(geometry.Units, unit) && unit != geometry.QPerAngstrom && unit != geometry.TwoThetaDegrees {
		job.Log.Warn(fmt.Sprintf("the xye files of %s have x in %s, which GSAS-II, TOPAS and SasView would misread; for them, integrate with the unit %s or %s",
			s.table, unit, geometry.QPerAngstrom, geometry.TwoThetaDegrees))
	}
}

// rendered is a step that gives the frames' pixels alone, with all applied that is pending.
func rendered(frames *flow.Desc, needs flow.Needs) *flow.Step {
	out := paintingOf(frames, imageType(frames), frames.Height, frames.Width)
	return &flow.Step{Out: out, Needs: needs, Start: func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
		if allValid(frames) {
			return flow.PushFunc(func(_ flow.Work, in []flow.Block) flow.Block { return in[0] }), shape
		}
		return startPainting(m, shape, frames, out, func(w flow.Work, f operand.Frames, to operand.Image) { kernels.Render(w, f, to) }), shape
	}}
}

// toHost is a step that passes its input on, and also hands it to a consumer as records.
func toHost(in *flow.Desc, open func(*arrow.Schema) (flow.Consumer, error)) (step *flow.Step, err error) {
	step = &flow.Step{Out: in, Host: func(schema *arrow.Schema, _ func(arrow.Record) error) (flow.Consumer, error) { return open(schema) }}
	switch in.Kind {
	case flow.Frames:
		step.Via = corrected(in)
	case flow.Events:
		step.Via, err = survivors(in)
	}
	return step, err
}

// corrected is a step that applies all that is pending to whole frames.
func corrected(frames *flow.Desc) *flow.Step {
	pixels := int64(frames.Height) * int64(frames.Width)
	out := frames.PerRecord(flow.Frames,
		flow.Column{Name: "signal", Type: dtype.Float64, Length: pixels},
		flow.Column{Name: "variance", Type: dtype.Float64, Length: pixels})
	out.Height, out.Width = frames.Height, frames.Width
	return &flow.Step{Out: out, Needs: flow.Needs{WholeFrames: true}, Start: func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
		load, images := frames.Loader(m), out.Scratch(m, shape.Records)
		images.Stride = 8 * pixels
		return flow.PushFunc(func(w flow.Work, in []flow.Block) flow.Block {
			kernels.Correct(w, load(in[0]), images.Columns[0], images.Columns[1])
			return images.Holding(in[0].Box)
		}), shape
	}}
}
