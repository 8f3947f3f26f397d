//go:build !purego

package kernels

import (
	"golang.org/x/sys/cpu"

	"jobrunner/internal/dtype"
	"jobrunner/internal/expr"
)

var eventsHaveAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// vectorized runs the instruction with AVX2 if it can. The short vector at a block's end is left to plain Go.
func (v *vectorStep) vectorized() bool {
	switch stored := dtype.Type(v.Mode); {
	case !eventsHaveAVX2 || len(v.place) != vectorEvents:
		return false
	case v.Op == expr.Load && (stored == dtype.Uint32 || stored == dtype.Int32 || stored == dtype.Float32):
		widenAVX2(&v.out[0], &v.stored[:4*vectorEvents][0], stored)
	case v.Op == expr.Floor:
		floorAVX2(&v.out[0])
	case v.Op >= expr.Add && v.Op <= expr.Mod && v.y == nil:
		operand := [4]float64{v.Value, v.Value, v.Value, v.Value}
		combineAVX2(&v.out[0], &v.x[0], &operand[0], 0, v.Op)
	case v.Op >= expr.Add && v.Op <= expr.Mod:
		combineAVX2(&v.out[0], &v.x[0], &v.y[0], 32, v.Op)
	case v.Op == expr.Require:
		requireAVX2(&v.place[0], &v.x[0], -v.Mode)
	case v.Op == expr.Bin && v.Value != 0:
		reason := float64(-v.Mode)
		locateAVX2(&v.place[0], &v.x[0], &linearAxis{
			lo: v.tables[0], hi: v.tables[v.Count-1], width: v.Value, perWidth: 1 / v.Value, one: 1, last: float64(v.Count - 2),
			missing: reason - expr.Missing, below: reason - expr.Below, above: reason - expr.Above, bins: v.Count - 1,
		})
	default:
		return false
	}
	return true
}

// packVerdicts gives the number of verdicts that it has stored.
func packVerdicts(verdicts []byte, place []int32) (done int) {
	if !eventsHaveAVX2 || len(place) != vectorEvents {
		return 0
	}
	verdictsAVX2(&verdicts[0], &place[0])
	return vectorEvents
}

type linearAxis struct {
	lo, hi, width, perWidth, one, last float64
	missing, below, above              float64
	bins                               int32
}

//go:noescape
func widenAVX2(out *float64, stored *byte, kind dtype.Type)

//go:noescape
func floorAVX2(values *float64)

//go:noescape
func combineAVX2(out, x, y *float64, yStep int, op expr.Op)

//go:noescape
func requireAVX2(place *int32, x *float64, rejected int32)

//go:noescape
func locateAVX2(place *int32, x *float64, axis *linearAxis)

//go:noescape
func verdictsAVX2(verdicts *byte, place *int32)
