package eventfile

import (
	"bytes"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/testenv"
)

// writtenByPeer runs a script, and gives the folder of its files and the columns that it expects.
func writtenByPeer(t *testing.T, script string) (folder string, expected map[string][]float64) {
	t.Parallel()
	folder = t.TempDir()
	output, err := exec.Command(testenv.Python(t), filepath.Join("testdata", script), folder).CombinedOutput()
	if bytes.Contains(output, []byte("ModuleNotFoundError")) {
		testenv.Missing(t, "the test Python lacks a module that "+script+" needs")
	} else if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	var listed map[string][]*float64
	testenv.ReadJSON(t, filepath.Join(folder, "expected.json"), &listed)
	expected = map[string][]float64{}
	for name, list := range listed {
		for _, value := range list {
			if value == nil {
				value = &nan
			}
			expected[name] = append(expected[name], *value)
		}
	}
	return folder, expected
}

func TestFilesOfH5py(t *testing.T) {
	folder, want := writtenByPeer(t, "write_nexus.py")
	t.Run("storage", func(t *testing.T) {
		f := open(t, filepath.Join(folder, "storage.nxs"), event.Options{})
		for _, name := range []string{"event_id", "tof_us", "pulse_time"} {
			equal(t, name, values(t, f, name), slices.Repeat(want[name], 5), 0)
		}
	})
	t.Run("geometry", func(t *testing.T) {
		in := testenv.Must(open(t, filepath.Join(folder, "geometry.nxs"), event.Options{}).Instrument())(t)
		equal(t, "first id and L1", []float64{float64(in.FirstID), in.L1}, []float64{1, 15}, 0)
		equal(t, "L2", in.L2, want["L2"], 1e-14)
		equal(t, "two-theta", in.TwoTheta, want["two_theta"], 1e-14)
		_, err := open(t, filepath.Join(folder, "moving.nxs"), event.Options{}).Instrument()
		says(t, err, "swing moves")
	})
	t.Run("mixed banks", func(t *testing.T) { checkMixedBanks(t, filepath.Join(folder, "mixed.nxs")) })
	t.Run("missing units", func(t *testing.T) { checkMissingUnits(t, filepath.Join(folder, "no_units.nxs")) })
	t.Run("refused", func(t *testing.T) { checkRefused(t, folder) })
}

func checkMixedBanks(t *testing.T, path string) {
	f := open(t, path, event.Options{})
	equal(t, "ids", values(t, f, "event_id"), []float64{1, 2, 3, 7, 8}, 0)
	equal(t, "flight times", values(t, f, "tof_us"), []float64{1, 2, 3, 0.009, 4}, 0)
	equal(t, "pulse times", values(t, f, "pulse_time"), []float64{0, 0, 2, 1, 3}, 0)
	equal(t, "charge", testenv.Must(f.Charge())(t).PerPulse, []float64{1, 2, 3, 4}, 0)
	log := testenv.Must(f.Log("temp"))(t)
	equal(t, "log", slices.Concat(log.Times, log.Values), []float64{-1, 0.5, 2, 1, 2, 3}, 0)
	equal(t, "scaled times", testenv.Must(f.Log("field"))(t).Times, []float64{0.5, 2}, 0)

	for group, ids := range map[string][]float64{"bank1*": {7, 8}, "m1": {1, 2}, "/entry/instrument/bank2/events": {1, 2, 3}} {
		equal(t, group, values(t, open(t, path, event.Options{Groups: []string{group}}), "event_id"), ids, 0)
	}
	_, err := Open(path, event.Options{Groups: []string{"bank4"}})
	says(t, err, "bank4", "/entry/bank2_events")
	_, err = open(t, path, event.Options{Charge: "Temp"}).Charge()
	says(t, err, "no charge for 2 of the 4 pulses")
}

func checkMissingUnits(t *testing.T, path string) {
	f := open(t, path, event.Options{})
	equal(t, "as stored", values(t, f, "event_time_offset"), []float64{5, 6}, 0)
	_, err := f.Column("tof_us")
	says(t, err, "no_units.nxs", "/entry/events/event_time_offset", "units: {event_time_offset: us}")
	_, err = f.Pulses()
	says(t, err, "units: {event_time_zero: s}")

	f = open(t, path, event.Options{Units: map[string]string{"event_time_offset": "ms", "/entry/events/event_time_zero": "Minutes"}})
	equal(t, "supplied", slices.Concat(values(t, f, "tof_us"), values(t, f, "pulse_time")), []float64{5000, 6000, 0, 60}, 0)
}

func checkRefused(t *testing.T, folder string) {
	says(t, readAll(filepath.Join(folder, "entries.nxs")), "`groups`", "/entry2/events")
	for _, c := range []struct {
		file, cause string
		kind        error
	}{
		{"linked.nxs", "gone.h5", event.ErrIncomplete},
		{"short.nxs", "starts at event 9", event.ErrIncomplete},
		{"unwritten.nxs", "never written", event.ErrIncomplete},
		{"absent.nxs", "no such file", event.ErrIncomplete},
		{"backwards.nxs", "pulse 1", event.ErrDamaged},
	} {
		err := readAll(filepath.Join(folder, c.file))
		if says(t, err, c.file, c.cause); !errors.Is(err, c.kind) {
			t.Errorf("%v is not of the kind %q", err, c.kind)
		}
	}
}

func TestFilesOfPyarrow(t *testing.T) {
	folder, want := writtenByPeer(t, "write_tables.py")
	for _, file := range []string{
		"default.parquet", "groups.parquet", "plain.parquet", "split1.0.parquet", "split2.0.parquet", "None.arrow", "lz4.arrow", "zstd.arrow",
	} {
		f := open(t, filepath.Join(folder, file), event.Options{})
		for _, name := range []string{"u8", "i16", "u32", "holes", "f32", "flag", "maybe", "f64", "when"} {
			equal(t, file+": "+name, values(t, f, name), want[name], 0)
		}
		checkTimesAndDecimals(t, f, want)
		narrow, energy := f.Columns[testenv.Must(f.Column("i16"))(t)], f.Columns[testenv.Must(f.Column("f64"))(t)]
		if narrow.Type != dtype.Int16 && file != "plain.parquet" || energy.Unit != "keV" {
			t.Errorf("%s has the columns %+v and %+v", file, narrow, energy)
		}
		_, err := f.Column("trace")
		says(t, err, "trace", "one plain number")
	}
	says(t, readAll(filepath.Join(folder, "few_levels.parquet")), `column "i16"`, "damaged")
}

func checkTimesAndDecimals(t *testing.T, unnamed *File, want map[string][]float64) {
	f := open(t, unnamed.path, event.Options{Columns: []string{"clock", "fine_clock", "price", "SUM"}})
	microseconds := map[string]float64{"flight": 1, "clock": 250e3, "fine_clock": 250e3}
	if f.Format == "parquet" {
		microseconds["chopper.delay"] = 1e3
		equal(t, "decimals", slices.Concat(values(t, f, "price"), values(t, f, "sum")), slices.Concat(want["price"], want["sum"]), 0)
		_, err := unnamed.Column("price")
		says(t, err, "decimals", "`columns`")
	}
	for name, each := range microseconds {
		ratio, _ := event.Time.Ratio(f.Columns[testenv.Must(f.Column(name))(t)].Unit, "us")
		got := values(t, f, name)
		for i := range got {
			got[i] = ratio.Apply(got[i]) / each
		}
		equal(t, f.path+": "+name, got, want["whole"], 1e-15)
	}
}

func TestFilesOfAstropy(t *testing.T) {
	folder, want := writtenByPeer(t, "write_fits.py")
	for _, file := range []string{"events.fits", "events.fits.gz"} {
		f := open(t, filepath.Join(folder, file), event.Options{})
		for name, column := range want {
			equal(t, name, values(t, f, name), column, 0)
		}
		good := testenv.Must(f.GoodTimes())(t)
		if !slices.Equal(good, []event.Interval{{Start: 8, Stop: 10}, {Start: 20, Stop: 22}, {Start: 25, Stop: 30}}) || f.Exposure != 12.5 || f.Time != "Time" {
			t.Errorf("the good times are %v, the exposure %v and the clock %q", good, f.Exposure, f.Time)
		}
		for name, cause := range map[string]string{"phas": "phas_1 to phas_3", "trace": "PE", "label": "5A", "energy": "Time, u16"} {
			_, err := f.Column(name)
			says(t, err, name, cause)
		}
	}
	_, err := Open(filepath.Join(folder, "events.fits"), event.Options{HDU: new(0)})
	says(t, err, "`hdu` is 0", "2 (BINTABLE EVENTS)")
}
