package eventfile

import (
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"slices"
	"sort"
	"strings"
	"testing"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/sheet"
	"jobrunner/internal/testenv"
)

type corpusCase struct {
	Name, Format, File string
	Source             struct {
		Groups []string
		HDU    *int
		T0     float64
	}
	Expected []struct {
		File, Op  string
		X         struct{ Column string }
		Intervals json.RawMessage
	}
}

type summary struct {
	Count, Pixels int
	Charge        float64 `json:"charge_sum"`
	L1            float64 `json:"L1_m"`
	Columns       map[string]columnSummary
}

type columnSummary struct {
	Null          int
	Min, Max, Sum json.Number
	SetPerBit     []float64 `json:"set_per_bit"`
}

func TestCorpus(t *testing.T) {
	var corpus struct{ Cases []corpusCase }
	testenv.ReadJSON(t, testenv.Corpus(t, "events", "cases.json"), &corpus)
	for _, c := range corpus.Cases {
		t.Run(c.Name, func(t *testing.T) {
			var want summary
			testenv.ReadJSON(t, testenv.Corpus(t, "events", c.Name, "summary.json"), &want)
			path := testenv.Corpus(t, "events", c.File)
			f, byDefault := open(t, path, event.Options{Groups: c.Source.Groups, HDU: c.Source.HDU}), open(t, path, event.Options{})
			if f.Events != int64(want.Count) || byDefault.Events != f.Events {
				t.Fatalf("%d events, and by default %d, want %d", f.Events, byDefault.Events, want.Count)
			}
			for name, column := range want.Columns {
				column.check(t, f, name)
			}
			c.checkTables(t, f)
			if c.Format == "nexus" {
				want.checkInstrument(t, f)
			}
		})
	}
}

func (want columnSummary) check(t *testing.T, f *File, name string) {
	var got []float64
	switch name {
	case "event_time_zero", "toa_coarse", "ftoa": // these show in pulse_time and time_s
		return
	case "toa":
		for _, seconds := range values(t, f, "time_s") {
			got = append(got, math.Round(seconds*640e6))
		}
	default:
		got = values(t, f, strings.ToUpper(name))
	}
	if bits := len(want.SetPerBit); bits > 0 {
		set := make([]float64, bits)
		for _, v := range got {
			for bit := range set {
				set[bit] += float64(uint64(v) >> (bits - 1 - bit) & 1)
			}
		}
		equal(t, name, set, want.SetPerBit, 0)
		return
	}
	if got = slices.DeleteFunc(got, math.IsNaN); int(f.Events)-len(got) != want.Null {
		t.Errorf("%s has %d nulls, want %d", name, int(f.Events)-len(got), want.Null)
	}
	if len(got) > 0 {
		number := func(n json.Number) float64 { return testenv.Must(n.Float64())(t) }
		equal(t, name, []float64{slices.Min(got), slices.Max(got), exactSum(got)}, []float64{number(want.Min), number(want.Max), number(want.Sum)}, 0)
	}
}

func exactSum(values []float64) float64 {
	sum := new(big.Float).SetPrec(256)
	for _, v := range values {
		sum.Add(sum, big.NewFloat(v))
	}
	rounded, _ := sum.Float64()
	return rounded
}

type expectedTable map[string][]float64

func readTable(t *testing.T, file string) expectedTable {
	table := expectedTable{}
	for _, column := range testenv.Must(sheet.Read(testenv.Corpus(t, "events", file), ""))(t).Columns {
		for _, cell := range column.Cells {
			table[column.Name] = append(table[column.Name], cell.Float())
		}
	}
	return table
}

// bin sums the weights, or counts, of the values that lie in an interval.
func (e expectedTable) bin(values, weights []float64, intervals []event.Interval) []float64 {
	sums := make([]float64, len(e["lo"]))
	for i, v := range values {
		at := sort.Search(len(sums), func(k int) bool { return v < e["hi"][k] })
		if at == len(sums) || v < e["lo"][at] || !slices.ContainsFunc(intervals, func(g event.Interval) bool { return v >= g.Start && v < g.Stop }) {
			continue
		}
		if weights == nil {
			sums[at]++
		} else {
			sums[at] += weights[i]
		}
	}
	return sums
}

func (c corpusCase) checkTables(t *testing.T, f *File) {
	for _, e := range c.Expected {
		switch {
		case e.Op == "hist1d" && e.X.Column == "tof_us":
			want := readTable(t, e.File)
			equal(t, e.File, want.bin(values(t, f, "tof_us"), nil, []event.Interval{{Stop: math.Inf(1)}}), want["count"], 0)
		case e.Op == "lightcurve":
			c.checkLightCurve(t, f, readTable(t, e.File), e.Intervals)
		case e.Op == "pixels":
			want, in := readTable(t, e.File), testenv.Must(f.Instrument())(t)
			for i, id := range want["id"] {
				at := int64(id) - in.FirstID
				equal(t, e.File, []float64{in.L2[at], in.TwoTheta[at]}, []float64{want["L2_m"][i], want["two_theta_rad"][i]}, 1e-13)
			}
		}
	}
}

func (c corpusCase) checkLightCurve(t *testing.T, f *File, want expectedTable, listed json.RawMessage) {
	var intervals []event.Interval
	var pairs [][2]float64
	if json.Unmarshal(listed, &pairs) != nil {
		for _, good := range testenv.Must(f.GoodTimes())(t) {
			pairs = append(pairs, [2]float64{good.Start - c.Source.T0, good.Stop - c.Source.T0})
		}
	}
	exposure := make([]float64, len(want["lo"]))
	for _, p := range pairs {
		intervals = append(intervals, event.Interval{Start: p[0], Stop: p[1]})
		for i := range exposure {
			exposure[i] += max(0, min(p[1], want["hi"][i])-max(p[0], want["lo"][i]))
		}
	}
	times := values(t, f, f.Time)
	for i := range times {
		times[i] -= c.Source.T0
	}
	equal(t, "counts", want.bin(times, nil, intervals), want["count"], 0)
	equal(t, "exposure", exposure, want["exposure_s"], 1e-12)
	if want["pulses"] != nil {
		equal(t, "pulses", want.bin(testenv.Must(f.Pulses())(t).Times, nil, intervals), want["pulses"], 0)
	}
	if want["charge"] != nil {
		equal(t, "charge", want.bin(testenv.Must(f.Pulses())(t).Times, testenv.Must(f.Charge())(t).PerPulse, intervals), want["charge"], 1e-12)
	}
}

func (want summary) checkInstrument(t *testing.T, f *File) {
	if charge, err := f.Charge(); want.Charge != 0 {
		equal(t, "total charge", []float64{exactSum(testenv.Must(charge, err)(t).PerPulse)}, []float64{want.Charge}, 0)
	} else if !errors.Is(err, event.ErrAbsent) {
		t.Errorf("a file without charge gives %v", err)
	}
	if in, err := f.Instrument(); want.Pixels != 0 {
		check(t, err)
		pixels := len(slices.DeleteFunc(slices.Clone(in.L2), math.IsNaN))
		equal(t, "L1 and pixels", []float64{in.L1, float64(pixels)}, []float64{want.L1, float64(want.Pixels)}, 0)
	} else if !errors.Is(err, event.ErrAbsent) {
		t.Errorf("a file without geometry gives %v", err)
	}
}

func TestCorpusLogs(t *testing.T) {
	sns := open(t, testenv.Corpus(t, "events", "sns_ref_l", "REF_L_188300.nxs.h5"), event.Options{})
	log := testenv.Must(sns.Log("bl4b:se:lt:temperature"))(t)
	if log.Unit != "deg C" || !slices.Equal(log.Times, []float64{0}) || float32(sns.Exposure) != 28.667526 {
		t.Errorf("the log is %+v and the duration %v", log, sns.Exposure)
	}
	_, err := sns.Log("Temperature")
	says(t, err, "REF_L_188300", "/entry/DASlogs/BL4B:SE:LT:Temperature")

	path := testenv.Corpus(t, "events", "isis_hifi_muon", "HIFI00195790.nxs")
	_, err = open(t, path, event.Options{}).Log("Temp")
	says(t, err, "/raw_data_1/selog/Temp/value_log/time", "value_log/time: s}")
	muons := open(t, path, event.Options{Units: map[string]string{"time": "s"}})
	if temperature, periods := testenv.Must(muons.Log("Temp"))(t), testenv.Must(muons.Log("period_number"))(t); len(temperature.Values) != 5 || len(periods.Values) != 88 {
		t.Errorf("%d temperatures and %d periods, want 5 and 88", len(temperature.Values), len(periods.Values))
	}
}
