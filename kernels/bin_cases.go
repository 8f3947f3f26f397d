package kernels

import (
	"math"
	"slices"

	"jobrunner/internal/binning"
	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

const trialBins = 45

// randomBinning has patches with no runs and with more than a block takes at once, and bins with no pixels.
// It returns the sweep of whole frames, and the number of runs in the first row of patches.
func (s scene) randomBinning(t *trial) (b operand.Binning, topRuns int64) {
	b.Frames = s.frames(t)
	b.Frames.Mask, b.Frames.Flat = device.Buffer{}, device.Buffer{}
	across := patchesAcross(&b.Frames)
	patches := across * ceilDiv(s.height, binning.PatchHeight)
	patchRuns, runEntries, byBin := []uint32{0}, []uint32{0}, make([][]uint32, trialBins)
	var runBin, entries []uint32
	for p := range patches {
		for bin := range uint32(trialBins - 2) {
			if p == 1 || p != 4 && t.IntN(4) > 0 {
				continue
			}
			for pixel := range int64(patchPixels) {
				inside := p%across*binning.PatchWidth+pixel%binning.PatchWidth < s.width && p/across*binning.PatchHeight+pixel/binning.PatchWidth < s.height
				if inside && t.Uint32N(1+bin) == 0 {
					entries = append(entries, min(1+t.Uint32N(2*binning.WeightOne), binning.WeightOne)<<8|uint32(pixel))
				}
			}
			if uint32(len(entries)) > runEntries[len(runBin)] {
				byBin[bin] = append(byBin[bin], uint32(len(runBin)))
				runBin, runEntries = append(runBin, bin), append(runEntries, uint32(len(entries)))
			}
		}
		patchRuns = append(patchRuns, uint32(len(runBin)))
	}
	binRuns := []uint32{0}
	for bin, runs := range byBin {
		binRuns = append(binRuns, binRuns[bin]+uint32(len(runs)))
	}
	m := binning.Matrix{PatchRuns: patchRuns, RunEntries: runEntries, Entries: entries}
	m.Norm = randomValues(patches*patchPixels, func() float32 { return 0.2 + t.Float32() })
	m.TotalRuns(1)
	b.Matrix = operand.Matrix{
		PatchRuns: input(t, patchRuns), RunBin: input(t, runBin), RunEntries: input(t, runEntries), Entries: input(t, entries),
		Norm: input(t, m.Norm), RunTotals: input(t, m.RunTotals),
		BinRuns: input(t, binRuns), RunsByBin: input(t, slices.Concat(byBin...)), Bins: trialBins, EndRun: int64(len(runBin)),
	}
	b.Floor, b.Totals = float64(s.n%2), t.cells(s, operand.SumTerms)
	b.Partials = t.alloc(operand.PartialBytes(b.Matrix.EndRun, s.n))
	return b, int64(patchRuns[across])
}

func (t *trial) cells(s scene, terms int64) device.Buffer {
	return t.alloc(8 * terms * s.n * trialBins)
}

func (t *trial) finish(s scene, from operand.Finishing) {
	list := func(size int64) device.Buffer { return t.alloc(size * s.n * trialBins) }
	c := operand.Curves{Intensity: list(4), Sigma: list(4), N: s.n, Bins: trialBins}
	if s.n > 2 {
		c.Signal, c.Variance, c.Norm, c.Count = list(8), list(8), list(8), list(8)
	}
	if s.n%3 > 0 {
		c.Own = list(4)
	}
	if s.n%3 > 1 {
		from.Common, c.Common = input(t, randomValues(operand.SumTerms*s.n*trialBins, t.ExpFloat64)), list(4)
	}
	Finish(t.q, from, c)
	expect[float32](t, c.Intensity, c.Sigma, c.Own, c.Common)
	expect[float64](t, c.Signal, c.Variance, c.Norm, c.Count)
}

func binCase(t *trial, s scene) {
	whole, topRuns := s.randomBinning(t)
	inBands(whole.Frames, func(f operand.Frames) {
		band := whole
		if band.Frames = f; f.Y0 == 0 {
			band.Matrix.EndRun = topRuns
		} else {
			band.Matrix.FirstRun = topRuns
		}
		BinSums(t.q, band)
	})
	expect[float64](t, whole.Totals)
	t.finish(s, operand.Finishing{Sums: whole.Totals, Floor: 1e4, Factor: 1, Quanta: input(t, randomValues(s.n, t.Float64))})
}

func init() {
	eachScene("bin", binCase)
	for element, n := range map[dtype.Type]int64{dtype.Uint8: 7, dtype.Int16: 9, dtype.Uint16: 6, dtype.Uint32: 16, dtype.Int32: 70, dtype.Float32: 11} {
		s := scene{element: element, n: n, valid: operand.Range{Hi: math.MaxUint32 - 1, Blank: math.NaN()}, tame: true, height: 19, width: 71}
		cases["bin/tame "+element.String()] = func(t *trial) { binCase(t, s) }
	}
	eachScene("clip", func(t *trial, s scene) {
		b, _ := s.randomBinning(t)
		BinSums(t.q, b)
		b.Windows = t.cells(s, operand.WindowTerms)
		spread := b
		spread.Totals = t.cells(s, operand.SpreadTerms)
		OpenWindows(t.q, b)
		for _, counted := range []bool{false, true} {
			CentreWindows(t.q, b)
			BinSpread(t.q, spread)
			ClipWindows(t.q, b, spread.Totals, input(t, randomValues(40, func() float64 { return 1 + 3*t.Float64() })), counted)
			BinSums(t.q, b)
			expect[float64](t, spread.Totals, b.Windows, b.Totals)
		}
		t.finish(s, operand.Finishing{Sums: b.Totals, Spread: spread.Totals, Factor: 1})
	})
	cases["percentile"] = func(t *trial) {
		s := scene{element: dtype.Int32, n: 3, valid: operand.Range{Lo: -2, Hi: 1000, Blank: math.NaN()}, height: 16, width: 70}
		b, _ := s.randomBinning(t)
		BinSums(t.q, b)
		b.Windows = t.cells(s, operand.WindowTerms)
		Percentile(t.q, b, t.cells(s, operand.SumTerms), 0.4)
		t.finish(s, operand.Finishing{Sums: b.Totals, Windows: b.Windows, Factor: 1.5})
	}
}
