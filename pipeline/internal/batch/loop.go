package batch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"jobrunner/internal/device"
	"jobrunner/internal/flow"
	"jobrunner/internal/record"
	"jobrunner/pipeline/internal/outdir"
	"jobrunner/pipeline/internal/plan"
	"jobrunner/pipeline/internal/schedule"
)

// loop runs the jobs that are due. An error means that none could be.
func (n *run) loop(ctx context.Context) error {
	for _, row := range n.ledger.rows {
		if row.Status == record.Failed {
			n.logEnd(row, nil)
		}
	}
	n.ledger.change(func() { n.ledger.report(nil) })
	if len(n.ledger.due) == 0 || ctx.Err() != nil {
		return nil
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var refusal error
	go func() { // while the first jobs are planned
		defer close(n.ready)
		var e *engine
		if e, refusal = n.prepare(ctx); refusal != nil {
			stop(refusal)
		} else {
			n.engine = e.newLine()
		}
	}()
	n.runner.queue(ctx, len(n.ledger.due), func(k int, p place) { n.runJob(ctx, n.ledger.due[k], p) })
	<-n.ready
	return refusal
}

// maxAttempts allows for a few other runs' sweeping the job's temporary files away, and for a change of decoder.
const maxAttempts = 4

func (n *run) runJob(ctx context.Context, i int, p place) {
	var a *attempt
	var err error
	onHost := false
	for range maxAttempts {
		a = n.attempt(&n.verdicts[i], n.runner.cache, n.log)
		a.onHost = onHost
		n.ledger.begin(i, a)
		err = n.try(ctx, i, a, p)
		swept := slices.ContainsFunc(a.drafts, func(d *outdir.Draft) bool { return d.Swept(err) })
		onHost = onHost || errors.Is(err, flow.ErrDecodeOnHost)
		if a.discard(); !swept && onHost == a.onHost {
			break
		}
	}
	n.record.EndJob(a.name)
	if err != nil && ctx.Err() != nil {
		return // the ledger takes it as cancelled
	}
	row := record.Job{Name: a.name, Source: a.source, Status: record.Done, Reason: a.reason()}
	made := map[*product]*outdir.State{}
	if err == nil {
		for k, p := range a.making {
			made[p] = a.drafts[k].State
		}
	} else {
		for _, draft := range a.drafts {
			err = draft.Explain(err)
		}
		row.Status, row.Reason = failure(err)
		n.displaceStale(a)
	}
	row.Account = record.NewAccount(a.account.Totals(), row.Status)
	n.logEnd(row, err)
	if row.UsedNothing() {
		a.log.Warn("the job is done, but all that it read was rejected", zap.Any("reasons", a.account.Totals().Reasons))
	}
	n.ledger.end(i, row, made)
	if n.ended != nil {
		n.ended(a, row.Status)
	}
}

const stackStart = "\ngoroutine "

// failure is the status and reason of a job that ended with err. A panic's stack is left to the log.
func failure(err error) (record.Status, string) {
	reason, _, _ := strings.Cut(err.Error(), stackStart)
	if _, incomplete := errors.AsType[flow.Incomplete](err); incomplete {
		return record.Incomplete, reason
	}
	return record.Failed, reason
}

func (n *run) try(ctx context.Context, i int, a *attempt, p place) error {
	err := n.compute(ctx, i, a, p)
	p.begun()
	if a.main.release(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := a.conclude(err); err != nil {
		return err
	}
	plots, start := a.keepPlots(n.plots), time.Now()
	err = a.commit(record.NewAccount(a.account.Totals(), record.Done), plots)
	n.record.Time(record.Timing{Job: a.name, Tile: -1, Stage: "commit", Phase: schedule.Write, Device: host, Start: start, Duration: time.Since(start)})
	return err
}

// host is the device of timings that no device has a part in.
const host = "cpu"

// compute takes a job from its headers to closed drafts.
func (n *run) compute(ctx context.Context, i int, a *attempt, p place) error {
	failure := n.plan(i, a)
	l, next, err := n.enter(ctx, a, p, failure)
	if err != nil {
		return err
	}
	defer next()
	l.jobs.Add(1)
	defer l.jobs.Add(-1)
	name := l.device.Info().Name
	observer := schedule.Observer{Timing: func(t schedule.Timing) {
		next()
		if p.begun(); t.Phase == schedule.Read {
			n.ledger.read(t.Start)
		}
		n.record.Time(record.Timing{
			Job: a.name, Device: name, Pass: t.Pass, Slot: t.Slot, Tile: t.Tile, Stage: t.Stage, Phase: t.Phase,
			Start: t.Start, Duration: t.Duration, Bytes: t.Bytes,
		})
	}}
	a.nested = func(ctx context.Context, graph *plan.Graph) error {
		return l.scheduler.Run(ctx, graph, schedule.Observer{Timing: observer.Timing})
	}
	observer.Progress = func(records int64) { n.ledger.advance(i, records) }
	err = l.scheduler.Run(ctx, a.graph, observer)
	if errors.Is(err, device.ErrLost) && n.engine.lose(l.lane, err) {
		n.log.Error("the device is lost, and its jobs fail; finished jobs are kept, so run again", zap.String("device", name), zap.Error(err))
	}
	return err
}

func (n *run) plan(i int, a *attempt) error {
	select {
	case <-n.ready:
		if n.engine != nil && n.engine.failure() != nil {
			return n.engine.failure()
		}
	default:
	}
	start := time.Now()
	err := a.plan()
	n.record.Time(record.Timing{Job: a.name, Tile: -1, Stage: "plan", Phase: schedule.Setup, Device: host, Start: start, Duration: time.Since(start)})
	if err == nil {
		n.ledger.plan(i, a.graph.Passes[len(a.graph.Passes)-1].Records, unit(a.graph))
	}
	return err
}

// enter waits for the job's turn and then, unless planning has failed, admits it and finds it a device.
func (n *run) enter(ctx context.Context, a *attempt, p place, failure error) (_ *berth, next func(), _ error) {
	<-p.turn
	defer p.pass()
	<-n.ready
	if err := cmp.Or(context.Cause(ctx), failure); err != nil {
		return nil, nil, err
	}
	if err := a.admit(); err != nil {
		return nil, nil, err
	}
	return n.engine.take(ctx)
}

func (n *run) displaceStale(a *attempt) {
	for _, f := range a.findings {
		if !f.stale {
			continue
		}
		if err := n.tables[f.table].Displace(a.name); err != nil {
			a.log.Error("an outdated table could not be moved to _old", zap.String("table", f.table), zap.Error(err))
		}
	}
}

func (n *run) logEnd(row record.Job, err error) {
	level, fields := zap.ErrorLevel, []zap.Field{zap.String("job", row.Name), zap.String("reason", row.Reason)}
	switch {
	case row.Status == record.Done:
		level, fields = zap.InfoLevel, append(fields, zap.Int64("used", row.Used), zap.Int64("rejected", row.Rejected))
	case errors.Is(err, device.ErrLost):
		level = zap.DebugLevel // one line has spoken for them all
	case err != nil && strings.Contains(err.Error(), stackStart):
		fields = append(fields, zap.Error(err))
	}
	n.log.Log(level, record.JobEnded+string(row.Status), fields...)
}
