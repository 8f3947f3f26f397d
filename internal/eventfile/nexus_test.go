package eventfile

import (
	"errors"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/hdf5/h5write"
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

// A log that is passed over would leave the events without their charge, and nobody told.
func TestAnUnreadableLogIsAnError(t *testing.T) {
	for _, at := range []string{"DASlogs/proton_charge", "elsewhere/proton_charge"} {
		for broken, whole := range map[string]string{"time": "value", "value": "time"} {
			file := testenv.Must(os.Create(save(t, nil)))(t)
			w := h5write.New(file)
			w.Subgroup("entry/events").Attr("NX_class", "NXevent_data")
			w.Dataset("entry/events/event_index", []int64{0})
			for _, name := range []string{"events/event_time_offset", "events/event_time_zero", at + "/" + whole} {
				w.Dataset("entry/"+name, []float64{1}).Attr("units", "s")
			}
			w.Subgroup("entry/"+at).Attr("NX_class", "NXlog")
			w.ExternalLink("entry/"+at+"/"+broken, "gone.h5", "/log")
			check(t, errors.Join(w.Close(), file.Close()))

			f := open(t, file.Name(), event.Options{})
			_, err := f.Charge()
			says(t, err, "gone.h5 is missing")
			_, err = f.Log("proton_charge")
			says(t, err, "gone.h5 is missing")
		}
	}
}

func TestABrokenLogHidesNoOtherOfItsName(t *testing.T) {
	for broken, whole := range map[string]string{"DASlogs": "framelog", ".": "elsewhere", "away": "elsewhere"} {
		file := testenv.Must(os.Create(save(t, nil)))(t)
		w := h5write.New(file)
		w.Subgroup("entry/events").Attr("NX_class", "NXevent_data")
		w.Dataset("entry/events/event_index", []int64{0})
		for _, name := range []string{"events/event_time_offset", "events/event_time_zero", whole + "/proton_charge/time"} {
			times := w.Dataset("entry/"+name, []float64{1})
			times.Attr("units", "s")
			times.Attr("scaling_factor", "1.0") // as text, too
		}
		w.Dataset("entry/"+whole+"/proton_charge/value", []float64{7})
		w.Subgroup(path.Join("entry", broken, "proton_charge")).Attr("NX_class", "NXlog")
		w.ExternalLink(path.Join("entry", broken, "proton_charge/value"), "gone.h5", "/log")
		check(t, errors.Join(w.Close(), file.Close()))

		f := open(t, file.Name(), event.Options{})
		equal(t, "charge", testenv.Must(f.Charge())(t).PerPulse, []float64{7}, 0)
		equal(t, "log", testenv.Must(f.Log("proton_charge"))(t).Values, []float64{7}, 0)
	}
}
