package events

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/expr"
)

// timing is when a file's events were recorded.
type timing struct {
	clock    *expr.Expr     // an event's time, or nil
	unit     event.Ratio    // of the clock, in seconds
	span     expr.Intervals // when the detector was live; nil if the file does not say
	declared float64        // the exposure in the file's header, or NaN

	// These are nil unless the source is pulsed.
	pulses *event.Pulses
	pulse  *expr.Expr // the number of an event's pulse
	flight *flight
}

// A table of the pulses' first events goes to the device only if it is small, and far smaller than the events.
const (
	maxPulseStarts    = 1 << 19
	minEventsPerStart = 4
)

func newTiming(file *eventfile.File, clock *expr.Expr) (*timing, error) {
	t := &timing{clock: clock, unit: unitOfTime(file), declared: file.Exposure}
	if !slices.ContainsFunc(file.Columns, func(c event.Column) bool { return c.PerPulse }) {
		good, err := goodTimes(file)
		if errors.Is(err, event.ErrAbsent) {
			return t, nil
		}
		t.span = expr.Union(good)
		return t, err
	}
	pulses, err := file.Pulses()
	if err != nil {
		return nil, err
	}
	t.pulses, t.pulse, t.span = pulses, expr.Column(len(file.Columns), PulseNumbers), expr.Intervals{}
	if i, err := file.Column("tof_us"); err == nil {
		t.flight = &flight{file.Columns[i].Stored, file.Columns[i].Value(1e-6)}
	}
	if starts := int64(len(pulses.Starts)); starts <= min(maxPulseStarts, file.Events/minEventsPerStart) {
		t.pulse = expr.RecordNumber().Step(asFloats(pulses.Starts), asFloats(pulses.Numbers))
	}
	if t.clock = t.pulse.Lookup(pulses.Times, 0); len(pulses.Times) > 0 {
		t.span = expr.Union([][2]float64{{slices.Min(pulses.Times), pulses.End}})
	}
	return t, nil
}

// unitOfTime is the second, unless the file names another.
func unitOfTime(file *eventfile.File) event.Ratio {
	for _, c := range file.Columns {
		if ratio, known := event.Time.Ratio(c.Unit, "s"); known && c.Name == file.Time {
			return ratio
		}
	}
	return event.Ratio{Scale: 1, Divisor: 1}
}

func asFloats[T int32 | int64](values []T) []float64 {
	floats := make([]float64, len(values))
	for i, value := range values {
		floats[i] = float64(value)
	}
	return floats
}

// PulseNumbers is the type of the column that NumberPulses fills.
const PulseNumbers = dtype.Int32

// NumberPulses gives the pulse of each event from first on.
func NumberPulses(pulses *event.Pulses, first int64, numbers []int32) {
	run := pulses.Find(first)
	for i := range numbers {
		if run+1 < len(pulses.Starts) && pulses.Starts[run+1] == first+int64(i) {
			run++
		}
		numbers[i] = pulses.Numbers[run]
	}
}

func goodTimes(file *eventfile.File) (ranges [][2]float64, err error) {
	intervals, err := file.GoodTimes()
	for _, interval := range intervals {
		ranges = append(ranges, [2]float64{interval.Start, interval.Stop})
	}
	return ranges, err
}

func (s *Stream) clock() (*expr.Expr, error) {
	t, err := s.timing()
	if err != nil {
		return nil, err
	}
	if t.clock == nil {
		return nil, errors.New("the file has no column of times")
	}
	return t.clock, nil
}

// KeepGoodTimes rejects the events outside the file's good-time intervals.
func (s *Stream) KeepGoodTimes() error {
	good, err := goodTimes(s.File)
	if err != nil {
		return err
	}
	clock, err := s.clock()
	s.Restrict(Field{Value: clock}, good, "outside the good-time intervals")
	return err
}

// perPulse gives each event a value of its pulse.
func (s *Stream) perPulse(value func(pulse int, time float64) float64) (*expr.Expr, error) {
	t, err := s.timing()
	if err != nil {
		return nil, err
	}
	if t.pulses == nil {
		return nil, errors.New("the events have no pulse times")
	}
	values := make([]float64, len(t.pulses.Times))
	for pulse, time := range t.pulses.Times {
		values[pulse] = value(pulse, time)
	}
	return t.pulse.Lookup(values, 0), nil
}

// Log is the latest reading of a log at the time of each event's pulse. Before the first there is none.
func (s *Stream) Log(name string) (Field, error) {
	log, err := s.File.Log(name)
	if err != nil {
		return Field{}, err
	}
	value, err := s.perPulse(func(_ int, time float64) float64 {
		if readings := expr.RankOf(log.Times, time); readings > 0 {
			return log.Values[readings-1]
		}
		return math.NaN()
	})
	return Field{name, log.Unit, value}, err
}

// DropWeakPulses rejects the pulses whose charge is below a fraction of the mean of all.
func (s *Stream) DropWeakPulses(fraction float64) error {
	charge, err := s.File.Charge()
	if err != nil {
		return err
	}
	var sum, count float64
	for _, value := range charge.PerPulse {
		if !math.IsNaN(value) {
			sum, count = sum+value, count+1
		}
	}
	value, err := s.perPulse(func(pulse int, _ float64) float64 { return charge.PerPulse[pulse] })
	if err == nil {
		s.Require(expr.Constant(fraction*sum/count).Binary(expr.AtMost, value), fmt.Sprintf("in a pulse with under %g of the mean charge", fraction))
	}
	return err
}
