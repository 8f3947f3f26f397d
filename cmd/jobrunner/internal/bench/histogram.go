package bench

import (
	"fmt"
	"slices"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/expr"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/kernels"
)

func histogram(r *rig) experiment {
	const top = 4096
	words, times := newColumn[uint32](r, dtype.Uint32, 0, top, 1), newColumn[float32](r, dtype.Float32, 0, 256*top, 1.0/256)
	e, verdicts := experiment{data: words.String()}, r.alloc(int64(r.workers)*device.Align(times.n))
	e.add(countPixels(r, newColumn[uint8](r, dtype.Uint8, 0, 256, 1), 256, 256))
	e.add(countPixels(r, newColumn[uint16](r, dtype.Uint16, 0, top, 1), 4096, top))
	for _, bins := range []int64{256, 4096} {
		e.add(countPixels(r, words, bins, top))
		axis, err := expr.LinearAxis(0, top, int(bins))
		must(err)
		e.add(countEvents(r, times, axis, times.counts(bins, 256*top), verdicts))
	}
	return e
}

// countPixels is the count of pixels under threshold, equalize and histogram, here of each frame.
func countPixels(r *rig, c *column, bins, top int64) *variant {
	want := c.counts(bins, top)
	return r.onDevice(fmt.Sprintf("%v pixels, %d bins", c.element, bins), c.work(), func(worker int) task {
		counts := r.mirror(8 * bins * c.frameCount())
		levels := operand.Levels{Hi: float64(top - 1), Bins: bins, Counts: counts.Device}
		return task{
			work: func(q device.Queue) { kernels.CountLevels(q, c.frames(worker), levels) }, results: []flow.Mirror{counts},
			check: func(device.Queue) error {
				total := make([]int64, bins)
				for frame := range slices.Chunk(dtype.View[int64](counts.Host), int(bins)) {
					for bin, count := range frame {
						total[bin] += count
					}
				}
				return same("bin", total, want)
			},
		}
	})
}

// countEvents is the histogram stage, which also counts by reason the events that it rejects.
func countEvents(r *rig, c *column, axis *expr.Axis, want []int64, verdicts device.Buffer) *variant {
	var p expr.Program
	p.Bin(expr.Column(0, c.element), axis, "value")
	code, tables := store(r, p.Code), store(r, p.Tables)
	return r.onDevice(fmt.Sprintf("%v events, %d bins", c.element, axis.Bins()), c.work(), func(worker int) task {
		events := operand.Events{
			Code: code, Length: int64(len(p.Code)), Tables: tables, Columns: [expr.MaxColumns]device.Buffer{c.copies[worker]},
			N: c.n, Verdicts: verdicts.Slice(int64(worker)*device.Align(c.n), c.n),
		}
		counts := r.mirror(8 * axis.Bins())
		to := operand.Histogram{Bins: axis.Bins(), Counts: counts.Device}
		tallies := r.alloc(8 * (expr.MaxReasons + 1))
		to.Stripes = r.alloc(r.pick(0, to.StripeBytes()))
		return task{
			work: func(q device.Queue) {
				q.Zero(to.Stripes)
				kernels.CountAndTally(q, events, to, tallies)
				kernels.FinishHistogram(q, to, device.Buffer{}, device.Buffer{})
			},
			results: []flow.Mirror{counts},
			check:   func(device.Queue) error { return same("bin", dtype.View[int64](counts.Host), want) },
		}
	})
}
