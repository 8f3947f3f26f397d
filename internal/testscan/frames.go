package testscan

import (
	"math"
	"slices"

	"jobrunner/internal/dtype"
	"jobrunner/internal/hdf5/h5write"
)

const framesPath = "/entry/data/data"

func (s Scan) addFrames(f *h5write.File, p part) error {
	elemSize := s.Type.Size()
	data := f.Chunked(framesPath, h5write.Chunking{
		Type: s.Type, RowShape: []int{s.Height, s.Width}, Chunk: []int{1, s.Height, s.Width}, Filters: s.Compression.filters(elemSize),
	})
	data.Attr("image_nr_low", uint64(p.first+1)).Attr("image_nr_high", uint64(p.first+p.frames))
	pixels := make([]float64, s.Height*s.Width)
	raw := make([]byte, len(pixels)*elemSize)
	for frame := p.first; frame < p.first+p.frames; frame++ {
		clear(pixels)
		s.Pixels(frame, pixels)
		if slices.Contains(s.Unwritten, frame) {
			data.SkipChunk()
			continue
		}
		store(raw, pixels, s.Type)
		chunk := s.Compression.compress(raw, elemSize)
		if s.Damage != nil {
			chunk = s.Damage(frame, chunk)
		}
		if err := data.WriteChunk(chunk); err != nil {
			return err
		}
	}
	return nil
}

func store(raw []byte, pixels []float64, t dtype.Type) {
	switch t {
	case dtype.Float32:
		dtype.Convert(dtype.View[float32](raw), dtype.Bytes(pixels), dtype.Float64)
	case dtype.Float64:
		copy(raw, dtype.Bytes(pixels))
	default:
		storeIntegers(raw, pixels, t)
	}
}

func storeIntegers(raw []byte, pixels []float64, t dtype.Type) {
	size := t.Size()
	lowest, highest := int64(0), uint64(math.MaxUint64)>>(64-8*size)
	if !t.IsUnsigned() {
		highest /= 2
		lowest = -int64(highest) - 1
	}
	for i, value := range pixels {
		bits := highest
		if value < 0 {
			bits = uint64(int64(max(value, float64(lowest))))
		} else if value < float64(highest) {
			bits = uint64(value)
		}
		for b := range size {
			raw[i*size+b] = byte(bits >> (8 * b))
		}
	}
}
