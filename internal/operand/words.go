package operand

import (
	"math"

	"jobrunner/internal/dtype"
)

// WordRule is a Range of integers in 32-bit arithmetic, with wrap-around. A pixel's rank is the pixel less Lo.
// It is in the range if its rank is at most Span, and is not Blank, which is NoBlank if there is none.
type WordRule struct{ Lo, Span, Blank int64 }

// NoBlank is the largest rank when cut to a word, so that any span but the widest excludes it anyway.
const NoBlank = -1

// Words gives the rule for integers of a type of up to 32 bits.
func (r Range) Words(t dtype.Type) WordRule {
	least, greatest := t.Limits()
	lo, hi := math.Ceil(max(r.Lo, least)), math.Floor(min(r.Hi, greatest))
	switch r.Blank {
	case lo:
		lo++
	case hi:
		hi--
	}
	if !(lo <= hi) {
		return WordRule{} // one value, which is blank
	}
	rule := WordRule{int64(lo), int64(hi - lo), NoBlank}
	if r.Blank > lo && r.Blank < hi && r.Blank == math.Floor(r.Blank) {
		rule.Blank = int64(r.Blank - lo)
	}
	return rule
}
