package bench

import (
	"cmp"
	"slices"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/kernels"
)

const (
	treeBlocks = 256
	// The reals are small multiples of this, so that every partial sum is exact and no lost one can hide in a tolerance.
	realUnit = 1.0 / 32
)

func reduce(r *rig) experiment {
	reals, counts := newColumn[float32](r, dtype.Float32, -16, 17, realUnit), newColumn[uint32](r, dtype.Uint32, 0, 4096, 1)
	e := experiment{data: reals.String()}
	e.add(frameSums[int64](r, counts, 1))
	e.add(frameSums[float64](r, reals, realUnit))
	for tree, name := range []string{operand.Halving: "halving", operand.Neighbours: "neighbours", operand.PackedNeighbours: "packed neighbours"} {
		e.add(treeSum(r, name, reals, operand.Tree(tree), 2), treeSum(r, name+", first stage", reals, operand.Tree(tree), 1))
	}
	total := scaled[int64](reals.sums(reals.n, 1), realUnit*operand.FixedOne)
	e.add(r.onDevice("one atomic for each block", reals.work(), func(worker int) task {
		sum := r.mirror(8)
		return task{
			work: func(q device.Queue) { kernels.AtomicSum(q, reals.copies[worker], sum.Device) }, results: []flow.Mirror{sum},
			check: func(device.Queue) error { return same("total", dtype.View[int64](sum.Host), total) },
		}
	}))
	return e
}

func scaled[T dtype.Number](multiples []int64, unit T) (values []T) {
	for _, k := range multiples {
		values = append(values, T(k)*unit)
	}
	return values
}

// frameSums is the reduction that stages use. It also counts the valid pixels, and finds the least and the greatest.
func frameSums[T int64 | float64](r *rig, c *column, unit T) *variant {
	n, pixels := c.frameCount(), c.side*c.side
	want := scaled(c.sums(pixels, n), unit)
	return r.onDevice("frame_stats, "+c.element.String(), c.work(), func(worker int) task {
		sums, valid, totals := r.mirror(8*n), r.mirror(8*n), r.alloc(n*operand.TallyBytes)
		bands := r.alloc(totals.Size * (c.side/flow.BandRows + 1))
		out := operand.Stats{Sum: sums.Device, Valid: valid.Device, Min: r.alloc(8 * n), Max: r.alloc(8 * n), Mean: r.alloc(8 * n), Overflowed: r.alloc(4 * n)}
		return task{
			work: func(q device.Queue) { kernels.FrameStats(q, c.frames(worker), bands, totals, out) }, results: []flow.Mirror{sums, valid},
			check: func(device.Queue) error {
				return cmp.Or(same("sum", dtype.View[T](sums.Host), want), same("count", dtype.View[int64](valid.Host), slices.Repeat([]int64{pixels}, int(n))))
			},
		}
	})
}

func treeSum(r *rig, name string, c *column, tree operand.Tree, stages int) *variant {
	blocks := min((c.n+operand.TreeThreads-1)/operand.TreeThreads, treeBlocks)
	want := scaled[float32](c.sums(operand.TreeThreads, blocks), realUnit)
	if stages == 2 {
		want = append(want, scaled[float32](c.sums(c.n, 1), realUnit)...)
	}
	return r.onDevice(name, c.work(), func(worker int) task {
		sums := r.mirror(4 * (blocks + 1))
		partials, total := sums.Device.Slice(0, 4*blocks), sums.Device.From(4*blocks)
		return task{
			work: func(q device.Queue) {
				if kernels.TreeSums(q, tree, c.copies[worker], partials); stages == 2 {
					kernels.TreeSums(q, tree, partials, total)
				}
			},
			results: []flow.Mirror{sums},
			check:   func(device.Queue) error { return same("partial sum", dtype.View[float32](sums.Host), want) },
		}
	})
}
