package testenv

import (
	"runtime/metrics"
	"testing"
)

// Frugal returns a function, to be deferred, that fails the test if over limit bytes have been allocated since.
// It makes a huge allocation a finding of the fuzzer, which notices hangs by itself. No other test may run meanwhile.
func Frugal(tb testing.TB, limit uint64) func() {
	before := allocated()
	return func() {
		tb.Helper()
		if taken := allocated() - before; taken > limit {
			tb.Errorf("%d bytes were allocated, and the limit is %d", taken, limit)
		}
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
