package stages_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"testing"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/hdf5/h5write"
	"jobrunner/internal/record"
	"jobrunner/internal/testenv"
	"jobrunner/internal/testevents"
)

const loadEvents = "use: load_events"

func newEventLab(t *testing.T) *lab {
	l := newLab(t)
	l.inputs = "run.*"
	return l
}

func (l *lab) nexus(name string, run testevents.Run) {
	l.Helper()
	if err := testevents.WriteNeXus(filepath.Join(l.dir, name), run); err != nil {
		l.Fatal(err)
	}
}

func (l *lab) fits(columns []testevents.Column, goodTimes ...[]event.Interval) {
	l.Helper()
	if err := testevents.WriteFITS(filepath.Join(l.dir, "run.fits"), columns, goodTimes...); err != nil {
		l.Fatal(err)
	}
}

// numbers writes events with float64 columns named x, y and so on.
func (l *lab) numbers(values ...[]float64) {
	var columns []testevents.Column
	for i, column := range values {
		columns = append(columns, testevents.NewColumn("xyz"[i:i+1], "", column))
	}
	l.fits(columns)
}

// events runs load_events and the stages, and writes the last one's table as result.
func (l *lab) events(stages ...string) outcome {
	l.Helper()
	return l.run(slices.Concat([]string{loadEvents}, stages, []string{writeResult})...)
}

func (o outcome) column(name string) (values []float64) {
	o.t.Helper()
	for _, r := range o.table("result") {
		values = append(values, r.number(name))
	}
	return values
}

func (o outcome) holds(column string, want ...float64) {
	o.t.Helper()
	got := o.column(column)
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-12*math.Abs(b) || math.IsNaN(a) && math.IsNaN(b) }) {
		o.t.Errorf("%s is %v, want %v", column, got, want)
	}
}

func byName(tallies record.Tallies) map[string]int64 {
	counts := map[string]int64{}
	for _, tally := range tallies {
		counts[tally.Name] = tally.Count
	}
	return counts
}

// accounts demands that the one job used this many events, and rejected all others for these reasons.
func (o outcome) accounts(used int64, reasons map[string]int64) {
	o.t.Helper()
	job, rejected := o.Jobs[0], int64(0)
	for _, count := range reasons {
		rejected += count
	}
	if job.Used != used || job.Rejected != rejected || job.Expected != used+rejected || !maps.Equal(byName(job.Reasons), reasons) {
		o.t.Errorf("of %d events, %d were used and %d rejected as %v; want %d used, and %v", job.Expected, job.Used, job.Rejected, job.Reasons, used, reasons)
	}
}

// steadyRun has ten pulses a second apart, each with the charge 2.5 and an event in each of the given pixels.
// The sample is at 300 K from the fourth pulse to the seventh.
func steadyRun(ids ...uint32) testevents.Run {
	times := make([]float32, len(ids))
	for i := range times {
		times[i] = 1000 * float32(i+1)
	}
	return testevents.Run{
		Pulses: []float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, Charge: slices.Repeat([]float64{2.5}, 10),
		Logs:  []testevents.Log{{Name: "temperature", Unit: "K", Times: []float64{0, 2.5, 6.5}, Values: []float64{280, 300, 320}}},
		Banks: []testevents.Bank{{Name: "bank", Events: func(int) ([]uint32, []float32) { return ids, times }}},
	}
}

const anyFlight = "use: histogram, axes: [{column: tof_us, range: [0, 20000], bins: 1}]"

func TestCountsGoBeyondFloat32(t *testing.T) {
	l := newEventLab(t)
	l.fits([]testevents.Column{testevents.NewColumn("x", "", make([]uint8, 1<<24+1))})
	l.events("use: histogram, axes: [{column: x, range: [0, 2], bins: 2}]").holds("count", 16_777_217, 0)
}

func TestValuesAtAnEdgeGoWhereASearchPutsThem(t *testing.T) {
	for _, axis := range []string{
		"range: [-0.3, 2.9], bins: 700", "range: [339469100.1, 339469100.4], bins: 333", "range: [0.7, 9000], bins: 500, scale: log", "edges: [-4, 0, 1e-7, 0.1, 0.3, 8]",
	} {
		l, stage := newEventLab(t), "use: histogram, axes: [{column: x, "+axis+"}]"
		l.numbers([]float64{0})
		empty := l.events(stage)
		edges := append(empty.column("x_lo"), slices.Max(empty.column("x_hi")))
		var values []float64
		want := make([]float64, len(edges)+1)
		for i, edge := range edges {
			for k, x := range []float64{math.Nextafter(edge, -1e99), edge, math.Nextafter(edge, 1e99)} {
				copies := 1 + (i+k)%3 + k // so that mistakes at two edges cannot cancel
				values = append(values, slices.Repeat([]float64{x}, copies)...)
				want[sort.Search(len(edges), func(i int) bool { return edges[i] > x })] += float64(copies)
			}
		}
		l.numbers(values)
		l.events(stage).holds("count", want[1:len(edges)]...)
	}
}

func TestEventsInNoBinAreCountedByReason(t *testing.T) {
	l := newEventLab(t)
	l.file("run.csv", []byte("n,x\n1,0.5\n2,1e19\n3,inf\n4,-inf\n5,nan\n6,\n7,1\n8,0\n"))
	o := l.events("use: histogram, axes: [{column: X, range: [0, 1], bins: 2}]")
	o.holds("count", 1, 1)
	o.accounts(2, map[string]int64{"X has no value": 2, "X is below the range": 1, "X is above the range": 3})

	l, run := newEventLab(t), steadyRun(1, 2, 3, 4, math.MaxUint32)
	run.L1, run.Banks[0].Pixels = 10, []testevents.Pixel{{ID: 2, X: 1}, {ID: 4, Y: 1}}
	l.nexus("run.nxs", run)
	l.events("use: convert, to: wavelength", "use: histogram, axes: [{column: wavelength, range: [0, 9], bins: 1}]").
		accounts(20, map[string]int64{"its pixel is not in the instrument": 30})
}

func TestUnitsOfTimeDoNotMatter(t *testing.T) {
	var tables [2][]row
	for i := range tables {
		l, run := newEventLab(t), steadyRun(1, 2, 3)
		run.Nanoseconds = i == 1
		l.nexus("run.nxs", run)
		tables[i] = l.events("use: filter, logs: {temperature: [290, 330]}",
			"use: histogram, axes: [{column: pulse_time, range: [0, 10], bins: 5}, {column: tof_us, range: [0, 3000], bins: 3}]").table("result")
	}
	if !slices.EqualFunc(tables[0], tables[1], maps.Equal) || tables[0][4].number("count") != 1 {
		t.Errorf("seconds give %v, and nanoseconds %v", tables[0], tables[1])
	}
}

func TestChargeIsThatOfThePulsesThatPass(t *testing.T) {
	for _, events := range []int{2, 50} { // the pulses of few events come with them, and those of many from a table
		l, run := newEventLab(t), steadyRun(make([]uint32, events)...)
		l.nexus("run.nxs", run)
		for _, filter := range [][]string{
			{"use: filter, where: {pulse_time: [3, 7]}"},
			{"use: filter, where: {pulse_time: [[5, 7], [3, 6]]}"},
			{"use: filter, where: {pulse_time: [3, 99]}", "use: filter, id: second, where: {pulse_time: [-9, 7]}"},
			{"use: filter, logs: {temperature: [295, 305]}"},
			{"use: filter, where: {T: [295, 305]}"},
			{"use: derive, columns: {ms: (pulse_time - 3) * 1000}", "use: filter, where: {ms: [0, 4000]}"},
			{"use: derive, columns: {near: abs(pulse_time - 4.5) < 2}", "use: filter, where: {near: [1, 2]}"},
			{"use: derive, columns: {t: pulse_time + tof_us / 1e6}", "use: filter, where: {t: [3, 7]}"},
			{"use: derive, columns: {us: 0.9 * event_time_offset + 1e6 * (pulse_time - 3)}", "use: filter, where: {us: [0, 4e6]}"},
			{"use: derive, columns: {t: pulse_time + tof_us / 1e6, ok: t >= 3 and t < 7}", "use: filter, where: {ok: [1, 2]}"},
			{"use: derive, columns: {ok: pulse_time >= 3 and tof_us > 0 and pulse_time < 7}", "use: filter, where: {ok: [1, 2]}"},
			{"use: derive, columns: {ok: (tof_us > 0) * (T == 300) * (event_id < 5)}", "use: filter, where: {ok: [0.5, 9]}"},
			{"use: derive, columns: {phase: pulse_time % 5}", "use: filter, where: {phase: [1, 3], event_id: [0, 1]}"},
		} {
			o := l.run(slices.Concat([]string{"use: load_events, carry: {T: temperature}"}, filter,
				[]string{"use: histogram, axes: [{column: event_id, range: [0, 1], bins: 1}]", "use: curve", writeResult})...)
			r := o.table("result")[0]
			if r.number("charge") != 10 || r.number("pulses") != 4 || r.number("exposure") != 4 || r.list("intensity")[0] != float64(4*events) {
				t.Errorf("%v gives %v", filter, r)
			}
		}
	}
}

func TestAFilterThatOnlyTouchesTheTimeLeavesTheCharge(t *testing.T) {
	l := newEventLab(t)
	l.nexus("run.nxs", steadyRun(1, 2))
	for _, formula := range []string{"tof_us / 1000 + pulse_time / 100", "pulse_time < 4 or tof_us > 1500", "not (pulse_time < 4 and tof_us > 1500)"} {
		o := l.events("use: derive, columns: {x: "+formula+"}", "use: filter, where: {x: [1, 2]}", anyFlight, "use: curve")
		o.holds("charge", 25)
		o.warns("no account of the filter on x")
	}
	l.events("use: derive, columns: {x: pulse_time < 4 and tof_us > 1500}", "use: filter, where: {x: [0, 1]}", anyFlight, "use: curve").holds("charge", 25)
}

func TestSlicesOfTheEventsOwnTimeShareTheCharge(t *testing.T) {
	l := newEventLab(t)
	l.nexus("run.nxs", steadyRun(1, 2))
	o := l.events("use: derive, columns: {t: pulse_time + tof_us / 1e6}",
		"use: histogram, axes: [{column: t, edges: [0, 2, 10]}, {column: event_id, edges: [0, 9]}]", "use: curve")
	o.holds("charge", 5, 20)
	o.holds("exposure", 2, 8)
}

func TestExposureIsInSeconds(t *testing.T) {
	for unit, seconds := range map[string]float64{"d": 86400, "ms": 1e-3, "": 1} {
		l := newEventLab(t)
		l.fits([]testevents.Column{testevents.NewColumn("TIME", unit, []float64{0.1})}, []event.Interval{{Start: 0, Stop: 0.75}})
		l.events("use: histogram, axes: [{column: time, range: [0, 1], bins: 2}]").holds("exposure", seconds/2, seconds/4)
	}
}

func TestSlicesShareTheCharge(t *testing.T) {
	l, run := newEventLab(t), steadyRun(1, 2)
	run.Charge = []float64{1, 2, 3, 0.1, 5, 6, 7, 8, 9, 10}
	l.nexus("run.nxs", run)
	slices := "use: histogram, axes: [{column: event_id, edges: [1, 2, 3]}, {column: pulse_time, range: [-1, 11], bins: 3}]"
	o := l.events(slices)
	o.holds("charge", 6, 18.1, 27, 6, 18.1, 27)
	o.holds("exposure", 3, 4, 3, 3, 4, 3)
	l.events(slices, "use: curve").holds("charge", 51.1, 51.1)

	o = l.events("use: filter, bad_pulses: 0.3", slices)
	o.holds("pulses", 2, 3, 3, 2, 3, 3)
	o.holds("exposure", 2, 3, 3, 2, 3, 3)
	o.accounts(16, map[string]int64{"in a pulse with under 0.3 of the mean charge": 4})

	o = l.run("use: load_events, carry: {T: temperature}", "use: filter, where: {pulse_time: [0.5, 9]}",
		"use: histogram, axes: [{column: T, range: [270, 330], bins: 3}]", writeResult)
	o.holds("charge", 5, 18.1, 17)
	o.holds("exposure", 2.5, 4, 2)
}

func TestExposureOfAPhaseFold(t *testing.T) {
	l := newEventLab(t)
	l.fits([]testevents.Column{testevents.NewColumn("TIME", "s", []float64{1000.5, 1003, 1011, 1013})}, []event.Interval{{Start: 1000, Stop: 1009}, {Start: 1010.5, Stop: 1012}})
	for _, phase := range []string{"(time - 1000) / 4 % 1", "time % 4 / 4"} {
		o := l.events("use: filter, gti: true", "use: derive, columns: {phase: "+phase+"}", "use: histogram, axes: [{column: phase, range: [0, 1], bins: 4}]")
		o.holds("exposure", 3, 2, 2.5, 3)
		o.holds("count", 1, 0, 0, 2)
	}
	// The time that such a filter leaves is not worked out, and must not be guessed.
	l.events("use: derive, columns: {root: sqrt(time)}", "use: filter, where: {root: [0, 31.7]}", "use: histogram, axes: [{column: time, edges: [0, 2000]}]").
		holds("exposure", math.NaN())
}

func TestAnEventThatAnyBranchTakesIsUsed(t *testing.T) {
	l := newEventLab(t)
	l.nexus("run.nxs", steadyRun(1, 2, 3))
	l.run(loadEvents, "use: filter, where: {pulse_time: [0, 2]}", anyFlight, "use: write, table: early",
		"use: filter, id: masked, from: load_events, mask: [1, 2]", "use: write, table: third",
		"use: filter, id: late, from: load_events, where: {pulse_time: [9, 10]}", anyFlight+", id: again", "use: write, table: late").
		accounts(16, map[string]int64{"pulse_time is outside the filter": 14})
}

func TestWrittenEventsAreThoseThatPass(t *testing.T) {
	l := newEventLab(t)
	l.nexus("run.nxs", steadyRun(5, 6, 7, 8))
	l.file("hot.txt", []byte("5-6\n"))
	o := l.events("use: filter, mask_file: hot.txt, where: {pulse_time: [[1, 2], [9, 10]]}", "use: derive, columns: {tube: event_id // 2}")
	o.holds("event_number", 6, 7, 38, 39)
	o.holds("tof_us", 3000, 4000, 3000, 4000)
	o.holds("tube", 3, 4, 3, 4)
	o.accounts(4, map[string]int64{"in a masked pixel": 20, "pulse_time is outside the filter": 16})

	l.file("again.parquet", []byte(tableFiles(t, o.Output)["result/run.parquet"]))
	l.inputs = "again.parquet"
	l.events("use: filter, where: {tube: [4, 5]}").holds("event_number", 7, 39)
	l.events("use: filter, where: {tube: [9, 10]}").holds("event_number")
}

func TestOnlyTheColumnsInUseAreRead(t *testing.T) {
	l := newEventLab(t)
	l.nexus("run.nxs", steadyRun(make([]uint32, 640)...))
	o := l.events("use: derive, columns: {unused: event_id + 1}", "use: filter, where: {pulse_time: [0, 5]}", anyFlight)
	var read int64
	for _, phase := range o.Phases {
		if phase.Phase == "read" {
			read += phase.Bytes
		}
	}
	if read != 6400*4 {
		t.Errorf("%v bytes were read of 6400 events, whose flight times take 4 each", read)
	}
}

func TestNanosecondsSince1970KeepTheirDigits(t *testing.T) {
	l := newEventLab(t)
	l.fits([]testevents.Column{testevents.NewColumn("stamp", "ns", []int64{1_700_000_000_000_000_001, 1_700_000_000_000_000_003})})
	l.events("use: derive, columns: {t: stamp - 1700000000000000000}").holds("t", 1, 3)
}

func TestWeightedSumsAreExact(t *testing.T) {
	l, random := newEventLab(t), rand.New(rand.NewPCG(3, 4))
	x, w := []float64{0, 0, 0, 0, 0, 0}, []float64{1e30, 1, -1e30, math.NaN(), 1e60, 1e-60}
	exact := [2]*big.Float{new(big.Float).SetPrec(999), new(big.Float).SetPrec(999)}
	for range 5000 {
		weight := random.NormFloat64() * math.Pow10(random.IntN(9))
		x, w = append(x, 1), append(w, weight)
		exact[0].Add(exact[0], big.NewFloat(weight))
		exact[1].Add(exact[1], big.NewFloat(weight*weight))
	}
	l.numbers(x, w)
	o := l.events("use: histogram, weight: y, axes: [{column: x, range: [0, 2], bins: 2}]")
	sum, _ := exact[0].Float64()
	variance, _ := exact[1].Float64()
	if got := o.table("result"); got[0].number("sum") != 1 || got[1].number("sum") != sum || got[1].number("variance") != variance {
		t.Errorf("got %v, want the sums 1 and %v with the variance %v", got, sum, variance)
	}
	o.accounts(5003, map[string]int64{"y is missing, or too large or small for a weight": 3})

	l.numbers([]float64{0, 0, 0}, []float64{1, 2, 4}, []float64{9, 16, -1})
	r := l.events("use: histogram, weight: y, variance: z, axes: [{column: x, edges: [0, 1]}]", "use: curve").table("result")[0]
	if r.list("intensity")[0] != 3 || r.list("sigma")[0] != 5 {
		t.Errorf("got %v, want 3 ± 5", r)
	}
}

func TestSparseTablesHoldTheFilledBinsOfManyPages(t *testing.T) {
	l := newEventLab(t)
	l.numbers([]float64{0, 599, 599, 300}, []float64{7, 599, 599, 0})
	o := l.events("use: histogram, sparse: true, axes: [{column: x, range: [0, 600], bins: 600}, {column: y, range: [0, 600], bins: 600}]")
	o.holds("x_lo", 0, 300, 599)
	o.holds("y_hi", 8, 1, 600)
	o.holds("count", 1, 1, 2)
}

func TestAHistogramPassesOnAsFrames(t *testing.T) {
	l := newEventLab(t)
	l.numbers([]float64{0, 1, 1, 1}, []float64{2, 0, 0, 1}, []float64{0, 0, 0, 1})
	image := "use: histogram, axes: [{column: z, edges: [0, 1, 2]}, {column: x, range: [0, 2], bins: 2}, {column: y, range: [0, 3], bins: 3}]"
	if got := l.events(image, "use: as_frame").table("result"); !slices.Equal(got[0].list("signal"), []float64{0, 0, 1, 2, 0, 0}) || got[1].number("z_lo") != 1 {
		t.Errorf("the frames are %v", got)
	}
	l.events(image, "use: as_frame", "use: frame_stats").holds("max", 2, 1)
	l.events(image+", weight: y", "use: as_frame", "use: frame_stats").holds("sum", 2, 1)
	if files := tableFiles(t, l.run(loadEvents, image, "use: as_frame", writeResult+", format: png").Output); len(files) != 2 {
		t.Errorf("the pictures are %v", slices.Collect(maps.Keys(files)))
	}
}

func TestEachGroupIsDividedByItsOwnReference(t *testing.T) {
	l, vanadium := newEventLab(t), steadyRun(1, 2, 2, 2, 2)
	vanadium.Charge = slices.Repeat([]float64{5}, 10)
	l.nexus("run.nxs", steadyRun(1, 1, 1, 2, 2))
	l.nexus("vanadium.nxs", vanadium)
	axes := "use: histogram, axes: [{column: pulse_time, edges: [0, 2, 10]}, {column: event_id, edges: [1, 2, 3]}, {column: tof_us, edges: [0, 9000]}"
	divide := []string{"use: normalize, monitor: charge", "use: divide, reference: vanadium.nxs"}
	for i, r := range l.events(append([]string{axes + "]", "use: curve"}, divide...)...).table("result") {
		near(t, fmt.Sprint("curve ", i), r.list("intensity")[0], []float64{6, 1}[i%2], 1e-6)
	}
	for i, r := range l.events(append([]string{axes + ", {column: event_time_offset, edges: [0, 9000]}]", "use: as_frame"}, divide...)...).table("result") {
		near(t, fmt.Sprint("frame ", i), r.list("signal")[0], []float64{6, 1}[i%2], 1e-12)
	}
}

func TestASumOfSlicesHasEachPulsesChargeOnce(t *testing.T) {
	l := newEventLab(t)
	l.nexus("run.nxs", steadyRun(1, 1, 1))
	const flights, times = "{column: tof_us, range: [500, 3500], bins: 3}, ", "{column: pulse_time, edges: [0, 2, 10]}, "
	for _, slices := range []string{"", flights, times, flights + times, times + flights} {
		o := l.events("use: histogram, axes: ["+slices+"{column: event_id, edges: [1, 2]}, {column: event_time_offset, edges: [0, 9000]}]",
			"use: as_frame", "use: average, method: sum", "use: normalize, monitor: charge")
		o.holds("charge", 25)
		near(t, "the counts over the charge", o.table("result")[0].list("signal")[0], 30.0/25, 1e-12)
	}
}

func TestSlicesOfAReferenceCountByTheirCharge(t *testing.T) {
	l, vanadium := newEventLab(t), steadyRun(1, 1)
	vanadium.Pulses, vanadium.Charge = []float64{0, 1, 2, 3}, []float64{1, 1, 1, 0.01}
	l.nexus("run.nxs", steadyRun(1))
	l.nexus("vanadium.nxs", vanadium)
	const divide = "use: divide, reference: vanadium.nxs"
	axes := "use: histogram, axes: [{column: pulse_time, edges: [0, 3, 6, 10]}, {column: event_id, edges: [1, 2]}"
	for column, regroup := range map[string][]string{"intensity": {axes + "]", "use: curve"}, "signal": {axes + ", {column: tof_us, edges: [0, 9000]}]", "use: as_frame"}} {
		for i, r := range l.events(append(regroup, "use: normalize, monitor: charge", divide)...).table("result") {
			want, counts := (1/2.5)/(8/3.01), []float64{3, 3, 4}[i]
			near(t, column, r.list(column)[0], want, 1e-6)
			if column == "intensity" {
				near(t, "sigma", r.list("sigma")[0], want*math.Sqrt(1/counts+1.0/8), 1e-6)
			}
		}
		// The last slice begins after the reference has ended, and is no measured 0.
		near(t, "counts over counts", l.events(append(regroup, divide)...).table("result")[2].list(column)[0], 4/(8/2.0), 1e-6)
	}
	l.sameEverywhere(loadEvents, axes+"]", "use: curve", "use: normalize, monitor: charge", divide, writeResult)
	l.refuses([]string{"vanadium.nxs", "pulse_time is outside the filter", "pipeline of its own"},
		loadEvents, "use: filter, where: {pulse_time: [5, 9]}", anyFlight, "use: curve", "use: subtract, reference: vanadium.nxs", writeResult)
}

func TestConversionsFollowBraggAndDeBroglie(t *testing.T) {
	// A neutron of 2200 m/s has 1.7982 Å and 25.299 meV. It takes 5000 µs for 11 m.
	l, run := newEventLab(t), steadyRun(7, 7, 7, 8, 7)
	run.Pulses, run.Charge, run.L1, run.Banks[0].Pixels = []float64{0}, nil, 9, []testevents.Pixel{{ID: 7, X: math.Sqrt(3), Z: 1}, {ID: 8, Y: 2}}
	l.nexus("run.nxs", run)
	l.file("places.csv", []byte("id,L2,two_theta\n7,2,60\n8,2,90\n"))
	for _, source := range []string{"", ", calibration: places.csv, l1: 9", ", calibration: places.csv"} {
		r := l.events("use: convert, to: [wavelength, dspacing, q, energy, two_theta]" + source).table("result")[4]
		for column, want := range map[string]float64{"wavelength": 1.7982, "dspacing": 1.7982, "q": 3.4942, "energy": 25.299, "two_theta": 60} {
			near(t, column, r.number(column), want, 3e-5)
		}
	}
	run.L1 = 0
	l.nexus("run.nxs", run)
	l.refuses([]string{"give it as l1"}, loadEvents, "use: convert, to: q, calibration: places.csv", writeResult)

	l.file("constants.csv", []byte("id,DIFC,DIFA,TZERO,group,use\n7,2000,-3,12,4,1\n8,2000,0,0,5,0\n"))
	o := l.events("use: convert, to: dspacing, calibration: constants.csv")
	for _, r := range o.table("result") {
		d := r.number("dspacing")
		near(t, "the time of flight", 2000*d-3*d*d+12, r.number("tof_us"), 1e-14)
	}
	o.holds("group", 4, 4, 4, 4)
	o.accounts(4, map[string]int64{"in a pixel that the calibration does not use": 1})
}

func TestMistakesAboutEventsAreNamed(t *testing.T) {
	l := newEventLab(t)
	l.nexus("run.nxs", steadyRun(1))
	for stage, want := range map[string]string{
		"use: filter, where: {pulse_tme: [0, 1]}":                                          `did you mean "pulse_time"`,
		"use: filter, gti: true":                                                           "good-time",
		"use: filter, logs: {pressure: [0, 1]}":                                            "pressure",
		"use: convert, to: q":                                                              "as calibration",
		"use: derive, columns: {a: 1 + (2}":                                                `columns.a: it ends where ")"`,
		"use: derive, columns: {tof_us: event_id}":                                         "already",
		"use: histogram, axes: [{column: tof_us, bins: 3}]":                                "either range and bins",
		"use: histogram, axes: [{column: tof_us, edges: [1, 1]}]":                          "above the one before",
		"use: histogram, axes: [{column: q, range: [0, 1], bins: 3, scale: log}]":          "above 0",
		anyFlight + "}\n- {use: as_frame":                                                  "at least 2 axes",
		anyFlight + "}\n- {use: normalize, factor: 2":                                      "put curve or as_frame between",
		anyFlight + "}\n- {use: quantiles}\n- {use: curve":                                 "takes a histogram",
		"use: histogram, axes: [" + strings.Repeat("{column: a, edges: [0, 1]},", 2) + "]": "has an axis already",
	} {
		l.refuses([]string{want}, loadEvents, stage, writeResult)
	}
}

func TestEventTablesAreTheSameEverywhere(t *testing.T) {
	l, random := newEventLab(t), rand.New(rand.NewPCG(5, 6))
	run := steadyRun()
	run.L1, run.Banks = 20, nil
	for bank := range uint32(2) {
		b := testevents.Bank{Name: fmt.Sprint("bank", bank), Events: func(pulse int) (ids []uint32, times []float32) {
			for range 90 * pulse {
				ids, times = append(ids, 20*bank+random.Uint32N(21)), append(times, 20000*random.Float32())
			}
			return ids, times
		}}
		for id := 20 * bank; id < 20*bank+20; id++ {
			b.Pixels = append(b.Pixels, testevents.Pixel{ID: id, X: 1, Z: float64(id)/10 - 2})
		}
		run.Banks = append(run.Banks, b)
	}
	l.nexus("run.nxs", run)
	l.sameEverywhere(loadEvents, "use: filter, logs: {temperature: [290, 330]}, mask: 3", "use: convert, to: [dspacing, energy]",
		"use: derive, columns: {tube: event_id // 10, w: sqrt(energy) - 3}", "use: write, table: events",
		"use: histogram, weight: w, axes: [{column: tube, range: [0, 4], bins: 4}, {column: dspacing, range: [0.3, 4], bins: 50, scale: log}]",
		"use: derive, id: mean, columns: {mean: sum / count}", "use: write, table: bins", "use: quantiles", "use: write, table: quantiles",
		"use: curve, from: histogram", "use: normalize, monitor: charge", "use: divide, reference: run.nxs", "use: write, table: curves, format: xye",
		"use: histogram, id: map, from: convert, sparse: true, axes: [{column: pulse_time, range: [0, 10], bins: 10}, {column: tof_us, range: [0, 2e4], bins: 1300}]",
		"use: write, table: map", "use: as_frame", "use: frame_stats", "use: write, table: stats")
}

func TestMissingUnitsNameTheFieldThatSuppliesThem(t *testing.T) {
	l := newEventLab(t)
	stored := testenv.Must(os.Create(filepath.Join(l.dir, "run.nxs")))(t)
	file := h5write.New(stored)
	file.Subgroup("entry").Attr("NX_class", "NXentry")
	bank := file.Subgroup("entry/events")
	bank.Attr("NX_class", "NXevent_data")
	bank.Dataset("event_id", []uint32{1})
	bank.Dataset("event_time_offset", []uint32{2500})
	if err := errors.Join(file.Close(), stored.Close()); err != nil {
		t.Fatal(err)
	}
	l.refuses([]string{"event_time_offset", "units"}, loadEvents, anyFlight, writeResult)
	l.run(loadEvents+", units: {event_time_offset: ns}", writeResult).holds("tof_us", 2.5)
}
