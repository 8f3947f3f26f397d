package kernels

import (
	"math"
	"reflect"
	"testing"

	"jobrunner/internal/device/cpu"
	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
	"jobrunner/internal/testenv"
)

// The CPU sums a few frames in another way than many, but only in patches that are all valid, of which the common scenes have few.
func TestFewFramesAreBinnedAsByTheTwin(t *testing.T) {
	counts := operand.Range{Hi: math.MaxUint32 - 1, Blank: math.NaN()}
	all := operand.Range{Lo: math.Inf(-1), Hi: math.Inf(1), Blank: math.NaN()}
	scenes := []scene{{element: dtype.Float64, valid: all, tame: true, withVariance: true}, {element: dtype.Int32, valid: all}}
	for element := dtype.Uint8; element <= dtype.Float64; element++ {
		scenes = append(scenes, scene{element: element, valid: counts, tame: true})
	}
	for _, s := range scenes {
		for _, s.n = range []int64{1, 2, 3, 9} {
			for _, dark := range []bool{false, true} {
				s.height, s.width = 43, 71
				run := func(t *trial) {
					b, _ := s.randomBinning(t)
					if dark {
						b.Frames.Dark = input(t, randomValues(s.height*s.width, t.Float32))
					}
					BinSums(t.q, b)
					expect[float64](t, b.Totals)
				}
				if !reflect.DeepEqual(testenv.Must(attempt(cpu.Open(), run, false))(t), testenv.Must(attempt(cpu.Open(), run, true))(t)) {
					t.Errorf("%+v differs (with a dark: %v)", s, dark)
				}
			}
		}
	}
}
