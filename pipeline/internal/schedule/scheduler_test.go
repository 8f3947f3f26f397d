package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"jobrunner/internal/device"
	"jobrunner/internal/device/cpu"
	"jobrunner/internal/device/devicetest"
	"jobrunner/internal/device/standin"
	"jobrunner/internal/flow"
	"jobrunner/internal/testenv"
	"jobrunner/kernels"
	"jobrunner/pipeline/internal/plan"
)

// gauge knows the most memory that was held at once.
type gauge struct {
	mu         sync.Mutex
	held, peak int64
}

func (g *gauge) add(bytes int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.held += bytes
	g.peak = max(g.peak, g.held)
}

type metered struct {
	device.Device
	resident, pinned gauge
}

func (m *metered) Alloc(bytes int64) (device.Buffer, error) {
	m.resident.add(bytes)
	return m.Device.Alloc(bytes)
}

func (m *metered) Free(b device.Buffer) error {
	m.resident.add(-b.Size)
	return m.Device.Free(b)
}

func (m *metered) AllocPinned(bytes int64) ([]byte, error) {
	m.pinned.add(bytes)
	return m.Device.AllocPinned(bytes)
}

func (m *metered) FreePinned(memory []byte) error {
	m.pinned.add(-int64(len(memory)))
	return m.Device.FreePinned(memory)
}

func open(t *testing.T, dev device.Device, memory int64) *Scheduler {
	limits := plan.NewLimits(dev.Info(), 3, memory)
	limits.Lanes, limits.TileBytes, limits.SentBytes, limits.BlockBytes = 4, 4096, 4096, min(limits.BlockBytes, 256)
	s := New(dev, limits)
	t.Cleanup(func() {
		if err := s.Close(); err != nil && s.lost.Load() == nil {
			t.Error(err)
		}
	})
	return s
}

// job sends a source through both kinds of delay.
type job struct {
	source
	each, last collector
}

func (j *job) run(ctx context.Context, s *Scheduler, observer Observer) error {
	graph, err := plan.Build(&flow.Job{Account: &flow.Account{}}, []plan.Node{
		{ID: "load", Stage: j.source},
		{ID: "each", Stage: delay(false), From: []int{0}}, {ID: "write_each", Stage: &j.each, From: []int{1}},
		{ID: "last", Stage: delay(true), From: []int{0}}, {ID: "write_last", Stage: &j.last, From: []int{3}},
	})
	if err != nil {
		return err
	}
	return s.Run(ctx, graph, observer)
}

func (j *job) check(t *testing.T) {
	t.Helper()
	want := make([]int64, rows)
	for record := range j.records {
		for y := range rows {
			want = append(want, pixel(j.job, record, y))
		}
	}
	if !slices.Equal(slices.Concat(j.each.values, j.last.values), want) || !j.each.closed || !j.last.closed {
		t.Errorf("job %d gave wrong values, or was not closed", j.job)
	}
}

func TestOverlappingJobsKeepTheirOrderWithinAnyBudget(t *testing.T) {
	devicetest.Each(t, kernels.Code(), func(t *testing.T, dev device.Device) {
		for _, memory := range []int64{24 << 10, 60 << 10, 100 << 10, 1 << 20} {
			t.Run(fmt.Sprint(memory), func(t *testing.T) {
				meter := &metered{Device: dev}
				s := open(t, meter, memory)
				var jobs sync.WaitGroup
				for number, records := range []int64{33, 1, 0, 70, 5} {
					jobs.Go(func() {
						var progress atomic.Int64
						j := job{source: source{job: int64(number), records: records}}
						if err := j.run(t.Context(), s, Observer{Progress: func(n int64) { progress.Add(n) }}); err != nil || progress.Load() != records {
							t.Errorf("%d of %d records: %v", progress.Load(), records, err)
						}
						j.check(t)
					})
				}
				if jobs.Wait(); max(meter.resident.peak, meter.pinned.peak) > memory {
					t.Errorf("it held %d bytes on the device and %d pinned", meter.resident.peak, meter.pinned.peak)
				}
			})
		}
	})
}

func TestTheNextJobIsReadWhileTheLastIsWritten(t *testing.T) {
	s := open(t, devicetest.Watch(t, cpu.Open()), 0)
	writing, read := make(chan struct{}), make(chan struct{})
	first := job{source: source{records: 1}, each: collector{onWrite: func() { close(writing); <-read }}}
	second := job{source: source{job: 1, records: 1, onRead: func() { close(read) }}}
	done := make(chan error)
	go func() { done <- first.run(t.Context(), s, Observer{}) }()
	<-writing
	if err := errors.Join(second.run(t.Context(), s, Observer{}), <-done); err != nil {
		t.Fatal(err)
	}
	first.check(t)
	second.check(t)
}

func TestAFailedJobLeavesTheSchedulerReady(t *testing.T) {
	devicetest.Each(t, kernels.Code(), func(t *testing.T, dev device.Device) {
		s := open(t, dev, 0)
		ctx, cancel := context.WithCancel(t.Context())
		for want, j := range map[string]*job{
			"load: record 41 is unreadable": {source: source{records: 200, failFrom: 41}},
			"internal error":                {source: source{records: 200}, last: collector{onWrite: func() { panic("oops") }}},
			"context canceled":              {source: source{records: 1e9}, each: collector{onWrite: cancel}},
		} {
			err := j.run(map[bool]context.Context{true: ctx, false: t.Context()}[j.records == 1e9], s, Observer{})
			if err == nil || !strings.HasPrefix(err.Error(), want) || !j.each.aborted || j.each.closed {
				t.Errorf("the error is %v, want %q and an aborted table", err, want)
			}
			next := job{source: source{job: 1, records: 30}}
			if err := next.run(t.Context(), s, Observer{}); err != nil {
				t.Fatal(err)
			}
			next.check(t)
		}
	})
}

func TestNoFailedDriverCallIsMissed(t *testing.T) {
	for _, call := range []string{"alloc", "upload", "download"} {
		for n := 1; n <= 4; n++ {
			t.Run(fmt.Sprint(call, n), func(t *testing.T) {
				s := open(t, devicetest.Emulated(t, standin.CUDA, kernels.Code(), standin.Options{FailCall: n, FailOnly: call}), 0)
				j := job{source: source{records: 100}}
				if err := j.run(t.Context(), s, Observer{}); err == nil || j.each.closed {
					t.Errorf("the job ended with %v", err)
				}
			})
		}
	}
}

func TestEveryTileIsTimedInEveryPhase(t *testing.T) {
	devicetest.EachGPU(t, kernels.Code(), func(t *testing.T, dev device.Device) {
		var mu sync.Mutex
		tiles := map[string][]int64{}
		j := job{source: source{records: 20}}
		testenv.Must(0, j.run(t.Context(), open(t, dev, 0), Observer{Timing: func(timing Timing) {
			mu.Lock()
			defer mu.Unlock()
			if name := timing.Stage + " " + timing.Phase; timing.Tile >= 0 && !slices.Contains(tiles[name], timing.Tile) {
				tiles[name] = append(tiles[name], timing.Tile)
			}
		}}))(t)
		for _, name := range []string{"load read", "load upload", "load compute", "each compute", "each download", "write_each write"} {
			if len(tiles[name]) != 5 {
				t.Errorf("%s was timed for the tiles %v", name, tiles[name])
			}
		}
	})
}
