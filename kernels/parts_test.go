package kernels

import (
	"math"
	"reflect"
	"runtime"
	"testing"

	"jobrunner/internal/device/cpu"
	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
	"jobrunner/internal/testenv"
)

func TestThreadsThatShareAnImageGiveTheTwinsBytes(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	all := operand.Range{Lo: -math.MaxFloat64, Hi: math.MaxFloat64, Blank: math.NaN()}
	for _, s := range []scene{
		{element: dtype.Uint8, n: 1, valid: all, height: 403, width: 2051},
		{element: dtype.Float64, n: 1, valid: all, height: 61, width: 2051, corrected: true, withVariance: true},
	} {
		run := func(t *trial) {
			f := s.frames(t)
			t.lookAt(f, 256, s.element)
			t.shrink(f, 7, s.element)
			t.image(dtype.Float32, f.Pixels(), func(to operand.Image) { Render(t.q, f, to) })
		}
		if !reflect.DeepEqual(testenv.Must(attempt(cpu.Open(), run, false))(t), testenv.Must(attempt(cpu.Open(), run, true))(t)) {
			t.Errorf("an image of %s differs", s.element)
		}
	}
}
