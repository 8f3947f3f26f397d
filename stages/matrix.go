package stages

import (
	"encoding/json"
	"fmt"

	"jobrunner/internal/binning"
	"jobrunner/internal/device"
	"jobrunner/internal/flow"
	"jobrunner/internal/geometry"
	"jobrunner/internal/operand"
)

// matrix is a binning matrix that is ready for a device.
type matrix struct {
	*binning.Matrix
	parts      [8]*flow.Constant // in the order of operand.Matrix
	mostPixels int64             // in any bin
}

func integrationMatrix(job *flow.Job, frames *flow.Desc, g geometry.Geometry, o binning.Options) (*matrix, error) {
	o.Height, o.Width, o.Memory = frames.Height, frames.Width, job.Memory
	settings, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("matrix %x %s %s %s", g.Key(), settings, frames.Pixels.Mask.ID(), frames.Pixels.Flat.ID())
	return cachedMatrix(job, key, func() (*binning.Matrix, error) {
		o.Mask, o.Flat = flow.Values[uint8](frames.Pixels.Mask), flow.Values[float32](frames.Pixels.Flat)
		return binning.Build(g, o)
	})
}

// cachedMatrix builds the matrix that key determines, unless an earlier job has.
func cachedMatrix(job *flow.Job, key string, build func() (*binning.Matrix, error)) (*matrix, error) {
	return flow.Cached(job.Cache, key, func() (*matrix, int64, error) {
		built, err := build()
		if err != nil {
			return nil, 0, err
		}
		binRuns, runsByBin, mostPixels := built.ListRunsByBin()
		m := &matrix{Matrix: built, mostPixels: mostPixels}
		m.parts = [...]*flow.Constant{
			flow.KeyedConstant(key+" patches", m.PatchRuns), flow.KeyedConstant(key+" bins", m.RunBin),
			flow.KeyedConstant(key+" runs", m.RunEntries), flow.KeyedConstant(key+" entries", m.Entries),
			flow.KeyedConstant(key+" norm", m.Norm), flow.KeyedConstant(key+" lists", binRuns), flow.KeyedConstant(key+" listed", runsByBin),
			flow.KeyedConstant(key+" totals", m.RunTotals),
		}
		var bytes int64
		for _, part := range m.parts {
			bytes += part.Size
		}
		return m, bytes, nil
	})
}

// sweeper takes the memory for summing blocks of this shape, and returns a function that sets up the sweep of one.
func (m *matrix) sweeper(memory flow.Memory, shape flow.Shape, frames *flow.Desc) func(flow.Block) operand.Binning {
	b := operand.Binning{Matrix: operand.Matrix{Bins: int64(m.Bins())}}
	on := &b.Matrix
	for i, buffer := range []*device.Buffer{&on.PatchRuns, &on.RunBin, &on.RunEntries, &on.Entries, &on.Norm, &on.BinRuns, &on.RunsByBin, &on.RunTotals} {
		*buffer = memory.Constant(m.parts[i])
	}
	var mostRuns int64
	for y := 0; y < m.Height; y += binning.PatchHeight {
		mostRuns = max(mostRuns, m.RunsBefore(y+shape.Rows)-m.RunsBefore(y))
	}
	b.Totals, b.Partials = memory.Scratch(8*operand.SumTerms*shape.Records*on.Bins), memory.Partials(operand.PartialBytes(mostRuns, shape.Records))

	load := partLoader(frames, memory) // the matrix holds the mask and the flat
	return func(block flow.Block) operand.Binning {
		b.Frames, on.FirstRun, on.EndRun = load(block), m.RunsBefore(block.Y0), m.RunsBefore(block.Y1)
		return b
	}
}
