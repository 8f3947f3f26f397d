package schedule

import (
	"fmt"
	"slices"
	"time"

	"jobrunner/internal/device"
	"jobrunner/internal/flow"
)

// work is a tile's view of its queue: it times what is queued, and keeps the checks to be made afterwards.
type work struct {
	device.Queue
	stage   string // now queueing
	account *flow.Account
	spans   []Timing    // one for each pair of stamps
	stamps  []time.Time // that Await has collected
	failure error       // that Await has met, which the queue reports only once
	checks  []func() error
}

// Then implements flow.Work.
func (w *work) Then(check func() error) {
	stage := w.stage
	w.checks = append(w.checks, func() error {
		if err := check(); err != nil {
			return fmt.Errorf("%s: %w", stage, err)
		}
		return nil
	})
}

// Await implements flow.Work.
func (w *work) Await() error {
	stamps, err := w.Sync()
	if w.stamps = append(w.stamps, stamps...); w.failure == nil {
		w.failure = err
	}
	return w.failure
}

// Account implements flow.Work.
func (w *work) Account() *flow.Account { return w.account }

func (w *work) begin() { w.Stamp() }

func (w *work) end(stage, phase string, bytes int64) {
	w.Stamp()
	w.spans = append(w.spans, Timing{Stage: stage, Phase: phase, Bytes: bytes})
}

// settle waits for the queue and makes the checks. It adds up the blocks' times by stage and phase.
func (w *work) settle() (timings []Timing, err error) {
	err = w.Await()
	spans, stamps, checks := w.spans, w.stamps, w.checks
	w.spans, w.stamps, w.checks = nil, nil, nil
	if err != nil {
		return nil, err
	}
	for i, span := range spans {
		k := slices.IndexFunc(timings, func(t Timing) bool { return t.Stage == span.Stage && t.Phase == span.Phase })
		if k < 0 {
			k, timings = len(timings), append(timings, Timing{Stage: span.Stage, Phase: span.Phase, Start: stamps[2*i]})
		}
		timings[k].Duration += stamps[2*i+1].Sub(stamps[2*i])
		timings[k].Bytes += span.Bytes
	}
	for _, check := range checks {
		if err := check(); err != nil {
			return timings, err
		}
	}
	return timings, nil
}
