package stages

import (
	"iter"
	"slices"

	"jobrunner/internal/flow"
)

// groupsOf is the label that sorts records into groups. Most data have only one.
func groupsOf(d *flow.Desc) flow.Label {
	if i := slices.IndexFunc(d.Labels, func(l flow.Label) bool { return l.Groups > 0 }); i >= 0 {
		return d.Labels[i]
	}
	return flow.Label{Groups: 1}
}

// blockPart picks the same records from any block of one box.
type blockPart func(*flow.Desc, flow.Block) flow.Block

// byGroup yields a block in parts, each with the group to which all its records belong.
func byGroup(d *flow.Desc, b flow.Block) iter.Seq2[int64, blockPart] {
	return func(yield func(int64, blockPart) bool) {
		label := groupsOf(d)
		if label.Groups == 1 {
			yield(0, func(_ *flow.Desc, whole flow.Block) flow.Block { return whole })
			return
		}
		for i := range b.N {
			if !yield(label.Int(b.First+i), func(d *flow.Desc, whole flow.Block) flow.Block { return oneRecord(d, whole, i) }) {
				return
			}
		}
	}
}

// oneRecord is a block's record i.
func oneRecord(d *flow.Desc, b flow.Block, i int64) flow.Block {
	b.First, b.N, b.Columns = b.First+i, 1, slices.Clone(b.Columns)
	for c, column := range b.Columns {
		stride := b.Stride
		if d.Kind != flow.Frames {
			stride = d.Columns[c].Bytes()
		}
		b.Columns[c] = column.From(min(i*stride, column.Size))
	}
	return b
}
