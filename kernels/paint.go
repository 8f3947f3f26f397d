package kernels

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

// runPixels is how many pixels a twin loads at once.
const runPixels = 1024

// eachRun loads a frame's band piece by piece. visit may change the values.
func eachRun(f *operand.Frames, frame int64, visit func(first int64, values []float64)) {
	var values, variances [runPixels]float64
	for first := int64(0); first < f.Pixels(); first += runPixels {
		run := values[:min(runPixels, f.Pixels()-first)]
		loadPixels(f, frame, first, 0, run, variances[:])
		visit(first, run)
	}
}

func storePixels(to operand.Image, first int64, values []float64) {
	element := dtype.Type(to.Type)
	[...]func([]byte, []float64){
		dtype.Uint8: storeAs[uint8], dtype.Uint16: storeAs[uint16], dtype.Uint32: storeAs[uint32], dtype.Uint64: storeAs[uint64],
		dtype.Int8: storeAs[int8], dtype.Int16: storeAs[int16], dtype.Int32: storeAs[int32], dtype.Int64: storeAs[int64],
		dtype.Float32: storeAs[float32], dtype.Float64: storeAs[float64],
	}[element](to.Pixels.Bytes()[first*int64(element.Size()):], values)
}

func storeAs[T dtype.Number](to []byte, values []float64) {
	dtype.Convert(dtype.View[T](to)[:len(values)], dtype.Bytes(values), dtype.Float64)
}

// Render writes a band of frames as every consumer sees it.
func Render(q device.Queue, frames operand.Frames, to operand.Image) {
	a := struct {
		frames operand.Frames
		to     operand.Image
	}{frames, to}
	if !q.Host() {
		launch(q, "render", threadPer(frames.Pixels(), frames.N), a)
		return
	}
	for frame := range frames.N {
		eachRun(&frames, frame, func(first int64, values []float64) { storePixels(to, frame*frames.Pixels()+first, values) })
	}
}

// What one block equalises.
const equalizePixels, equalizeBytes = 16 * blockThreads, 64 * blockThreads

// Equalize writes a band of frames with each pixel replaced by its level's entry in its frame's table.
func Equalize(q device.Queue, frames operand.Frames, levels operand.Levels, tables device.Buffer, to operand.Image) {
	a := struct {
		levelsArgs
		tables device.Buffer
		to     operand.Image
	}{levelsArgs{frames, levels}, tables, to}
	pixels, element := frames.Pixels(), dtype.Type(to.Type)
	// An integer image says that every pixel is valid.
	direct := isNarrow(&frames) && element.IsUnsigned() && element.Size() == min(frames.Element().Size(), 2)
	switch {
	case q.Host():
	case direct && element == dtype.Uint8:
		launch(q, "equalize_bytes", blockPer(ceilDiv(pixels, equalizeBytes), frames.N), a)
		return
	default:
		launch(q, "equalize", blockPer(ceilDiv(pixels, equalizePixels), frames.N), a)
		return
	}
	for frame := range frames.N {
		scale := a.scale(frame)
		table := dtype.View[uint16](tables.Bytes())[frame*levels.Bins:][:scale.count]
		if direct && mayVectorize(q) {
			narrowLoopsOf(&frames).equalize(&frames, frame, &scale, table, to.Pixels.Bytes()[frame*pixels*int64(element.Size()):])
			continue
		}
		eachRun(&frames, frame, func(first int64, values []float64) {
			for i, v := range values {
				if !math.IsNaN(v) {
					values[i] = float64(table[scale.level(v)])
				}
			}
			storePixels(to, frame*pixels+first, values)
		})
	}
}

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
	means := make([]float64, boxes)
	for frame := range frames.N {
		for row := range rows {
			meansOf(&frames, frame, row*factor, min((row+1)*factor, frames.Y1-frames.Y0), factor, means)
			storePixels(to, (frame*height+frames.Y0/factor+row)*boxes, means)
		}
	}
}

// meanBoxes averages the rows of the band from top up to bottom.
func meanBoxes(f *operand.Frames, frame, top, bottom, factor int64, means []float64) {
	var values, variances [MaxShrink]float64
	for box := range means {
		var columns [MaxShrink]float64
		var sum, count float64
		x := int64(box) * factor
		row := values[:min(factor, f.Width-x)]
		for y := top; y < bottom; y++ {
			loadPixels(f, frame, y*f.Width+x, 0, row, variances[:])
			for i, v := range row {
				if !math.IsNaN(v) {
					columns[i], count = columns[i]+v, count+1
				}
			}
		}
		for _, column := range columns[:len(row)] {
			sum += column
		}
		if means[box] = sum / count; f.Whole() {
			means[box] = math.Floor(means[box])
		}
	}
}
