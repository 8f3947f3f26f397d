package flow

import "jobrunner/internal/device"

// Halo returns a function that extends a band of stored pixels upwards, by up to this many rows of the bands before it.
// A step that needs rows below a pixel, too, leaves the last of a band for the next. It must need FrameByFrame.
func (d *Desc) Halo(m Memory, shape Shape, rows int) func(Work, Block) Block {
	if rows == 0 || shape.Rows == d.Height {
		return func(_ Work, b Block) Block { return b }
	}
	rowBytes := int64(d.Width * d.Columns[0].Type.Size())
	size := func(rows int) int64 { return int64(rows) * rowBytes }
	kept, joined := m.Scratch(size(rows)), m.Scratch(size(rows+shape.Rows))
	return func(w Work, b Block) Block {
		above, keep := min(rows, b.Y0), min(rows, b.Y1)
		if above > 0 {
			w.Copy(joined, kept.Slice(0, size(above)))
		}
		w.Copy(joined.From(size(above)), b.Columns[0].Slice(0, size(b.Rows())))
		b.Y0, b.Columns = b.Y0-above, []device.Buffer{joined}
		w.Copy(kept, joined.Slice(size(b.Rows()-keep), size(keep)))
		return b
	}
}
