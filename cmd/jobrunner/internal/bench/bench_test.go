package bench

import (
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/device"
	"jobrunner/internal/device/cpu"
	"jobrunner/internal/device/devicetest"
	"jobrunner/internal/device/standin"
	"jobrunner/internal/testenv"
	"jobrunner/kernels"
)

func runTiny(dev device.Device, names ...string) (*Report, error) {
	return Run(dev, Options{Names: names, Rounds: 1, Threads: 2, Memory: leastMemory}, func(string) {})
}

func TestEveryBenchmarkPassesItsChecks(t *testing.T) {
	devicetest.Each(t, kernels.Code(), func(t *testing.T, dev device.Device) {
		report := testenv.Must(Merge([]*Report{testenv.Must(runTiny(dev))(t)}))(t)
		if len(report.Benchmarks) != len(Names()) || report.Limit == "" {
			t.Errorf("%d benchmarks ran, and the limit is %q", len(report.Benchmarks), report.Limit)
		}
	})
}

// lazy is a device that leaves out its launches once it has been asked for so many.
type lazy struct {
	device.Device
	willing, asked int
}

type lazyQueue struct {
	device.Queue
	of *lazy
}

func (d *lazy) NewQueue() (device.Queue, error) {
	q, err := d.Device.NewQueue()
	return lazyQueue{q, d}, err
}

func (q lazyQueue) Launch(kernel string, grid device.Grid, fields []uint64) {
	if q.of.asked++; q.of.asked <= q.of.willing {
		q.Queue.Launch(kernel, grid, fields)
	}
}

func TestWorkLeftUndoneFailsTheBenchmark(t *testing.T) {
	dev := devicetest.Emulated(t, standin.CUDA, kernels.Code(), standin.Options{})
	for _, name := range Names()[2:] {
		if _, err := runTiny(&lazy{Device: dev}, name); err == nil || !strings.Contains(err.Error(), "check before timing") {
			t.Errorf("%s without any kernel: %v", name, err)
		}
	}
	// Each of the six variants launches at most two kernels to warm up.
	if _, err := runTiny(&lazy{Device: dev, willing: 12}, "histogram"); err == nil || !strings.Contains(err.Error(), "check after timing") {
		t.Errorf("histograms whose timed kernels were left out: %v", err)
	}
}

func TestAFailedAllocationIsAnErrorAndLeaksNothing(t *testing.T) {
	dev := devicetest.Emulated(t, standin.CUDA, kernels.Code(), standin.Options{FailOnly: "alloc", FailCall: 3})
	if _, err := runTiny(dev, "reduce"); err == nil || !strings.Contains(err.Error(), "--memory") {
		t.Error(err)
	}
}

func TestAPieceThatDiffersFromTheFileFailsItsCheck(t *testing.T) {
	r := newRig(devicetest.Watch(t, cpu.Open()), Options{Threads: 2, Memory: leastMemory})
	s := r.source()
	v := r.feeder("read", s, s.pieces(), false)
	testenv.Must(v.run())(t)
	testenv.Must(s.file.WriteAt([]byte("other bytes"), (s.pieces()-1)*s.pieceBytes))(t)
	if v.check() == nil {
		t.Error("the check passed")
	}
	if err := r.release(); err != nil {
		t.Error(err)
	}
}

func TestVariantsRotateAndPairsAlternate(t *testing.T) {
	named := func(name string) *variant { return &variant{Result: Result{Variant: name}} }
	var e experiment
	e.add(named("a"), named("A"))
	e.add(named("b"))
	e.add(named("c"))
	for round, want := range []string{"aAbc", "bcAa", "caAb", "Aabc"} {
		var got string
		for _, v := range e.order(round) {
			got += v.Variant
		}
		if got != want {
			t.Errorf("round %d runs %s, want %s", round, got, want)
		}
	}
}

func process(dev string, results ...*Result) *Report {
	return &Report{Device: device.Info{Name: dev}, Benchmarks: []Benchmark{{Results: results}}}
}

func result(variant string, work Work, seconds ...float64) *Result {
	r := &Result{Variant: variant, Work: work}
	for _, s := range seconds {
		r.Samples = append(r.Samples, Sample{Seconds: s})
	}
	return r
}

func TestTheMedianIsThatOfTheProcessesMedians(t *testing.T) {
	var processes []*Report
	for _, seconds := range [][]float64{{9, 1, 2}, {3, 5}, {20, 30, 10}} {
		processes = append(processes, process("cpu", result("sum", Work{Items: 8}, seconds...)))
	}
	r := testenv.Must(Merge(processes))(t).Benchmarks[0].Results[0]
	got := []float64{r.Min, r.Median, r.Mean, r.Range[0], r.Range[1], r.Rate, float64(r.Samples[7].Process)}
	if want := []float64{1, 4, 10, 2, 20, 2, 3}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheLimitIsTheSlowestStep(t *testing.T) {
	for _, c := range []struct {
		device                   string
		cache, storage, bus, fed float64 // GB/s, for frames of 2 MB
		frames                   float64
		want                     string
	}{
		{"cuda:0", 40, 0, 53, 36, 19600, "by reading from the page cache, to about 18,000 frames/s; the kernels could take 20,000"},
		{"cuda:0", 40, 0, 12, 11, 19600, "by the bus, to about 5,500 frames/s"},
		{"cuda:0", 40, 0.5, 12, 11, 19600, "by reading from storage, to about 250 frames/s"},
		{"cuda:0", 40, 0, 53, 36, 3000, "by the kernels on cuda:0, to about 3,000 frames/s"},
		{"cpu", 2, 0, 0, 0, 250, "by the kernels on cpu, to about 200 frames/s"},
	} {
		results := []*Result{result(wholeChain, Work{Items: 1, Bytes: 2e6}, 1/c.frames)}
		for variant, rate := range map[string]float64{fromCache: c.cache, fromStorage: c.storage, upload: c.bus, feed: c.fed} {
			if rate > 0 {
				results = append(results, result(variant, Work{Items: 1e9}, 1/rate))
			}
		}
		if got := testenv.Must(Merge([]*Report{process(c.device, results...)}))(t).Limit; !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
