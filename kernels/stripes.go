package kernels

import (
	"math"
	"sync/atomic"

	"jobrunner/internal/device"
	"jobrunner/internal/expr"
	"jobrunner/internal/operand"
	"jobrunner/internal/parallel"
	"jobrunner/internal/vector"
)

// stripe is a copy of a histogram that one thread has to itself. It has wide counts or short ones.
// The first are of the reasons to reject, so that counting needs no branch.
type stripe struct {
	*stripeHead
	sums  []uint64
	wide  []uint32 // for few bins: they are emptied before any can overflow
	short []uint16 // for many, so that more stay in the cache: each carries into the shared count
}

type stripeHead struct {
	state atomic.Int64
	held  int64 // events, since the wide counts were emptied
}

const (
	stripeUnused = iota
	stripeBusy
	stripeIdle
)

func stripeOf(h *operand.Histogram, offset int64) stripe {
	memory := h.Stripes.From(offset)
	s := stripe{stripeHead: &device.Elements[stripeHead](memory)[0], sums: device.Elements[uint64](memory.Slice(device.Alignment, h.Sums.Size))}
	counts := memory.Slice(device.Alignment+h.Sums.Size, h.CountBytes()*(expr.MaxReasons+h.Bins))
	if h.CountBytes() == 4 {
		s.wide = uint32s(counts)
	} else {
		s.short = device.Elements[uint16](counts)
	}
	return s
}

func claimStripe(h *operand.Histogram) (stripe, bool) {
	for offset := int64(0); offset < h.Stripes.Size; offset += h.StripeBytes() {
		if s := stripeOf(h, offset); s.state.Swap(stripeBusy) != stripeBusy {
			return s, true
		}
	}
	return stripe{}, false
}

func (s *stripe) count(place []int32, shared []int64, rejected *rejections) {
	if s.wide == nil {
		s.countShort(place, shared, rejected)
		return
	}
	if s.held += int64(len(place)); s.held > math.MaxUint32 {
		s.takeRejected(rejected)
		for bin, count := range s.wide[expr.MaxReasons:] {
			atomic.AddInt64(&shared[bin], int64(count))
		}
		clear(s.wide)
		s.held = int64(len(place))
	}
	if !vector.CountFewBins(s.wide, place) {
		for _, bin := range place {
			s.wide[expr.MaxReasons+bin]++
		}
	}
}

func (s *stripe) countShort(place []int32, shared []int64, rejected *rejections) {
	if vector.CountBins(s.short, shared, rejected, place) {
		return
	}
	for _, bin := range place {
		i := expr.MaxReasons + int(bin)
		if s.short[i]++; s.short[i] == 0 && bin >= 0 {
			atomic.AddInt64(&shared[bin], 1<<16)
		} else if s.short[i] == 0 {
			rejected[-bin] += 1 << 16
		}
	}
}

// takeRejected moves the counts of the reasons out of the stripe.
func (s *stripe) takeRejected(rejected *rejections) {
	if s.wide != nil {
		moveReasons(rejected, s.wide)
	} else {
		moveReasons(rejected, s.short)
	}
}

func moveReasons[T uint16 | uint32](rejected *rejections, counts []T) {
	for i, count := range counts[:expr.MaxReasons] {
		rejected[expr.MaxReasons-i] += int64(count)
	}
	clear(counts[:expr.MaxReasons])
}

// mergeRun is how many bins take the counts of all stripes while they are in the cache.
const mergeRun = 8192

// mergeStripes adds what the stripes hold to the histogram. All other threads are done, so it uses them.
func mergeStripes(h *operand.Histogram) {
	var used []stripe
	for offset := int64(0); offset < h.Stripes.Size; offset += h.StripeBytes() {
		if s := stripeOf(h, offset); s.state.Load() != stripeUnused {
			used = append(used, s)
			mergeSums(device.Elements[uint64](h.Sums), s.sums)
		}
	}
	parallel.Each(ceilDiv(h.Bins, mergeRun), func(run int64) {
		first := run * mergeRun
		for _, s := range used {
			s.addTo(int64s(h.Counts)[first:min(first+mergeRun, h.Bins)], first)
		}
	})
}

func (s *stripe) addTo(counts []int64, first int64) {
	if s.wide != nil {
		addStripeCounts(counts, s.wide[expr.MaxReasons+first:])
	} else {
		addStripeCounts(counts, s.short[expr.MaxReasons+first:])
	}
}

func addStripeCounts[T uint16 | uint32](counts []int64, more []T) {
	for bin, count := range more[:len(counts)] {
		counts[bin] += int64(count)
	}
}
