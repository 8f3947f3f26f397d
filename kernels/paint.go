package kernels

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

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
		inRows(threadsFor(q, &frames), &frames, func(part *operand.Frames, before int64) {
			eachRun(part, frame, func(first int64, values []float64) { storePixels(to, frame*frames.Pixels()+before+first, values) })
		})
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
		inRows(threadsFor(q, &frames), &frames, func(part *operand.Frames, before int64) {
			if before += frame * pixels; direct && mayVectorize(q) {
				narrowLoopsOf(part).equalize(part, frame, &scale, table, to.Pixels.Bytes()[before*int64(element.Size()):])
				return
			}
			eachRun(part, frame, func(first int64, values []float64) {
				for i, v := range values {
					if !math.IsNaN(v) {
						values[i] = float64(table[scale.level(v)])
					}
				}
				storePixels(to, before+first, values)
			})
		})
	}
}
