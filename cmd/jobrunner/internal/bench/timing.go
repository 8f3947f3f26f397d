package bench

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"jobrunner/internal/device"
	"jobrunner/internal/flow"
)

const (
	warmUps       = 5
	enoughSamples = 3
)

// experiment is a benchmark that is ready to be timed.
type experiment struct {
	data string // what the variants work on
	// The groups are rotated from round to round, and the order within each alternates.
	groups [][]*variant
	// A variant that has taken longer than this sits out the remaining rounds, once it has enough samples.
	patience time.Duration
}

func (e *experiment) add(group ...*variant) { e.groups = append(e.groups, group) }

// variant is one piece of work to time.
type variant struct {
	Result
	// run does the work once, and gives the time that counts.
	run func() (time.Duration, error)
	// check judges what the last run left.
	check func() error
	spent time.Duration
}

func (e *experiment) measure(rounds int) error {
	all := slices.Concat(e.groups...)
	for _, v := range all {
		if err := v.warmUp(min(warmUps, rounds), e.patience/2); err != nil {
			return fmt.Errorf("%s: %w", v.Variant, err)
		}
	}
	for round := range rounds {
		for position, v := range e.order(round) {
			if err := v.sample(round+1, position+1); err != nil {
				return fmt.Errorf("%s: %w", v.Variant, err)
			}
		}
	}
	for _, v := range all {
		if err := v.check(); err != nil {
			return fmt.Errorf("%s: the check after timing failed: %w", v.Variant, err)
		}
	}
	return nil
}

func (e *experiment) order(round int) (order []*variant) {
	for i := range e.groups {
		group := slices.Clone(e.groups[(round+i)%len(e.groups)])
		if round%2 == 1 {
			slices.Reverse(group)
		}
		order = append(order, group...)
	}
	return slices.DeleteFunc(order, func(v *variant) bool { return v.spent > e.patience && len(v.Samples) >= enoughSamples })
}

func (v *variant) warmUp(runs int, patience time.Duration) error {
	for run, began := 0, time.Now(); run == 0 || run < runs && time.Since(began) < patience; run++ {
		if _, err := v.run(); err != nil {
			return err
		}
	}
	if err := v.check(); err != nil {
		return fmt.Errorf("the check before timing failed: %w", err)
	}
	return nil
}

func (v *variant) sample(round, position int) error {
	began := time.Now()
	took, err := v.run()
	wall := time.Since(began)
	if err == nil && took <= 0 {
		err = fmt.Errorf("the clock gave the impossible interval %v", took)
	}
	v.Samples = append(v.Samples, Sample{Round: round, Position: position, Seconds: took.Seconds(), WallSeconds: wall.Seconds()})
	v.spent += wall
	return err
}

// task is one worker's part of a variant.
type task struct {
	work func(device.Queue)
	// results are zeroed before the work and copied back after it. Only the wall time includes that.
	results []flow.Mirror
	// finish, if set, is the host's part, which also counts only in the wall time.
	finish func()
	check  func(device.Queue) error
}

// onDevice makes a variant that is timed by the device's clock. each is one worker's amount of work.
func (r *rig) onDevice(name string, each Work, newTask func(worker int) task) *variant {
	tasks := make([]task, len(r.queues))
	for worker := range tasks {
		tasks[worker] = newTask(worker)
	}
	each.Items, each.Bytes = each.Items*int64(len(tasks)), each.Bytes*int64(len(tasks))
	return &variant{
		Result: Result{Variant: name, Work: each},
		run:    func() (time.Duration, error) { return r.runTasks(tasks) },
		check: func() (err error) {
			for worker, t := range tasks {
				err = cmp.Or(err, t.check(r.queues[worker]))
			}
			return err
		},
	}
}

func (r *rig) runTasks(tasks []task) (time.Duration, error) {
	var group errgroup.Group
	stamps := make([][]time.Time, len(tasks))
	for worker, t := range tasks {
		group.Go(func() (err error) {
			stamps[worker], err = t.run(r.queues[worker])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	all := slices.Concat(stamps...)
	return slices.MaxFunc(all, time.Time.Compare).Sub(slices.MinFunc(all, time.Time.Compare)), nil
}

// stampedQueue keeps its stamps and its failure past a Sync, so that timed work may wait for the device.
type stampedQueue struct {
	device.Queue
	stamps []time.Time
	err    error
}

func (q *stampedQueue) Sync() ([]time.Time, error) {
	stamps, err := q.Queue.Sync()
	q.stamps, q.err = append(q.stamps, stamps...), cmp.Or(q.err, err)
	return q.stamps, q.err
}

func (t *task) run(queue device.Queue) ([]time.Time, error) {
	q := &stampedQueue{Queue: queue}
	for _, result := range t.results {
		q.Zero(result.Device)
	}
	q.Stamp()
	t.work(q)
	q.Stamp()
	for _, result := range t.results {
		result.Download(q)
	}
	stamps, err := q.Sync()
	if err == nil && t.finish != nil {
		t.finish()
	}
	return stamps, err
}
