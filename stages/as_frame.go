package stages

import (
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
)

var asFrameSpec = spec.Spec{
	Name: "as_frame", Version: 1,
	Summary: "Turns a histogram's last two axes into frames, one for each bin of its other axes.",
	Help: "The first of the two gives the rows and the second the columns. A pixel holds the count, or the weighted sum with its variance. " +
		"Every stage for frames then applies, and so does the `png` format.",
	Example: "use: as_frame",
	Takes:   []flow.Kind{flow.Table}, Gives: flow.Frames,
	Columns: regroupedColumns,
	New:     func(spec.Values) (flow.Stage, error) { return asFrame{}, nil },
}

type asFrame struct{}

func (asFrame) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	g, err := gridOf(in[0], 2)
	if err != nil {
		return nil, err
	}
	leading := len(g.axes) - 2
	pixels := binsOf(g.axes[leading:])
	first, columns := 0, []flow.Column{{Name: "signal", Type: dtype.Int64, Length: pixels}}
	if g.weighted {
		first, columns = 1, []flow.Column{{Name: "signal", Type: dtype.Float64, Length: pixels}, {Name: "variance", Type: dtype.Float64, Length: pixels}}
	}
	out, err := g.regroup(job, flow.Frames, leading, columns...)
	if err != nil {
		return nil, err
	}
	out.Height, out.Width, out.Pixels.Valid = int(g.axes[leading].Bins()), int(g.last().Bins()), flow.AllFinite()
	return &flow.Step{Out: out, Start: func(flow.Memory, flow.Shape) (flow.Run, flow.Shape) {
		return flow.PushFunc(func(_ flow.Work, in []flow.Block) flow.Block {
			return flow.Block{Box: flow.Box{N: out.Records, Y1: out.Height}, Columns: in[0].Columns[first:][:len(columns)], Stride: 8 * pixels}
		}), flow.Shape{Records: out.Records, Rows: out.Height}
	}}, nil
}
