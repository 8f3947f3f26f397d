//go:build !purego

package vector

import (
	"golang.org/x/sys/cpu"

	"jobrunner/internal/dtype"
	"jobrunner/internal/expr"
)

// whole reports whether the code here can take the events. The short vector at a block's end is left to the twin.
func whole(place []int32) bool { return cpu.X86.HasAVX2 && cpu.X86.HasFMA && len(place) == Events }

// Run reports whether it has run the instruction.
func (v *Step) Run() bool {
	switch stored := dtype.Type(v.Mode); {
	case !whole(v.Place):
		return false
	case v.Op == expr.Load && (stored == dtype.Uint32 || stored == dtype.Int32 || stored == dtype.Float32):
		widenAVX2(&v.Out[0], &v.Stored[:4*Events][0], stored)
	case v.Op == expr.Floor:
		floorAVX2(&v.Out[0])
	case v.Op >= expr.Add && v.Op <= expr.Mod && v.Y == nil:
		operand := [4]float64{v.Value, v.Value, v.Value, v.Value}
		combineAVX2(&v.Out[0], &v.X[0], &operand[0], 0, v.Op)
	case v.Op >= expr.Add && v.Op <= expr.Mod:
		combineAVX2(&v.Out[0], &v.X[0], &v.Y[0], 32, v.Op)
	case v.Op == expr.Require:
		requireAVX2(&v.Place[0], &v.X[0], -v.Mode)
	case v.Op == expr.Bin:
		return v.locate()
	default:
		return false
	}
	return true
}

// Verdicts stores the reason of each event that has one, and 0 for the others.
func Verdicts(verdicts []byte, place []int32) bool {
	if whole(place) {
		verdictsAVX2(&verdicts[:Events][0], &place[0])
	}
	return whole(place)
}

// CountBins adds 1 to the count of each event's place. Those of the bins follow those of the reasons.
// When the count of a bin wraps around, it adds 2¹⁶ to the shared one, atomically; for a reason, to rejected.
func CountBins(counts []uint16, shared []int64, rejected *[expr.MaxReasons + 1]int64, place []int32) bool {
	if whole(place) {
		countBins(&counts[expr.MaxReasons], &shared[0], &rejected[0], &place[0])
	}
	return whole(place)
}

// CountFewBins is CountBins for counts that cannot overflow.
func CountFewBins(counts []uint32, place []int32) bool {
	if whole(place) {
		countFewBins(&counts[expr.MaxReasons], &place[0])
	}
	return whole(place)
}

type axis struct {
	lo, hi, one           float64
	missing, below, above float64
	bins                  int32
	width, last           float64 // of linear bins
	regular               bool    // hi is where the next edge would be
	offset                float64 // of a guide
	shift                 uint
}

func (v *Step) locate() bool {
	reason := float64(-v.Mode)
	along := axis{
		lo: v.Tables[0], hi: v.Tables[v.Count-1], one: 1, bins: v.Count - 1, width: v.Value, last: float64(v.Count - 2),
		missing: reason - expr.Missing, below: reason - expr.Below, above: reason - expr.Above,
	}
	if along.width != 0 {
		along.regular = float64(float64(along.bins)*along.width)+along.lo == along.hi
		locateLinearAVX2(&v.Place[0], &v.X[0], &along)
		return true
	}
	guide := expr.GuideOf(v.Tables, int(v.Count))
	if along.offset, along.shift = guide.Offset, guide.Shift; guide.Fine {
		locateGuidedAVX2(&v.Place[0], &v.X[0], &along, &v.Tables[0], &guide.Cells[0])
	}
	return guide.Fine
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
func locateLinearAVX2(place *int32, x *float64, along *axis)

//go:noescape
func locateGuidedAVX2(place *int32, x *float64, along *axis, edges, cells *float64)

//go:noescape
func verdictsAVX2(verdicts *byte, place *int32)

//go:noescape
func countFewBins(counts *uint32, place *int32)

//go:noescape
func countBins(counts *uint16, shared, rejected *int64, place *int32)
