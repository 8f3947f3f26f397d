package eventfile

import (
	"errors"
	"os"
	"testing"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/hdf5/h5write"
	"jobrunner/internal/testenv"
)

const (
	bankPath = "entry/detector/events/"
	noon     = 1709294400e9 // on 2024-03-01 in UTC, as nanoseconds since 1970
)

// amendedRun has a detector with an event in each of three pulses, whose times amend is to write.
func amendedRun(t *testing.T, amend func(w *h5write.File)) string {
	file := testenv.Must(os.Create(save(t, nil)))(t)
	w := h5write.New(file)
	w.Subgroup("entry/detector").Attr("NX_class", "NXdetector")
	w.Subgroup("entry/detector/events").Attr("NX_class", "NXevent_data")
	w.Dataset(bankPath+"event_index", []int64{0, 1, 2})
	w.Dataset(bankPath+"event_time_offset", []float64{1, 2, 3}).Attr("units", "us")
	amend(w)
	check(t, errors.Join(w.Close(), file.Close()))
	return file.Name()
}

func writeTimes(w *h5write.File, at, start string, nanoseconds ...int64) {
	times := w.Dataset(at, nanoseconds)
	if times.Attr("units", "ns"); start != "" {
		times.Attr("start", start)
	}
}

func TestALogWithoutAZoneStartsWithTheRun(t *testing.T) {
	for _, c := range []struct {
		run, pulses, log string
		first            int64
		warning          []string
	}{
		{"2024-03-01T12:00:00Z", "2024-03-01T07:00:00-05:00", "2024-03-01T07:00:00", 0, []string{"temp/time", "as 2024-03-01T07:00:00-05:00"}},
		{"2024-03-01T12:00:00Z", "2024-03-01T07:00:00-05:00", "2024-03-01T12:00:00", 0, []string{"as 2024-03-01T12:00:00Z"}},
		{"2024-03-01T07:00:00", "2024-03-01T07:00:00-05:00", "", 0, []string{"as 2024-03-01T07:00:00-05:00"}},
		{"2024-03-01T07:00:00-05:00", "1970-01-01T00:00:00Z", "2024-03-01T07:00:00", noon, nil},
		{"2024-03-01T07:00:00-05:00", "1970-01-01T00:00:00", "2024-03-01T07:00:00", noon, nil},
	} {
		var warnings string
		f := open(t, amendedRun(t, func(w *h5write.File) {
			w.Dataset("entry/start_time", c.run)
			writeTimes(w, bankPath+"event_time_zero", c.pulses, c.first, c.first+1e9, c.first+2e9)
			writeTimes(w, "entry/temp/time", c.log, 5e8)
			w.Dataset("entry/temp/value", []float64{300})
		}), heeding(&warnings))
		equal(t, c.run+" "+c.pulses+" "+c.log, testenv.Must(f.Log("temp"))(t).Times, []float64{0.5}, 0)
		warned(t, warnings, c.warning...)
	}
}

func TestAStrayPulseIsNamed(t *testing.T) {
	for last, warning := range map[int64][]string{noon + 2e9: nil, 0: {"pulse 2 of /" + bankPath, "-19784 days", "pulse_time: [0, 2]"}} {
		var warnings string
		f := open(t, amendedRun(t, func(w *h5write.File) {
			w.Dataset("entry/start_time", "2024-03-01T12:00:00Z")
			writeTimes(w, bankPath+"event_time_zero", "", noon, noon+1e9, last)
			writeTimes(w, "entry/temp/time", "", 5e8)
			w.Dataset("entry/temp/value", []float64{300})
		}), heeding(&warnings))
		equal(t, "log times", testenv.Must(f.Log("temp"))(t).Times, []float64{0.5}, 0)
		warned(t, warnings, warning...)
	}
}

func TestAMaskThatIsNotAppliedIsNamed(t *testing.T) {
	for flag, warning := range map[int32][]string{0: nil, 4: {"/entry/detector/pixel_mask;", "`mask_file` of filter"}} {
		var warnings string
		open(t, amendedRun(t, func(w *h5write.File) {
			w.Dataset("entry/detector/pixel_mask", []int32{0, flag})
			w.Dataset("entry/detector/pixel_mask_applied", []uint8{1})
		}), heeding(&warnings))
		warned(t, warnings, warning...)
	}
}

func TestEventsInAMonitorAreReadByName(t *testing.T) {
	path := amendedRun(t, func(w *h5write.File) {
		w.Subgroup("entry/monitor1").Attr("NX_class", "NXmonitor")
		w.Dataset("entry/monitor1/event_time_offset", []float64{7}).Attr("units", "us")
	})
	for group, want := range map[string][]float64{"monitor1": {7}, "mon*": {7}, "*": {1, 2, 3}} {
		equal(t, group, values(t, open(t, path, event.Options{Groups: []string{group}}), "tof_us"), want, 0)
	}
}

func TestAdviceOnLogsCanBeFollowed(t *testing.T) {
	path := amendedRun(t, func(w *h5write.File) {
		w.Dataset("entry/temp/time", []float64{1})
		w.Dataset("entry/temp/value", []float64{300})
		w.Subgroup("entry/short").Attr("NX_class", "NXcollection")
		w.Dataset("entry/short/event_time_offset", []float64{1, 2, 3}).Attr("units", "us")
		w.Dataset("entry/short/event_index", []int64{0, 2})
		w.Dataset("entry/short/period_number", []int32{0, 1})
		writeTimes(w, "entry/short/event_time_zero", "", 0, 1e9)
	})
	options := event.Options{Groups: []string{"entry/short"}}
	_, err := open(t, path, options).Log("temp")
	says(t, err, "`units: {/entry/temp/time: s}`")
	options.Units = map[string]string{"/entry/temp/time": "s"}
	f := open(t, path, options)
	equal(t, "log times", testenv.Must(f.Log("temp"))(t).Times, []float64{1}, 0)
	_, err = f.Column("period_number")
	says(t, err, "each pulse", "`logs` of filter")
	equal(t, "periods", testenv.Must(f.Log("period_number"))(t).Values, []float64{0, 1}, 0)
}

// The sample stands 1 m above the origin, on a table that is scanned about some axis.
func TestASampleMayTurnInPlace(t *testing.T) {
	turning := func(about ...float64) (*event.Instrument, error) {
		return open(t, amendedRun(t, func(w *h5write.File) {
			axis := func(at, kind, unit, next string, vector []float64, values ...float64) {
				data := w.Dataset(at, values)
				data.Attr("vector", vector)
				for name, text := range map[string]string{"transformation_type": kind, "units": unit, "depends_on": next} {
					data.Attr(name, text)
				}
			}
			w.Subgroup("entry/sample").Attr("NX_class", "NXsample")
			w.Dataset("entry/sample/depends_on", "height")
			axis("entry/sample/height", "translation", "m", "omega", []float64{0, 1, 0}, 1)
			axis("entry/sample/omega", "rotation", "deg", ".", about, 0, 10, 20)
			w.Subgroup("entry/source").Attr("NX_class", "NXsource")
			w.Dataset("entry/source/distance", []float64{-10}).Attr("units", "m")
			w.Dataset("entry/detector/detector_number", []int32{1})
			w.Dataset("entry/detector/depends_on", "arm")
			axis("entry/detector/arm", "translation", "m", ".", []float64{0, 1, 0}, 3)
		}), event.Options{}).Instrument()
	}
	equal(t, "L2", testenv.Must(turning(0, 1, 0))(t).L2, []float64{2}, 0)
	_, err := turning(1, 0, 0)
	says(t, err, "omega moves")
}
