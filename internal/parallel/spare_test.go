package parallel

import (
	"runtime"
	"testing"
)

func TestSpareProcessorsLastUntilTheLastUserEndsAndAddNoThreads(t *testing.T) {
	cores := runtime.NumCPU()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	first, second := ExpectBlocking(), ExpectBlocking()
	if first(); runtime.GOMAXPROCS(0) != cores+spareProcessors || Threads() != int64(cores) {
		t.Errorf("%d processors and %d threads on %d cores", runtime.GOMAXPROCS(0), Threads(), cores)
	}
	if second(); runtime.GOMAXPROCS(0) != cores {
		t.Errorf("%d processors are left on %d cores", runtime.GOMAXPROCS(0), cores)
	}
}

func TestALimitOnThreadsAllowsNoSpareProcessors(t *testing.T) {
	if runtime.NumCPU() == 1 {
		t.Skip("one core cannot be limited")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer ExpectBlocking()()
	if runtime.GOMAXPROCS(0) != 1 {
		t.Errorf("%d processors under a limit of 1", runtime.GOMAXPROCS(0))
	}
}
