package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// spareProcessors is how many goroutines can be in blocking system calls at once without idling a core.
const spareProcessors = 4

var spare struct {
	sync.Mutex
	users   int
	threads atomic.Int64 // those of before, while there are spare processors
}

// ExpectBlocking prepares for work that syncs many files, until end is called. A goroutine that blocks in the kernel keeps
// its processor until the runtime notices, so this adds some. A process that is held to fewer threads than cores gets none.
func ExpectBlocking() (end func()) {
	spare.Lock()
	defer spare.Unlock()
	if spare.users++; spare.users == 1 && runtime.GOMAXPROCS(0) == runtime.NumCPU() {
		spare.threads.Store(int64(runtime.NumCPU()))
		runtime.GOMAXPROCS(runtime.NumCPU() + spareProcessors)
	}
	return func() {
		spare.Lock()
		defer spare.Unlock()
		if spare.users--; spare.users == 0 && spare.threads.Load() > 0 {
			runtime.GOMAXPROCS(runtime.NumCPU())
			spare.threads.Store(0)
		}
	}
}
