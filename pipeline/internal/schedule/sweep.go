package schedule

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"time"

	"jobrunner/internal/device"
	"jobrunner/internal/fault"
	"jobrunner/internal/flow"
	"jobrunner/pipeline/internal/plan"
)

// sweep is a pass in progress.
type sweep struct {
	*plan.Pass
	scheduler *Scheduler
	number    int
	layout    plan.Layout
	account   *flow.Account
	observer  Observer

	lease  *lease
	events []device.Event // by vertex, for those that take tiles in order
	hosts  []*host        // by sink
	found  []int64        // by vertex: the records so far, for those that take found ones in order
	stop   context.CancelCauseFunc
	cause  func() error // of the stop, or nil

	mu      sync.Mutex // guards how far each tile has come
	changed *sync.Cond
}

func (sw *sweep) run(ctx context.Context) error {
	// A tile fails the sweep only when its turn to be written comes, so the first bad frame is the one reported.
	ctx, sw.stop = context.WithCancelCause(ctx)
	defer sw.stop(nil)
	sw.cause = func() error { return context.Cause(ctx) }
	var tiles sync.WaitGroup
	if err := fault.Guard(func() error { return sw.dispatch(ctx, &tiles) }); err != nil {
		sw.stop(err)
	}
	tiles.Wait()
	return sw.closeHosts(cmp.Or(context.Cause(ctx), sw.release()))
}

// dispatch starts the tiles as slots come free. The next pass may start its own as soon as it returns.
func (sw *sweep) dispatch(ctx context.Context, tiles *sync.WaitGroup) error {
	s := sw.scheduler
	if err := acquire(ctx, s.turn); err != nil {
		return err
	}
	defer func() { <-s.turn }()
	if err := sw.setUp(); err != nil {
		return err
	}
	var previous *tile
	number, count := int64(0), sw.TileCount(sw.layout)
	for box := range sw.Tiles(sw.layout) {
		s.seating <- struct{}{}
		slot := s.store.takeSlot()
		s.threads <- struct{}{}
		<-s.seating
		t := newTile(sw, slot, box, number, previous)
		t.last = number == count-1
		tiles.Go(func() { t.run(ctx) })
		if s.limits.OnHost {
			// Tiles that hand their threads to each other would keep a signal, or a finished sync, waiting for up to 0.6 s.
			runtime.Gosched()
		}
		if previous, number = t, number+1; ctx.Err() != nil {
			break
		}
	}
	return nil
}

func (sw *sweep) setUp() (err error) {
	start := time.Now()
	if sw.lease, err = sw.scheduler.store.admit(sw.layout); err != nil {
		return err
	}
	sw.events, sw.found = make([]device.Event, len(sw.Vertices)), make([]int64, len(sw.Vertices))
	for i, v := range sw.Vertices {
		if sw.inOrder(v) {
			event, err := sw.scheduler.store.dev.NewEvent()
			if err != nil {
				return err
			}
			sw.events[i] = event
		}
	}
	sw.report(Timing{Tile: -1, Stage: sw.Vertices[0].ID, Phase: Setup, Start: start, Duration: time.Since(start), Bytes: sw.layout.Constants})
	return nil
}

// inOrder reports whether each tile must wait for the one before it at this vertex.
// If tiles are bands, every step's memory is shared, so they all wait at the first.
func (sw *sweep) inOrder(v *plan.Vertex) bool {
	if sw.layout.BandRows > 0 {
		return v == sw.Vertices[0]
	}
	return v.Step.Needs.Serial
}

func (sw *sweep) release() (err error) {
	for _, event := range sw.events {
		if event != nil {
			err = cmp.Or(err, event.Close())
		}
	}
	if sw.lease != nil {
		err = cmp.Or(err, sw.scheduler.store.release(sw.lease))
	}
	return err
}

func (sw *sweep) report(t Timing) {
	if t.Pass = sw.number; sw.observer.Timing != nil {
		sw.observer.Timing(t)
	}
}
