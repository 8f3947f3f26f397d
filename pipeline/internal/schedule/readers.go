package schedule

import (
	"sync"

	"jobrunner/pipeline/internal/plan"
)

// readers is the pool of threads that feed a GPU, since one copies only a tenth of what the bus can take.
// On the CPU each tile is read by its own thread, which then has the bytes in its cache.
type readers struct {
	mu    sync.Mutex // held while a tile queues its pieces, so that the oldest tile finishes first
	tasks chan func()
}

func newReaders(limits plan.Limits) *readers {
	r := &readers{}
	if limits.OnHost {
		return r
	}
	r.tasks = make(chan func(), limits.Threads)
	for range limits.Threads {
		go func() {
			for task := range r.tasks {
				task()
			}
		}()
	}
	return r
}

func (r *readers) close() {
	if r.tasks != nil {
		close(r.tasks)
	}
}

func (r *readers) each(n int, piece func(int)) {
	if r.tasks == nil {
		for i := range n {
			piece(i)
		}
		return
	}
	var pending sync.WaitGroup
	pending.Add(n)
	r.mu.Lock()
	for i := range n {
		r.tasks <- func() { piece(i); pending.Done() }
	}
	r.mu.Unlock()
	pending.Wait()
}
