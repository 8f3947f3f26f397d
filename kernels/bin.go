package kernels

import (
	"iter"
	"math"

	"jobrunner/internal/binning"
	"jobrunner/internal/device"
	"jobrunner/internal/operand"
	"jobrunner/internal/vector"
)

const patchPixels = binning.PatchWidth * binning.PatchHeight

// cell is one bin of one frame, among n frames.
type cell struct{ bin, frame, n int64 }

func (c cell) at(term, terms int64) int64 { return (c.bin*terms+term)*c.n + c.frame }
func (c cell) sum(term int64) int64       { return c.at(term, operand.SumTerms) }
func (c cell) spread(term int64) int64    { return c.at(term, operand.SpreadTerms) }
func (c cell) window(term int64) int64    { return c.at(term, operand.WindowTerms) }

// cells yields every cell, in the order of memory.
func cells(bins, n int64) iter.Seq[cell] {
	return func(yield func(cell) bool) {
		for bin := range bins {
			for frame := range n {
				if !yield(cell{bin, frame, n}) {
					return
				}
			}
		}
	}
}

// BinSums adds up signal, variance, normalisation and weight over each bin's valid pixels, within its window if it has one.
//
// The order is fixed by the matrix alone: a run's pixels are added from zero, and then a bin's runs, patch by patch.
func BinSums(q device.Queue, b operand.Binning) {
	name := "bin_sums"
	if b.Windows.Size > 0 {
		name = "bin_window"
	}
	bin(q, name, &b, operand.SumTerms)
}

// BinSpread adds up, in the same order, the squared deviations from the centre of each bin's window.
func BinSpread(q device.Queue, b operand.Binning) { bin(q, "bin_spread", &b, operand.SpreadTerms) }

func bin(q device.Queue, name string, b *operand.Binning, terms int64) {
	f := &b.Frames
	if q.Host() {
		if f.Y0 == 0 {
			clear(float64s(b.Totals)[:b.Matrix.Bins*terms*f.N])
		}
		if !mayVectorize(q) || !vector.Bin(b, terms) {
			binTwin(b, terms)
		}
		return
	}
	rule, asWords := wordRuleOf(f)
	args := struct {
		b          operand.Binning
		rule       operand.WordRule
		wordOffset float64
		terms      int64
		plain      device.Buffer
	}{b: *b, rule: rule, wordOffset: float64(1<<52 - rule.Lo), terms: terms}
	patches := patchesAcross(f) * ceilDiv(f.Y1-f.Y0, binning.PatchHeight)
	switch runs := b.Matrix.EndRun - b.Matrix.FirstRun; {
	case asWords && name == "bin_sums" && float64(rule.Lo) >= b.Floor:
		args.plain = b.Partials.From(8 * terms * f.N * runs)
		launch(q, "bin_sums_plain", blockPer(patches, ceilDiv(f.N, operand.WordFrames)), args)
	case asWords:
		launch(q, name+"_words", blockPer(patches, ceilDiv(f.N, operand.WordFrames)), args)
	default:
		launch(q, name+"_pixels", blockPer(patches, ceilDiv(f.N, 8)), args)
	}
	launch(q, "bin_gather", threadPer(b.Matrix.Bins*terms*f.N, 1), args)
}

// wordRuleOf reports whether the frames are plain counts of up to 32 bits, for which kernels have a faster way.
// That way turns a blank into the largest rank, which must then lie beyond the span.
func wordRuleOf(f *operand.Frames) (rule operand.WordRule, ok bool) {
	if !isNarrow(f) || f.Mask.Size > 0 {
		return rule, false
	}
	rule = f.Valid.Words(f.Element())
	return rule, rule.Blank == operand.NoBlank || rule.Span < math.MaxUint32
}

func patchesAcross(f *operand.Frames) int64 { return ceilDiv(f.Width, binning.PatchWidth) }

// patch is the pixels of one patch of one frame.
type patch struct {
	values, variances [patchPixels]float64
	norms             []float32
}

func binTwin(b *operand.Binning, terms int64) {
	f, m := &b.Frames, &b.Matrix
	patchRuns, runEntries, totals := uint32s(m.PatchRuns), uint32s(m.RunEntries), float64s(b.Totals)
	var p patch
	for y := f.Y0; y < f.Y1; y += binning.PatchHeight {
		for x := int64(0); x < f.Width; x += binning.PatchWidth {
			index := y/binning.PatchHeight*patchesAcross(f) + x/binning.PatchWidth
			p.norms = float32s(m.Norm)[index*patchPixels:]
			for frame := range f.N {
				p.load(b, frame, y, x)
				for run := patchRuns[index]; run < patchRuns[index+1]; run++ {
					c := cell{int64(uint32s(m.RunBin)[run]), frame, f.N}
					sums := p.sumRun(uint32s(m.Entries)[runEntries[run]:runEntries[run+1]], float64s(b.Windows), c, terms)
					for term := range terms {
						totals[c.at(term, terms)] += sums[term]
					}
				}
			}
		}
	}
}

func (p *patch) load(b *operand.Binning, frame, y, x int64) {
	f := &b.Frames
	width := min(binning.PatchWidth, f.Width-x)
	for row := range min(binning.PatchHeight, f.Y1-y) {
		at := row * binning.PatchWidth
		loadPixels(f, frame, (y+row-f.Y0)*f.Width+x, b.Floor, p.values[at:at+width], p.variances[at:])
	}
}

func (p *patch) sumRun(entries []uint32, windows []float64, c cell, terms int64) (sums [operand.SumTerms]float64) {
	for _, entry := range entries {
		pixel, w := uint8(entry), float64(entry>>8)/binning.WeightOne
		value, norm := p.values[pixel], float64(p.norms[pixel])
		switch {
		case math.IsNaN(value):
		case windows != nil && !(value >= windows[c.window(operand.WindowLo)]*norm && value <= windows[c.window(operand.WindowHi)]*norm):
		case terms == operand.SpreadTerms:
			deviation, weight := w*math.FMA(-norm, windows[c.window(operand.WindowCentre)], value), w*norm
			sums[operand.SpreadSquares] = math.FMA(deviation, deviation, sums[operand.SpreadSquares])
			sums[operand.SpreadNorm] = math.FMA(weight, weight, sums[operand.SpreadNorm])
		default:
			sums[operand.SumSignal] = math.FMA(w, value, sums[operand.SumSignal])
			sums[operand.SumVariance] = math.FMA(w*w, p.variances[pixel], sums[operand.SumVariance])
			sums[operand.SumNorm] = math.FMA(w, norm, sums[operand.SumNorm])
			sums[operand.SumCount] += w
		}
	}
	return sums
}
