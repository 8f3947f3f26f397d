package devicetest

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"jobrunner/internal/device"
	"jobrunner/kernels"
)

func TestEveryDeviceKeepsTheContract(t *testing.T) {
	Each(t, kernels.Code(), func(t *testing.T, d device.Device) {
		for name, test := range map[string]func(*testing.T, device.Device){
			"info":            describesItself,
			"allocation":      alignsAllocations,
			"out of memory":   survivesRunningOut,
			"copies":          copiesBytes,
			"host waits":      holdsTheHost,
			"events":          ordersQueues,
			"stamps":          stampsByHostClock,
			"failure":         reportsFailureOnce,
			"many goroutines": worksFromAnyGoroutine,
		} {
			t.Run(name, func(t *testing.T) { test(t, d) })
		}
	})
}

func noise(seed byte, n int) []byte {
	content := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content)
	return content
}

func describesItself(t *testing.T, d device.Device) {
	info := d.Info()
	if info.Model == "" || info.Driver == "" || info.Memory <= 0 || info.Host != (info.Name == "cpu") || info.Host != newQueue(t, d).Host() {
		t.Errorf("%+v", info)
	}
}

func alignsAllocations(t *testing.T, d device.Device) {
	for _, size := range []int{0, 1, 257, 5000, 1<<20 + 1} {
		b := newBuffer(t, d, size)
		address := b.Addr + uint64(uintptr(unsafe.Pointer(unsafe.SliceData(b.Bytes()))))
		if b.Size != int64(size) || address%device.Alignment != 0 || len(newPinned(t, d, size)) != size {
			t.Errorf("asked for %d bytes, got %d at %#x", size, b.Size, address)
		}
	}
}

func survivesRunningOut(t *testing.T, d device.Device) {
	_, err := d.Alloc(1 << 50)
	if !errors.Is(err, device.ErrOutOfMemory) || !strings.Contains(err.Error(), "--memory") {
		t.Fatalf("allocating a pebibyte: %v", err)
	}
	copiesBytes(t, d)
}

func copiesBytes(t *testing.T, d device.Device) {
	q, want := newQueue(t, d), noise(1, 300_001)
	b, pinned := stored(t, d, want), newPinned(t, d, 1000)
	copy(pinned, noise(2, 1000))
	q.Upload(b.From(3), pinned)
	q.Copy(b.From(200_001), b.Slice(500, 777))
	q.Zero(b.Slice(7, 13))
	q.Upload(b, nil)
	q.Zero(device.Buffer{})
	copy(want[3:], pinned)
	copy(want[200_001:], want[500:500+777])
	clear(want[7 : 7+13])
	if !bytes.Equal(fetched[byte](t, d, q, b), want) {
		t.Error("the buffer differs from the same steps on the host")
	}
}

func ordersQueues(t *testing.T, d device.Device) {
	const size = 4 << 20
	producer, consumer := newQueue(t, d), newQueue(t, d)
	b, pinned, ready := newBuffer(t, d, size), newPinned(t, d, size), kept(t, device.Event.Close)(d.NewEvent())
	consumer.Wait(ready) // stands for nothing yet
	for round := range byte(3) {
		copy(pinned, noise(round, size))
		producer.Upload(b, pinned)
		producer.Record(ready)
		consumer.Wait(ready)
		if !bytes.Equal(fetched[byte](t, d, consumer, b), pinned) {
			t.Errorf("round %d: the download did not wait for the upload", round)
		}
	}
}

func holdsTheHost(t *testing.T, d device.Device) {
	const size = 4 << 20
	q, b, pinned, sent := newQueue(t, d), newBuffer(t, d, size), newPinned(t, d, size), kept(t, device.Event.Close)(d.NewEvent())
	for round := range byte(6) {
		copy(pinned, noise(round, size))
		for range 20 { // to keep the upload waiting
			q.Zero(b)
		}
		q.Upload(b, pinned)
		q.Record(sent)
		if err := sent.Sync(); err != nil {
			t.Fatal(err)
		}
		if clear(pinned); !bytes.Equal(fetched[byte](t, d, q, b), noise(round, size)) {
			t.Errorf("round %d: the host did not wait for the upload", round)
		}
	}
}

func stampsByHostClock(t *testing.T, d device.Device) {
	q, b := newQueue(t, d), newBuffer(t, d, 8<<20)
	for _, count := range []int{3, 0, 5, 2} {
		start := time.Now()
		for range count {
			q.Zero(b)
			q.Stamp()
		}
		stamps, err := q.Sync()
		check(t, err)
		// A card's clock is tied to the host's only as tightly as a call's round trip.
		all := slices.Concat([]time.Time{start.Add(-time.Millisecond)}, stamps, []time.Time{time.Now().Add(time.Millisecond)})
		if len(stamps) != count || !slices.IsSortedFunc(all, time.Time.Compare) || count > 0 && !stamps[1].After(stamps[0]) {
			t.Errorf("want %d stamps in order between the first and last of %v", count, all)
		}
	}
}

func reportsFailureOnce(t *testing.T, d device.Device) {
	q, b := newQueue(t, d), stored(t, d, []byte{1, 2})
	q.Zero(b.Slice(0, 1))
	q.Stamp()
	q.Launch("absent", device.Grid{X: 1, Y: 1, Threads: 1}, nil)
	q.Zero(b)
	if _, err := q.Sync(); err == nil || !strings.Contains(err.Error(), "absent") {
		t.Errorf("launching an unknown kernel: %v", err)
	}
	if got := fetched[byte](t, d, q, b); !bytes.Equal(got, []byte{0, 2}) {
		t.Errorf("got %v; work before the failure should be done, and work after it skipped", got)
	}
}

func worksFromAnyGoroutine(t *testing.T, d device.Device) {
	var group errgroup.Group
	for i := range byte(8) {
		q, b, pinned := newQueue(t, d), newBuffer(t, d, 4096), newPinned(t, d, 4096)
		group.Go(func() error {
			runtime.LockOSThread() // and never unlocked, so that threads come and go
			want := noise(i, 4096)
			stored := d.Store(b, want)
			q.Download(pinned, b)
			if _, err := q.Sync(); stored != nil || err != nil || !bytes.Equal(pinned, want) {
				return fmt.Errorf("goroutine %d did not get its bytes back: %w", i, errors.Join(stored, err))
			}
			return nil
		})
	}
	check(t, group.Wait())
}
