package kernels

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

// MaxShrink is the largest factor by which frames can be shrunk.
const MaxShrink = blockThreads

type shrinkArgs struct {
	frames         operand.Frames
	factor, height int64
	to             operand.Image
}

// Shrink writes the mean of the valid pixels in each square box, rounded down for integers, into whole images of this height.
// The band starts at the top of a box. Each of a box's columns is summed downwards, and those sums from the left.
func Shrink(q device.Queue, frames operand.Frames, factor, height int64, to operand.Image) {
	a := shrinkArgs{frames, factor, height, to}
	rows, boxes := ceilDiv(frames.Y1-frames.Y0, factor), ceilDiv(frames.Width, factor)
	// An integer image says that every pixel is valid.
	direct := isNarrow(&frames) && !dtype.Type(to.Type).IsFloat()
	if !q.Host() {
		kernel, strips := "shrink", factor
		if direct && frames.Element() == dtype.Uint8 && (int64(frames.Data.Addr)|frames.Stride|frames.Width|factor)%16 == 0 {
			kernel, strips = "shrink_bytes", factor/16
		}
		launch(q, kernel, blockPer(rows*ceilDiv(boxes, blockThreads/strips), frames.N), a)
		return
	}
	meansOf := meanBoxes
	if direct && mayVectorize(q) {
		meansOf = narrowLoopsOf(&frames).meanBoxes
	}
	inShares(threadsFor(q, &frames), boxes, func(first, end int64) {
		means := make([]float64, end-first)
		for frame := range frames.N {
			for row := range rows {
				strip := area{row * factor, min((row+1)*factor, frames.Y1-frames.Y0), first * factor, min(end*factor, frames.Width)}
				meansOf(&frames, frame, strip, factor, means)
				storePixels(to, (frame*height+frames.Y0/factor+row)*boxes+first, means)
			}
		}
	})
}

// area is a rectangle of a band, without its bottom and right edges.
type area struct{ top, bottom, left, right int64 }

// meanBoxes averages each box of a strip that is one box high.
func meanBoxes(f *operand.Frames, frame int64, strip area, factor int64, means []float64) {
	var values, variances, spreads [runPixels]float64
	for x, step := strip.left, runPixels/factor*factor; x < strip.right; x += step {
		var columns, counts [runPixels]float64
		row := values[:min(step, strip.right-x)]
		for y := strip.top; y < strip.bottom; y++ {
			loadPixels(f, frame, y*f.Width+x, 0, row, variances[:])
			addValid(columns[:], spreads[:], counts[:], row, variances[:])
		}
		for left := int64(0); left < int64(len(row)); left += factor {
			var sum, count float64
			for i := left; i < min(left+factor, int64(len(row))); i++ {
				sum, count = sum+columns[i], count+counts[i]
			}
			if sum /= count; f.Whole() {
				sum = math.Floor(sum)
			}
			means[(x-strip.left+left)/factor] = sum
		}
	}
}
