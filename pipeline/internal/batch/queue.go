package batch

import (
	"context"
	"sync"

	"jobrunner/internal/parallel"
)

// maxInFlight is reached only when many short jobs wait for their syncs, which then overlap.
const maxInFlight = 64

// manyJobs is the least for which the time in syncs may matter.
const manyJobs = 2 * maxInFlight

// lookAhead is how many jobs may be planned and not yet begun. Each holds its files open and its set-up in memory.
func (r *Runner) lookAhead() int { return min(max(2, r.machine.Threads/2), 8) }

// place is a job's place in the queue. Jobs are planned side by side, but are admitted and begin in order.
type place struct {
	turn  <-chan struct{} // closed when the job before has been admitted
	pass  func()          // gives the turn to the job after
	begun func()          // lets another job be planned
}

// queue calls do for 0 to count-1, side by side, until ctx ends.
func (r *Runner) queue(ctx context.Context, count int, do func(i int, p place)) {
	if count >= manyJobs {
		defer parallel.ExpectBlocking()()
	}
	crew := crew{idle: make(chan func())}
	inFlight, ahead, turn := make(chan struct{}, maxInFlight), make(chan struct{}, r.lookAhead()), make(chan struct{})
	close(turn)
	for i := range count {
		inFlight <- struct{}{}
		if ahead <- struct{}{}; ctx.Err() != nil {
			break
		}
		next := make(chan struct{})
		p := place{turn, sync.OnceFunc(func() { close(next) }), sync.OnceFunc(func() { <-ahead })}
		crew.start(func() {
			do(i, p)
			<-p.turn
			p.pass()
			p.begun()
			<-inFlight
		})
		turn = next
	}
	close(crew.idle)
	crew.Wait()
}

// crew hands work to a goroutine that has finished its own, if there is one, since its stack has already grown.
type crew struct {
	sync.WaitGroup
	idle chan func()
}

func (c *crew) start(work func()) {
	select {
	case c.idle <- work:
	default:
		c.Go(func() {
			work()
			for next := range c.idle {
				next()
			}
		})
	}
}
