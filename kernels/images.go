package kernels

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/operand"
)

// noisyFrames is frames with the part of their variance that they all share, which may be empty.
type noisyFrames struct {
	frames operand.Frames
	common device.Buffer
}

// eachReading loads a frame's band row by row.
func (n *noisyFrames) eachReading(frame int64, use func(pixel int64, r reading)) {
	f, part := &n.frames, n.frames
	part.Variance = n.common
	rows := make([]float64, 3*f.Width)
	values, variances, shared := rows[:f.Width], rows[f.Width:], rows[2*f.Width:]
	for first := int64(0); first < f.Pixels(); first += f.Width {
		if n.common.Size > 0 {
			loadPixels(&part, frame, first, 0, values, shared)
		}
		loadPixels(f, frame, first, 0, values, variances)
		for x, value := range values {
			r := reading{value: value, own: variances[x]}
			if n.common.Size > 0 {
				r.own, r.common = greater(r.own-shared[x], 0), math.Sqrt(shared[x])
			}
			use(first+int64(x), r)
		}
	}
}

// imagesView is operand.Images on the CPU.
type imagesView struct {
	values, variances []float64
	common            plane[float64]
}

func viewImages(images operand.Images) *imagesView {
	return &imagesView{float64s(images.Values), float64s(images.Variances), float64s(images.Common)}
}

func (v *imagesView) store(i int64, r reading) {
	v.values[i], v.variances[i] = r.value, r.own+square(r.common)
	v.common.set(i, square(r.common))
}
