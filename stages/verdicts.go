package stages

import (
	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/expr"
	"jobrunner/internal/flow"
	"jobrunner/kernels"
)

// verdictTally counts by reason the events that one step rejects.
type verdictTally struct {
	reasons  []string
	verdicts device.Buffer
	counts   flow.Mirror
}

func newVerdictTally(m flow.Memory, records int64, reasons []string) *verdictTally {
	return &verdictTally{reasons, m.Scratch(records), m.Mirror(8 * (expr.MaxReasons + 1))}
}

// settle follows the kernel that gives the verdicts. They are good until another step settles the same block.
func (t *verdictTally) settle(w flow.Work, block flow.Block) {
	fates, note, later := block.Fates, block.Fates.Account.Pardon, t.verdicts
	if fates.Verdicts.Size == 0 {
		fates.Verdicts, fates.Reasons, note, later = t.verdicts, t.reasons, fates.Account.Reject, device.Buffer{}
	}
	t.gather(w, fates.Reasons, note, func(tallies device.Buffer) { kernels.TallyVerdicts(w, fates.Verdicts, later, block.N, tallies) })
}

// gather notes what the queued work adds to the tallies.
func (t *verdictTally) gather(w flow.Work, reasons []string, note func(reason string, count int64), work func(tallies device.Buffer)) {
	w.Zero(t.counts.Device)
	work(t.counts.Device)
	t.counts.Download(w)
	w.Then(func() error { return t.report(reasons, note) })
}

func (t *verdictTally) report(reasons []string, note func(reason string, count int64)) error {
	for i, reason := range reasons {
		if count := dtype.View[int64](t.counts.Host)[i+1]; count > 0 {
			note(reason, count)
		}
	}
	return nil
}

// eachTile gives a function to call for every block. The blocks of a tile share the tallies, which it clears and has reported.
func (t *verdictTally) eachTile(reasons []string) func(flow.Work) {
	var tallying bool
	return func(w flow.Work) {
		if account := w.Account(); !tallying {
			tallying = true
			w.Zero(t.counts.Device)
			w.Then(func() error {
				tallying = false
				return t.report(reasons, func(reason string, n int64) { account.Count("pixels in no bin: "+reason, n) })
			})
		}
	}
}
