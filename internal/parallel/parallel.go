// Package parallel spreads a loop over the threads that the process may use.
package parallel

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls do for 0 to n-1, in any order, and returns when all calls have.
func Each(n int64, do func(i int64)) { Among(Threads(), n, do) }

// Among is Each with at most this many calls at once, for work that mostly waits, as for a file server.
func Among[N int | int64](workers, n N, do func(i N)) {
	var next atomic.Int64
	work := func() {
		for i := N(next.Add(1)) - 1; i < n; i = N(next.Add(1)) - 1 {
			do(i)
		}
	}
	var others sync.WaitGroup
	for range int(min(n, workers)) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}

// Threads is the most calls that Each makes at once.
func Threads() int64 { return cmp.Or(spare.threads.Load(), int64(runtime.GOMAXPROCS(0))) }
