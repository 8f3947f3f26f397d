package kernels

import (
	"math"

	"jobrunner/internal/operand"
)

// wordRule is a validity rule in 32-bit arithmetic, with wrap-around: a pixel less lo must be at most span, and not blank.
// Without a blank value, blank is the largest word, which a span below it excludes anyway.
type wordRule struct{ lo, span, blank int64 }

// wordRuleOf reports whether the frames are plain counts of up to 32 bits, for which kernels have a faster way.
func wordRuleOf(f *operand.Frames) (rule wordRule, ok bool) {
	t := f.Element()
	if !f.Whole() || t.Size() > 4 || f.Mask.Size > 0 {
		return rule, false
	}
	least, greatest := t.Limits()
	lo, hi := math.Ceil(max(f.Valid.Lo, least)), math.Floor(min(f.Valid.Hi, greatest))
	if lo > hi {
		return rule, false
	}
	rule = wordRule{lo: int64(lo), span: int64(hi - lo), blank: math.MaxUint32}
	if blank := f.Valid.Blank; blank >= lo && blank <= hi && blank == math.Floor(blank) {
		rule.blank = int64(blank - lo)
		return rule, rule.span < math.MaxUint32
	}
	return rule, true
}
