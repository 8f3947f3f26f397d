package bench

import (
	"fmt"
	"math"
	"math/rand/v2"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

// period is the length of the random pattern that fills a column. It is prime, so no two blocks see the same values.
const period = 1<<20 - 3

// column is resident values, far more than a cache holds. Each worker has a copy of its own.
type column struct {
	element dtype.Type
	copies  []device.Buffer
	n, side int64   // as pixels they are square frames with this side
	pattern []int64 // value i is pattern[i mod its length] times a unit
}

// newColumn fills a column with the multiples of unit from lo up to hi times it.
func newColumn[T dtype.Number](r *rig, element dtype.Type, lo, hi int64, unit T) *column {
	c := &column{element: element, side: max(1, 2048/r.shrink)}
	c.n = r.pick(128, 2) * c.side * c.side
	c.pattern = draw(min(c.n, period), func(random *rand.Rand) int64 { return lo + random.Int64N(hi-lo) })
	values := make([]T, len(c.pattern))
	for i, k := range c.pattern {
		values[i] = T(k) * unit
	}
	for range r.workers {
		c.copies = append(c.copies, repeat(r, values, c.n))
	}
	return c
}

func (c *column) work() Work { return Work{c.n, "values", c.n * int64(c.element.Size())} }

func (c *column) String() string {
	return fmt.Sprintf("resident values drawn evenly, the pixels in frames of %d × %[1]d", c.side)
}

func (c *column) frameCount() int64 { return c.n / c.side / c.side }

func (c *column) frames(worker int) operand.Frames {
	return operand.Frames{
		Data: c.copies[worker], Stride: c.side * c.side * int64(c.element.Size()), Type: int64(c.element), N: c.frameCount(),
		Width: c.side, Y1: c.side, Valid: operand.Range{Lo: -math.MaxFloat64, Hi: math.MaxFloat64, Blank: math.NaN()},
	}
}

// sums adds up the multiples in runs of this length, which go to so many sums in turn.
func (c *column) sums(length, count int64) []int64 {
	size := int64(len(c.pattern))
	running, sums := make([]int64, size+1), make([]int64, count)
	for i, k := range c.pattern {
		running[i+1] = running[i] + k
	}
	before := func(i int64) int64 { return i/size*running[size] + running[i%size] }
	for first := int64(0); first < c.n; first += length {
		sums[first/length%count] += before(min(first+length, c.n)) - before(first)
	}
	return sums
}

// counts is the histogram of the multiples from 0 up to top, in equal bins.
func (c *column) counts(bins, top int64) []int64 {
	counts, size := make([]int64, bins), int64(len(c.pattern))
	for i, k := range c.pattern {
		counts[k*bins/top] += (c.n - int64(i) + size - 1) / size
	}
	return counts
}
