package devicetest

import (
	"embed"
	"io/fs"
	"testing"

	"jobrunner/internal/device"
	"jobrunner/internal/device/module"
	"jobrunner/internal/dtype"
	"jobrunner/kernels"
)

//go:embed testdata
var testdata embed.FS

// probes are the kernels that only these tests use.
func probes() module.Set {
	files, _ := fs.Sub(testdata, "testdata")
	return module.Set{Files: files, Headers: kernels.Code().Headers}
}

func TestCompiledProbesAreCurrent(t *testing.T) { check(t, probes().CheckCurrent()) }

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// kept returns a function that checks a new resource and releases it when the test ends.
func kept[T any](tb testing.TB, release func(T) error) func(T, error) T {
	return func(resource T, err error) T {
		tb.Helper()
		check(tb, err)
		tb.Cleanup(func() { check(tb, release(resource)) })
		return resource
	}
}

func newQueue(tb testing.TB, d device.Device) device.Queue {
	return kept(tb, device.Queue.Close)(d.NewQueue())
}

func newBuffer(tb testing.TB, d device.Device, bytes int) device.Buffer {
	return kept(tb, d.Free)(d.Alloc(int64(bytes)))
}

func newPinned(tb testing.TB, d device.Device, bytes int) []byte {
	return kept(tb, d.FreePinned)(d.AllocPinned(int64(bytes)))
}

func stored[T any](tb testing.TB, d device.Device, values []T) device.Buffer {
	b := newBuffer(tb, d, len(dtype.Bytes(values)))
	check(tb, d.Store(b, dtype.Bytes(values)))
	return b
}

func finish(tb testing.TB, q device.Queue) {
	tb.Helper()
	_, err := q.Sync()
	check(tb, err)
}

func fetched[T any](tb testing.TB, d device.Device, q device.Queue, b device.Buffer) []T {
	tb.Helper()
	pinned := newPinned(tb, d, int(b.Size))
	q.Download(pinned, b)
	finish(tb, q)
	return dtype.View[T](pinned)
}
