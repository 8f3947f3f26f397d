package kernels

import (
	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
)

type scaleArgs struct {
	from, to, factors         device.Buffer
	element, n, length, power int64
}

// Scale multiplies records of length floats, each by its float64 factor to the power 1, 2 or -1. It may work in place.
func Scale(q device.Queue, from, to device.Buffer, element dtype.Type, length int64, factors device.Buffer, power int64) {
	a := scaleArgs{from, to, factors, int64(element), factors.Size / 8, length, power}
	twin := scaleTwin[float64]
	if element == dtype.Float32 {
		twin = scaleTwin[float32]
	}
	perItem(q, "scale", a.n*length, a, func() { twin(&a) })
}

func scaleTwin[T float32 | float64](a *scaleArgs) {
	for record, factor := range float64s(a.factors) {
		start := int64(record) * a.length
		to := device.Elements[T](a.to)[start:]
		if a.power == 2 {
			factor = square(factor)
		}
		for i, value := range device.Elements[T](a.from)[start:][:a.length] {
			if a.power < 0 {
				to[i] = T(float64(value) / factor)
			} else {
				to[i] = T(float64(value) * factor)
			}
		}
	}
}
