package kernels

import (
	"slices"

	"jobrunner/internal/device"
	"jobrunner/internal/operand"
)

type treeArgs struct {
	values device.Buffer
	count  int64
	sums   device.Buffer
}

// TreeSums is one stage of a reduction for the benchmark. Each float32 of sums gets a block: of G blocks, thread g
// adds the float32 values g, g + 256G, ..., and the tree joins the block's threads.
func TreeSums(q device.Queue, tree operand.Tree, values, sums device.Buffer) {
	blocks := sums.Size / 4
	if !q.Host() {
		name := [...]string{"tree_halving", "tree_neighbours", "tree_packed_neighbours"}[tree]
		launch(q, name, blockPer(blocks, 1), treeArgs{values, values.Size / 4, sums})
		return
	}
	threads := make([]float32, blocks*operand.TreeThreads)
	for row := range slices.Chunk(float32s(values), len(threads)) {
		for i, v := range row {
			threads[i] += v
		}
	}
	for block := range blocks {
		float32s(sums)[block] = join(tree, threads[block*operand.TreeThreads:][:operand.TreeThreads])
	}
}

// AtomicSum is the benchmark's baseline: a thread for each float32 value, and for each block an atomic addition to
// one int64. That total is in fixed point, so the order of the blocks does not matter.
func AtomicSum(q device.Queue, values, total device.Buffer) {
	perItem(q, "tree_atomic", values.Size/4, treeArgs{values, values.Size / 4, total}, func() {
		for block := range slices.Chunk(float32s(values), operand.TreeThreads) {
			var slots [operand.TreeThreads]float32
			copy(slots[:], block)
			int64s(total)[0] += int64(join(operand.Halving, slots[:]) * operand.FixedOne)
		}
	})
}

func join(tree operand.Tree, slots []float32) float32 {
	for n := len(slots) / 2; n > 0; n /= 2 {
		for i := range n {
			if tree == operand.Halving {
				slots[i] += slots[i+n]
			} else {
				slots[i] = slots[2*i] + slots[2*i+1]
			}
		}
	}
	return slots[0]
}

func init() {
	cases["trees"] = func(t *trial) {
		for _, n := range []int64{0, 1, 255, 257, 1025} {
			values := input(t, randomValues(n, func() float32 { return float32(t.NormFloat64()) }))
			for tree := range operand.PackedNeighbours + 1 {
				partials, total := t.alloc(4*2), t.alloc(4)
				TreeSums(t.q, tree, values, partials)
				TreeSums(t.q, tree, partials, total)
				expect[float32](t, partials, total)
			}
			total := input(t, []int64{0})
			AtomicSum(t.q, values, total)
			expect[int64](t, total)
		}
	}
}
