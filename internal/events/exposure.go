package events

import (
	"math"
	"slices"

	"jobrunner/internal/expr"
)

// Axis is a field with its bins.
type Axis struct {
	Field
	*expr.Axis
}

// Exposure is what the cuts leave of a run in each cell, that is in each combination of bins on the axes of time.
// The last of those runs fastest. Without any, there is one cell.
type Exposure struct {
	Timed   []bool    // by axis: the time of an event decides its value
	Seconds []float64 // NaN if it is not known
	Pulses  []float64 // nil unless the source is pulsed
	// Mixed names the filtered fields that depend on the time and on more, so that what they leave of it is not known.
	Mixed []string

	cells []int // by pulse; -1 if it is cut or in no bin
}

// Sum adds up a value of each pulse, such as its charge, by cell.
func (e *Exposure) Sum(perPulse func(pulse int) float64) []float64 {
	sums := make([]float64, len(e.Seconds))
	for pulse, cell := range e.cells {
		if cell >= 0 {
			sums[cell] += perPulse(pulse)
		}
	}
	return sums
}

// Timed reports whether time alone decides a value. It does not if the file's times cannot be read.
func (s *Stream) Timed(value *expr.Expr) bool {
	if column, stored := value.Stored(); stored && (s.File == nil || s.File.Columns[column].Name != s.File.Time) {
		return false // which saves reading the pulses
	}
	t, err := s.timing()
	return err == nil && t.decides(value)
}

// Slices is Timed, but also for an event's own time in a pulsed source, which the pulse decides but for the flight.
func (s *Stream) Slices(value *expr.Expr) bool {
	if _, stored := value.Stored(); stored {
		return s.Timed(value)
	}
	t, err := s.timing()
	return err == nil && t.decides(t.atPulse(value))
}

// Exposure works out the live time and the pulses in each cell.
func (s *Stream) Exposure(axes []Axis) (*Exposure, error) {
	t, err := s.timing()
	if err != nil {
		return nil, err
	}
	e, cells := &Exposure{}, int64(1)
	var timed []Axis
	for _, axis := range axes {
		axis.Value = t.atPulse(axis.Value)
		if e.Timed = append(e.Timed, t.decides(axis.Value)); t.decides(axis.Value) {
			timed, cells = append(timed, axis), cells*axis.Bins()
		}
	}
	cuts, mixed := t.cutsOfTime(s.cuts)
	e.Mixed, e.Seconds = mixed, slices.Repeat([]float64{math.NaN()}, int(cells))
	if t.pulses != nil {
		e.cells = t.pulseCells(cuts, timed)
		e.Pulses = e.Sum(func(int) float64 { return 1 })
	}
	live, known := t.live(cuts)
	switch {
	case !known:
	case len(timed) == 0 && t.span == nil && len(cuts) == 0:
		e.Seconds[0] = t.declared
		return e, nil
	case len(timed) == 0:
		e.Seconds[0] = overlap(live, math.Inf(-1), math.Inf(1))
	case len(timed) == 1 && t.share(live, timed[0], e.Seconds):
	case t.pulses != nil:
		lasting := t.pulseIntervals()
		byTime := Exposure{Seconds: e.Seconds, cells: t.pulseCells(nil, timed)}
		e.Seconds = byTime.Sum(func(pulse int) float64 { return overlap(live, lasting[pulse][0], lasting[pulse][1]) })
	}
	for cell, span := range e.Seconds {
		e.Seconds[cell] = t.unit.Apply(span)
	}
	return e, nil
}

// pulseCells runs the cuts and axes for each pulse as kernels do for its events, so that the two always agree.
func (t *timing) pulseCells(cuts []cut, axes []Axis) []int {
	cells := make([]int, len(t.pulses.Times))
	for _, axis := range axes {
		for pulse, cell := range cells {
			rank := expr.RankOf(axis.Edges, axis.Value.At(t.pulse, float64(pulse))) // all of them for NaN
			if cells[pulse] = cell*int(axis.Bins()) + rank - 1; cell < 0 || rank == 0 || rank == len(axis.Edges) {
				cells[pulse] = -1
			}
		}
	}
	for _, c := range cuts {
		test := c.test()
		for pulse := range cells {
			if !(math.Abs(test.At(t.pulse, float64(pulse))) > 0) {
				cells[pulse] = -1
			}
		}
	}
	return cells
}

// pulseIntervals has each pulse last until the next in time.
func (t *timing) pulseIntervals() [][2]float64 {
	times := t.pulses.Times
	sorted, intervals := append(slices.Sorted(slices.Values(times)), t.pulses.End), make([][2]float64, len(times))
	taken := make([]bool, len(sorted)) // of pulses with one time, only the first lasts
	for pulse, time := range times {
		next := min(expr.RankOf(sorted, time), len(times))
		if intervals[pulse] = [2]float64{time, time}; !taken[next] {
			intervals[pulse][1], taken[next] = sorted[next], true
		}
	}
	return intervals
}

// live is the times that pass the cuts. Ranges of time count as they are given, and other cuts pulse by pulse.
func (t *timing) live(cuts []cut) (live expr.Intervals, known bool) {
	if live = t.span; live == nil {
		live = expr.Everything()
	}
	var others []cut
	for _, c := range cuts {
		if line, ok := c.value.Linear(t.clock); ok && c.set != nil {
			live = live.Intersect(c.set.Map(line.Inverse))
		} else {
			others = append(others, c)
		}
	}
	if len(others) == 0 || t.pulses == nil {
		return live, len(others) == 0
	}
	lasting := t.pulseIntervals()
	for pulse, cell := range t.pulseCells(others, nil) {
		if cell < 0 {
			lasting[pulse] = [2]float64{}
		}
	}
	return live.Intersect(expr.Union(lasting)), true
}

// overlap is how much of a set lies between lo and hi, or NaN if that has no end.
func overlap(set expr.Intervals, lo, hi float64) (length float64) {
	for i := expr.RankOf(set, lo) &^ 1; i < len(set) && set[i] < hi; i += 2 {
		length += min(set[i+1], hi) - max(set[i], lo)
	}
	if math.IsInf(length, 0) {
		return math.NaN()
	}
	return length
}

// share divides the live time among the bins of an axis, if that is the time itself or a phase.
func (t *timing) share(live expr.Intervals, axis Axis, seconds []float64) bool {
	if line, ok := axis.Value.Linear(t.clock); ok {
		along := live.Map(line.At)
		for bin := range seconds {
			seconds[bin] = overlap(along, axis.Edges[bin], axis.Edges[bin+1]) / math.Abs(line.Slope)
		}
		return true
	}
	inner, period, outer, ok := axis.Value.Periodic(t.clock)
	if !ok {
		return false
	}
	along := live.Map(inner.At)
	// below is how much of the live time has a remainder under that of an edge.
	below := func(edge float64) (length float64) {
		limit := min(max(outer.Inverse(edge), 0), period)
		for i := 0; i < len(along); i += 2 {
			from, to := expr.ApplyBinary(expr.Mod, along[i], period), expr.ApplyBinary(expr.Mod, along[i+1], period)
			turns := math.Round((along[i+1] - along[i] - to + from) / period)
			length += float64(turns*limit) + min(to, limit) - min(from, limit)
		}
		return length
	}
	for bin := range seconds {
		seconds[bin] = math.Abs((below(axis.Edges[bin+1]) - below(axis.Edges[bin])) / inner.Slope)
	}
	return true
}
