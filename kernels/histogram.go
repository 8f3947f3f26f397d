package kernels

import (
	"math"
	"sync/atomic"

	"jobrunner/internal/device"
	"jobrunner/internal/expr"
	"jobrunner/internal/operand"
	"jobrunner/internal/vector"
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
	if !q.Host() {
		name, blocks := "count_events", ceilDiv(events.N, blockEvents)
		if to.Bins <= sharedBins {
			name, blocks = "count_events_shared", max(min(blocks, countBlocks), events.N>>30)
		}
		if events.Length == 2 && to.Sums.Size == 0 && to.Bins <= columnBins {
			// With few bins a block's copy is cheap to add, so there can be enough blocks to even out the card's load.
			blocks = max(blocks, min(ceilDiv(events.N, 16*blockEvents), columnCopies/to.Bins, 16*countBlocks))
			launch(q, "count_column", blockPer(blocks, 1), struct {
				events operand.Events
				bins   int64
				counts device.Buffer
			}{events, to.Bins, to.Counts})
			return
		}
		launch(q, name, blockPer(blocks, 1), struct {
			events operand.Events
			to     operand.Histogram
		}{events, to})
		return
	}
	var m machine
	counts, sums, add := int64s(to.Counts), device.Elements[uint64](to.Sums), atomic.AddUint64
	own, ok := claimStripe(&to)
	if ok {
		defer own.state.Store(stripeIdle)
		sums, add = own.sums, addAlone
	}
	m.sweep(q, &events, func(_ int64, place []int32) {
		if ok {
			own.count(place, counts)
		} else {
			countShared(place, counts)
		}
		if sums != nil {
			addWeights(sums, place, m.stack[0][:], m.stack[1][:], add)
		}
	})
}

func countShared(place []int32, counts []int64) {
	for _, bin := range place {
		if bin >= 0 {
			atomic.AddInt64(&counts[bin], 1)
		}
	}
}

// stripe is a copy of a histogram that one thread has to itself.
type stripe struct {
	state  *atomic.Int64
	sums   []uint64
	counts []uint16 // the first are of the reasons to reject, so that counting needs no branch
}

const (
	stripeUnused = iota
	stripeBusy
	stripeIdle
)

func stripeOf(h *operand.Histogram, offset int64) stripe {
	s := h.Stripes.From(offset)
	return stripe{
		state:  &device.Elements[atomic.Int64](s)[0],
		sums:   device.Elements[uint64](s.Slice(device.Alignment, h.Sums.Size)),
		counts: device.Elements[uint16](s.Slice(device.Alignment+h.Sums.Size, 2*(expr.MaxReasons+h.Bins))),
	}
}

func claimStripe(h *operand.Histogram) (stripe, bool) {
	for offset := int64(0); offset < h.Stripes.Size; offset += h.StripeBytes() {
		if s := stripeOf(h, offset); s.state.Swap(stripeBusy) != stripeBusy {
			return s, true
		}
	}
	return stripe{}, false
}

// count keeps to 16 bits, so that more bins stay in the cache, and carries into the shared counts.
func (s *stripe) count(place []int32, shared []int64) {
	if vector.CountBins(s.counts, shared, place) {
		return
	}
	for _, bin := range place {
		i := expr.MaxReasons + int(bin)
		if s.counts[i]++; s.counts[i] == 0 && bin >= 0 {
			atomic.AddInt64(&shared[bin], 1<<16)
		}
	}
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
	counts, sums := int64s(h.Counts), device.Elements[uint64](h.Sums)
	for offset := int64(0); offset < h.Stripes.Size; offset += h.StripeBytes() {
		if s := stripeOf(&h, offset); s.state.Load() != stripeUnused {
			for bin, count := range s.counts[expr.MaxReasons:] {
				counts[bin] += int64(count)
			}
			mergeSums(sums, s.sums)
		}
	}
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
