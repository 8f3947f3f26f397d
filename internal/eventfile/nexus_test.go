package eventfile

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/testenv"
	"jobrunner/internal/testevents"
)

// smallRun has pulses every quarter of a second from 100 s, of which the third has no events.
func smallRun(tb testing.TB, nanoseconds bool) string {
	bank := func(name string, pixel testevents.Pixel) testevents.Bank {
		return testevents.Bank{Name: name, Pixels: []testevents.Pixel{pixel}, Events: func(pulse int) ([]uint32, []float32) {
			n := []int{1, 2, 0, 1}[pulse]
			return slices.Repeat([]uint32{pixel.ID}, n), slices.Repeat([]float32{1000.125 + float32(pulse)}, n)
		}}
	}
	path := filepath.Join(tb.TempDir(), "run.nxs")
	check(tb, testevents.WriteNeXus(path, testevents.Run{
		Pulses: []float64{100, 100.25, 100.5, 100.75}, Charge: []float64{1, 2, 3, 4}, L1: 20, Nanoseconds: nanoseconds,
		Logs:  []testevents.Log{{Name: "temperature", Unit: "K", Times: []float64{0, 100.5}, Values: []float64{290, 300}}},
		Banks: []testevents.Bank{bank("east", testevents.Pixel{ID: 5, X: 2}), bank("west", testevents.Pixel{ID: 7, Y: 1, Z: -1})},
	}))
	return path
}

func TestEitherClockGivesTheSameTimes(t *testing.T) {
	for nanoseconds, stored := range map[bool]dtype.Type{false: dtype.Float32, true: dtype.Uint32} {
		f := open(t, smallRun(t, nanoseconds), event.Options{})
		equal(t, "tof_us", values(t, f, "tof_us"), slices.Repeat([]float64{1000.125, 1001.125, 1001.125, 1003.125}, 2), 0)
		equal(t, "pulse_time", values(t, f, "pulse_time"), slices.Repeat([]float64{0, 0.25, 0.25, 0.75}, 2), 0)
		equal(t, "log times", testenv.Must(f.Log("temperature"))(t).Times, []float64{-100, 0.5}, 0)
		equal(t, "charge", testenv.Must(f.Charge())(t).PerPulse, []float64{1, 2, 3, 4}, 0)
		if view := f.Columns[testenv.Must(f.Column("tof_us"))(t)]; f.Columns[view.Stored].Name != "event_time_offset" || view.Type != stored {
			t.Errorf("tof_us is %+v, want a view of event_time_offset as %v", view, stored)
		}
		p := testenv.Must(f.Pulses())(t)
		if !slices.Equal(p.Starts, []int64{0, 1, 3, 4, 5, 7}) || !slices.Equal(p.Numbers, []int32{0, 1, 3, 0, 1, 3}) || p.End != 1 {
			t.Errorf("the pulses are %+v", p)
		}
	}
}

func TestPixelsAreWhereTheyWerePut(t *testing.T) {
	in := testenv.Must(open(t, smallRun(t, false), event.Options{}).Instrument())(t)
	equal(t, "L1 and L2", append(in.L2, in.L1), []float64{2, nan, math.Sqrt2, 20}, 1e-15)
	equal(t, "two-theta", in.TwoTheta, []float64{math.Pi / 2, nan, 3 * math.Pi / 4}, 1e-15)
}

func TestRangesOutsideTheFileAreRefused(t *testing.T) {
	f := open(t, smallRun(t, false), event.Options{})
	says(t, f.Read([]int{0}, 7, 2, [][]byte{make([]byte, 8)}), "outside")
	says(t, f.Read([]int{0}, 0, 3, [][]byte{make([]byte, 8)}), "do not fit")
}

func BenchmarkNeXus(b *testing.B) {
	const perPulse, pulses = 1 << 20, 32
	ids, times := make([]uint32, perPulse), make([]float32, perPulse)
	path := filepath.Join(b.TempDir(), "run.nxs")
	check(b, testevents.WriteNeXus(path, testevents.Run{
		Pulses: make([]float64, pulses),
		Banks:  []testevents.Bank{{Name: "bank1", Events: func(int) ([]uint32, []float32) { return ids, times }}},
	}))
	f, dst := open(b, path, event.Options{}), [][]byte{dtype.Bytes(ids), dtype.Bytes(times)}
	b.SetBytes(8 * f.Events)
	for b.Loop() {
		for first := int64(0); first < f.Events; first += perPulse {
			check(b, f.Read([]int{0, 1}, first, perPulse, dst))
		}
	}
}
