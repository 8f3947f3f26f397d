//go:build !purego

package vector

import (
	"slices"

	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

const censusStep, tallyStep = 32, 8 // pixels

// censusLanes counts, in 32-bit lanes, the pixels that are not valid and those of them that are saturated.
type censusLanes struct{ unusable, saturated [8]uint32 }

// Census adds to counts as kernels.Census does, for the first done pixels of each frame's band.
func Census(f *operand.Frames, saturated operand.Range, counts []int64) (done int64) {
	element := f.Element()
	if done = f.Pixels() &^ (censusStep - 1); done == 0 || !canRead(element) {
		return 0
	}
	validWords, saturatedWords := wordRuleOf(f.Valid, element), wordRuleOf(saturated, element)
	for frame := f.N - 1; frame >= 0; frame-- { // the frames decoded last are the likeliest to be in the cache
		var lanes censusLanes
		pixels := f.Data.Bytes()[frame*f.Stride:][:done*int64(element.Size())]
		if element.IsFloat() {
			censusReals(pixels, element, &f.Valid, &saturated, &lanes)
		} else {
			censusWords(pixels, element, &validWords, &saturatedWords, &lanes, validWords.sure())
		}
		for i, n := range lanes.saturated {
			counts[0] += int64(lanes.unusable[i] - n)
			counts[1] += int64(n)
		}
	}
	return done
}

// tallyLanes tallies ranks. Its sums take two ranks as one 64-bit number, and the upper of them alone.
type tallyLanes struct {
	count, least, greatest [8]uint32
	pairs, uppers          [4]uint64
}

// TallyWhole tallies the valid integers among done pixels of a frame's band, from first on and before end.
func TallyWhole(f *operand.Frames, frame, first, end int64) (t Tally, done int64) {
	element, size := f.Element(), int64(f.Element().Size())
	if done = (end - first) &^ (tallyStep - 1); done == 0 || !canRead(element) {
		return t, 0
	}
	mask, maskStep := make([]byte, tallyStep), 0
	if f.Mask.Size > 0 {
		mask, maskStep = f.Mask.Bytes()[f.Y0*f.Width+first:][:done], tallyStep
	}
	var lanes tallyLanes
	rule := wordRuleOf(f.Valid, element)
	tallyWords(f.Data.Bytes()[frame*f.Stride+first*size:][:done*size], element, &rule, &mask[0], maskStep, &lanes)
	for _, n := range lanes.count {
		t.Count += int64(n)
	}
	t.Sum = t.Count * rule.Lo
	for i, upper := range lanes.uppers {
		t.Sum += int64(lanes.pairs[i] - upper<<32 + upper)
	}
	t.Min, t.Max = rule.Lo+int64(slices.Min(lanes.least[:])), rule.Lo+int64(slices.Max(lanes.greatest[:]))
	return t, done
}

// Skip gives a number of stored integers of a frame's band, from first on and before end, of which none is in the range.
// It stops at the first SkipStep pixels among which one may be, and done is false if it cannot look at all.
func Skip(f *operand.Frames, frame, first, end int64, wanted operand.Range) (pixels int64, done bool) {
	element, size, steps := f.Element(), int64(f.Element().Size()), (end-first)&^(SkipStep-1)
	if steps == 0 || element.IsFloat() || !canRead(element) {
		return 0, false
	}
	rule := wordRuleOf(wanted, element)
	return skipWords(f.Data.Bytes()[frame*f.Stride+first*size:][:steps*size], element, &rule) / size, true
}

//go:noescape
func skipWords(pixels []byte, element dtype.Type, wanted *wordRule) (bytes int64)

//go:noescape
func censusWords(pixels []byte, element dtype.Type, valid, saturated *wordRule, lanes *censusLanes, sure uint32)

//go:noescape
func censusReals(pixels []byte, element dtype.Type, valid, saturated *operand.Range, lanes *censusLanes)

//go:noescape
func tallyWords(pixels []byte, element dtype.Type, valid *wordRule, mask *byte, maskStep int, lanes *tallyLanes)
