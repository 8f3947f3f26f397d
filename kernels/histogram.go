package kernels

import (
	"math"
	"sync/atomic"

	"jobrunner/internal/device"
	"jobrunner/internal/expr"
	"jobrunner/internal/operand"
)

const (
	sharedBins   = 48 << 10 / 4
	columnBins   = 8192
	columnCopies = 1 << 21 // bins, over all blocks
	// countBlocks fills any card twice over. More would only add more copies of the bins to the counts.
	countBlocks = 512
)

// CountEvents adds the events that their code does not reject to the bins that it finds. If there are sums, the code
// leaves a weight and its variance, each 0 or within the limits of a sum. Calls on other queues may run at once.
func CountEvents(q device.Queue, events operand.Events, to operand.Histogram) {
	CountAndTally(q, events, to, device.Buffer{})
}

// CountAndTally is CountEvents and, unless tallies is empty, TallyVerdicts in one sweep. The verdicts are then only room
// to work in, which saves writing them where nothing else needs them.
func CountAndTally(q device.Queue, events operand.Events, to operand.Histogram, tallies device.Buffer) {
	if !q.Host() {
		launchCount(q, events, to, tallies)
		return
	}
	if tallies.Size > 0 {
		events.Verdicts = device.Buffer{}
	}
	m := machines.Get().(*machine)
	defer machines.Put(m)
	var rejected rejections
	counts, sums, add := int64s(to.Counts), device.Elements[uint64](to.Sums), atomic.AddUint64
	own, ok := claimStripe(&to)
	if ok {
		defer own.state.Store(stripeIdle)
		sums, add = own.sums, addAlone
	}
	m.sweep(q, &events, func(_ int64, place []int32) {
		if ok {
			own.count(place, counts, &rejected)
		} else {
			countShared(place, counts, &rejected)
		}
		if sums != nil {
			addWeights(sums, place, m.stack[0][:], m.stack[1][:], add)
		}
	})
	if ok {
		own.takeRejected(&rejected)
	}
	for reason := 1; reason <= expr.MaxReasons && tallies.Size > 0; reason++ {
		int64s(tallies)[reason] += rejected[reason]
	}
}

func launchCount(q device.Queue, events operand.Events, to operand.Histogram, tallies device.Buffer) {
	name, blocks := "count_events", ceilDiv(events.N, blockEvents)
	if to.Bins <= sharedBins {
		name, blocks = "count_events_shared", max(min(blocks, countBlocks), events.N>>30)
	}
	if events.Length == 2 && to.Sums.Size == 0 && to.Bins <= columnBins {
		if tallies.Size > 0 {
			events.Verdicts = device.Buffer{}
		}
		// With few bins a block's copy is cheap to add, so there can be enough blocks to even out the card's load.
		blocks = max(blocks, min(ceilDiv(events.N, 16*blockEvents), columnCopies/to.Bins, 16*countBlocks))
		launch(q, "count_column", blockPer(blocks, 1), struct {
			events          operand.Events
			bins            int64
			counts, tallies device.Buffer
		}{events, to.Bins, to.Counts, tallies})
		return
	}
	launch(q, name, blockPer(blocks, 1), struct {
		events operand.Events
		to     operand.Histogram
	}{events, to})
	if tallies.Size > 0 {
		TallyVerdicts(q, events.Verdicts, device.Buffer{}, events.N, tallies)
	}
}

// rejections counts events by the number of a reason.
type rejections = [expr.MaxReasons + 1]int64

func countShared(place []int32, counts []int64, rejected *rejections) {
	for _, bin := range place {
		if bin >= 0 {
			atomic.AddInt64(&counts[bin], 1)
		} else {
			rejected[-bin]++
		}
	}
}

// RebinLevels adds pooled levels, one for each integer, to the bins between some edges. Calls on other queues may
// run at once. Of all the pixels, those in no bin are added to outside, an int64 for each of expr.Missing, Below and Above.
func RebinLevels(q device.Queue, levels operand.Levels, pixels int64, edges device.Buffer, to operand.Histogram, outside device.Buffer) {
	perItem(q, "rebin_levels", levels.Bins, struct {
		levels          device.Buffer
		n               int64
		least           float64
		pixels          int64
		edges           device.Buffer
		bins            int64
		counts, outside device.Buffer
	}{levels.Counts, levels.Bins, levels.Lo, pixels, edges, to.Bins, to.Counts, outside}, func() {
		missed := int64s(outside)
		missed[expr.Missing] += pixels
		for level, count := range int64s(levels.Counts)[:levels.Bins] {
			if count == 0 {
				continue
			}
			missed[expr.Missing] -= count
			switch rank := int64(expr.RankOf(float64s(edges)[:to.Bins+1], levels.Lo+float64(level))); {
			case rank == 0:
				missed[expr.Below] += count
			case rank > to.Bins:
				missed[expr.Above] += count
			default:
				atomic.AddInt64(&int64s(to.Counts)[rank-1], count)
			}
		}
	})
}

// FinishHistogram completes the counts once all events are in. If there are sums, it rounds each to a float64.
func FinishHistogram(q device.Queue, h operand.Histogram, weights, variances device.Buffer) {
	if !q.Host() {
		if h.Sums.Size > 0 {
			launch(q, "round_sums", threadPer(h.Bins, 1), struct {
				from               operand.Histogram
				weights, variances device.Buffer
			}{h, weights, variances})
		}
		return
	}
	mergeStripes(&h)
	sums := device.Elements[uint64](h.Sums)
	for bin := range int64(len(sums) / operand.SumLimbs) {
		weight, variance := sumsOf(sums, bin)
		float64s(weights)[bin], float64s(variances)[bin] = rounded(weight), rounded(variance)
	}
}

// Quantile gives, for each row of counts with the total N, the lower edge of the first bin at which their running sum
// reaches max(1, ⌊fraction·N⌋). It is NaN for an empty row.
func Quantile(q device.Queue, counts device.Buffer, rows, bins int64, edges device.Buffer, fraction float64, values device.Buffer) {
	if !q.Host() {
		launch(q, "quantile", threadPer(rows, 1), struct {
			counts     device.Buffer
			rows, bins int64
			edges      device.Buffer
			fraction   float64
			values     device.Buffer
		}{counts, rows, bins, edges, fraction, values})
		return
	}
	for row := range rows {
		float64s(values)[row] = quantileOf(int64s(counts)[row*bins:][:bins], float64s(edges), fraction)
	}
}

func quantileOf(counts []int64, edges []float64, fraction float64) float64 {
	var total int64
	for _, count := range counts {
		total += count
	}
	wanted := max(1, int64(fraction*float64(total)))
	for bin, count := range counts {
		if wanted -= count; wanted <= 0 {
			return edges[bin]
		}
	}
	return math.NaN()
}
