package bench

import (
	"cmp"
	"fmt"

	"jobrunner/internal/binning"
	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/kernels"
)

// integrator holds a matrix on the device, with the sums that it should give.
type integrator struct {
	tile
	built    *binning.Matrix
	matrix   operand.Matrix
	partials device.Buffer
	want     [distinctFrames][]float64
}

func (r *rig) integrator(t tile) *integrator {
	m, err := t.matrix()
	must(err)
	binRuns, runsByBin, _ := m.ListRunsByBin()
	return &integrator{
		tile: t, built: m, want: t.signals(m), partials: r.alloc(r.pick(operand.PartialBytes(int64(len(m.RunBin)), t.n), 0)),
		matrix: operand.Matrix{
			PatchRuns: store(r, m.PatchRuns), RunBin: store(r, m.RunBin), RunEntries: store(r, m.RunEntries), Entries: store(r, m.Entries),
			Norm: store(r, m.Norm), BinRuns: store(r, binRuns), RunsByBin: store(r, runsByBin), Bins: int64(m.Bins()),
			RunTotals: store(r, m.RunTotals),
		},
	}
}

func (in *integrator) task(r *rig, bands sweep) task {
	cells := in.n * in.matrix.Bins
	totals, intensity := r.mirror(8*operand.SumTerms*cells), r.mirror(4*cells)
	curves := operand.Curves{Intensity: intensity.Device, Sigma: r.alloc(4 * cells), N: in.n, Bins: in.matrix.Bins}
	return task{
		results: []flow.Mirror{totals, intensity},
		work: func(q device.Queue) {
			b := operand.Binning{Matrix: in.matrix, Totals: totals.Device, Partials: in.partials}
			bands(q, func(band operand.Frames) {
				b.Frames, b.Matrix.FirstRun, b.Matrix.EndRun = band, in.built.RunsBefore(int(band.Y0)), in.built.RunsBefore(int(band.Y1))
				kernels.BinSums(q, b)
			})
			kernels.Finish(q, operand.Finishing{Sums: totals.Device, Floor: 1, Factor: 1}, curves)
		},
		check: func(device.Queue) error {
			return in.check(dtype.View[float64](totals.Host), dtype.View[float32](intensity.Host))
		},
	}
}

func (in *integrator) check(totals []float64, intensities []float32) error {
	for frame := range in.n {
		for bin, want := range in.want[frame%distinctFrames] {
			sums := totals[int64(bin)*operand.SumTerms*in.n+frame:]
			signal, norm, intensity := sums[operand.SumSignal*in.n], sums[operand.SumNorm*in.n], intensities[frame*in.matrix.Bins+int64(bin)]
			if signal != want || want > 0 && intensity != float32(want/norm) {
				return fmt.Errorf("bin %d of frame %d has the signal %v and the intensity %v, and should have %v and %v",
					bin, frame, signal, intensity, want, float32(want/norm))
			}
		}
	}
	return nil
}

// chain is all that a run queues for a compressed tile.
func (in *integrator) chain(r *rig) task {
	d, census := r.decoder(in.tile), r.mirror(16)
	d.tally = operand.Tally{Type: d.layout().Type, Valid: d.layout().Valid, Saturated: operand.Range{Lo: 1}, Counts: census.Device}
	t := in.task(r, d.sweep)
	checkCurves := t.check
	t.results = append(t.results, d.damaged, census)
	t.check = func(q device.Queue) error {
		return cmp.Or(d.checkFlags(), checkCurves(q), same("count of unusable pixels", dtype.View[int64](census.Host), []int64{in.n * in.gaps, 0}))
	}
	return t
}

func integrate(r *rig) experiment {
	t := r.tile()
	in, frames := r.integrator(t), t.sweeper(r.resident(t))
	e := experiment{data: fmt.Sprintf("%v, to %d bins with bbox splitting", t, in.matrix.Bins)}
	e.add(r.onDevice("decoded frames", t.plain(), func(int) task { return in.task(r, frames) }))
	e.add(r.onDevice(wholeChain, t.compressed(), func(int) task { return in.chain(r) }))
	return e
}
