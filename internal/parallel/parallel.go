// Package parallel spreads a loop over the threads that the process may use.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls do for 0 to n-1, in any order, and returns when all calls have.
func Each(n int64, do func(i int64)) {
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < n; i = next.Add(1) - 1 {
			do(i)
		}
	}
	var others sync.WaitGroup
	for range min(n, Threads()) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}

// Threads is the most calls that Each makes at once.
func Threads() int64 { return int64(runtime.GOMAXPROCS(0)) }
