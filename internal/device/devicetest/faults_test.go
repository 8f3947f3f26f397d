package devicetest

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/device"
	"jobrunner/internal/device/cpu"
	"jobrunner/internal/device/standin"
)

var oneBlock = device.Grid{X: 1, Y: 1, Threads: 128}

func eachStandIn(t *testing.T, test func(*testing.T, standin.Kind)) {
	for _, kind := range standin.Kinds {
		t.Run(kind.Name, func(t *testing.T) { test(t, kind) })
	}
}

func wantError(t *testing.T, err error, pattern string) {
	t.Helper()
	if err == nil || !regexp.MustCompile(pattern).MatchString(err.Error()) {
		t.Errorf("got %v\nwant an error that matches %s", err, pattern)
	}
}

func TestEmulatorCatchesFaultyKernels(t *testing.T) {
	// Each kernel is sound with one value of n, where it has such a value, and faulty with another.
	const never = -99
	cases := []struct {
		name, kernel  string
		sound, faulty int64
		want          string
	}{
		{"removed barrier", "reverse", 0, 2, `race: \w+ byte \d+ of shared staged.* at faulty.cu:\d+`},
		{"barrier of too few", "reverse", 0, 1, `race: \w+ byte \d+ of shared staged`},
		{"lock step", "lockStep", never, 0, `race`},
		{"shuffle as barrier", "lockStep", never, 1, `race: reads .* which thread \d+ wrote`},
		{"write after read", "overwrite", never, 0, `race: \w+ byte 0 of shared value`},
		{"one past the end", "writeGlobal", 0, 1, `thread 127: out of bounds: writes 4 bytes at byte 512 of an allocation of 512 at faulty.cu:\d+`},
		{"one before the start", "writeGlobal", 0, -1, `thread 0: out of bounds: writes 4 bytes before the start`},
		{"read past the end", "readGlobal", 127, 128, `out of bounds: reads 4 bytes at byte 512`},
		{"unused read past the end", "readUnused", 0, 1, `thread 127: out of bounds: reads`},
		{"wild read", "readGlobal", 0, 1 << 50, `out of bounds: .* not device memory`},
		{"atomic past the end", "addGlobal", 127, 128, `out of bounds: updates`},
		{"misaligned vector", "readVector", 4, 2, `misaligned`},
		{"past shared memory", "writeShared", 0, 1, `out of bounds: writes 4 bytes at byte 512 of shared staged`},
		{"before shared memory", "writeShared", 0, -1, `out of bounds: writes 4 bytes at byte -4 of shared staged`},
		{"past a local array", "writeLocal", 3, 4, `out of bounds: indexes`},
		{"wide shift", "shift", 31, 32, `undefined: shifts`},
		{"division by zero", "divide", 1, 0, `undefined: divides`},
		{"negative to unsigned", "convert", 1, -1, `undefined: converts`},
		{"a wave skips a barrier", "skipBarrier", 128, 64, `divergent: waits in syncBlock at faulty.cu:\d+, but thread 64 has ended`},
		{"a lane skips a shuffle", "skipShuffle", 128, 9, `divergent: waits in shuffle at faulty.cu:\d+, but thread 9 has ended`},
	}
	eachStandIn(t, func(t *testing.T, kind standin.Kind) {
		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) {
				d := Emulated(t, kind, probes(), standin.Options{})
				q, words := newQueue(t, d), stored(t, d, make([]uint32, 128))
				if c.sound != never {
					q.Launch(c.kernel, oneBlock, []uint64{words.Addr, uint64(c.sound)})
					finish(t, q)
				}
				q.Launch(c.kernel, oneBlock, []uint64{words.Addr, uint64(c.faulty)})
				_, err := q.Sync()
				wantError(t, err, "kernel "+c.kernel+".*"+c.want)
				if _, err := d.Alloc(1); !errors.Is(err, device.ErrLost) {
					t.Errorf("after a fault, the device should be lost: %v", err)
				}
			})
		}
	})
}

func TestEmulatorCatchesBadMemory(t *testing.T) {
	for want, spoil := range map[string]func(*testing.T, device.Device) device.Buffer{
		"never written: reads 4 bytes at byte 508": func(t *testing.T, d device.Device) device.Buffer {
			b := newBuffer(t, d, 512)
			check(t, d.Store(b, make([]byte, 511)))
			return b
		},
		"not allocated": func(t *testing.T, d device.Device) device.Buffer {
			newBuffer(t, d, 512)
			b, err := d.Alloc(512)
			check(t, errors.Join(err, d.Store(b, make([]byte, 512)), d.Free(b)))
			return b
		},
	} {
		d := Emulated(t, standin.CUDA, probes(), standin.Options{})
		q := newQueue(t, d)
		q.Launch("reverse", oneBlock, []uint64{spoil(t, d).Addr, 0})
		_, err := q.Sync()
		wantError(t, err, want)
	}
}

func TestEmulatorRefusesBadLaunches(t *testing.T) {
	eachStandIn(t, func(t *testing.T, kind standin.Kind) {
		q := newQueue(t, Emulated(t, kind, probes(), standin.Options{}))
		for _, c := range []struct {
			grid   device.Grid
			fields int
			want   string
		}{
			{oneBlock, 3, "takes 2 fields, not 3"},
			{device.Grid{X: 1, Y: 1, Threads: 129}, 2, "that many threads"},
			{device.Grid{X: 1, Y: 65536, Threads: 1}, 2, "too large"},
			{device.Grid{X: 1<<32 + 1, Y: 1, Threads: 1}, 2, "out of range"},
		} {
			q.Launch("skipBarrier", c.grid, make([]uint64, c.fields))
			_, err := q.Sync()
			wantError(t, err, "launching skipBarrier .*"+c.want)
		}
		q.Launch("writeGlobal", device.Grid{X: 0, Y: 1, Threads: 128}, make([]uint64, 2))
		finish(t, q)
	})
}

func TestWaveWidths(t *testing.T) {
	eachStandIn(t, func(t *testing.T, kind standin.Kind) {
		d := Emulated(t, kind, probes(), standin.Options{})
		got := probe(t, d, "cooperate", oneBlock, make([]uint64, 128), make([]uint64, 6*128))[0]
		if want := map[string]uint64{"cuda": 32, "hip": 64}[kind.Name]; got != want {
			t.Errorf("WAVE is %d, want %d", got, want)
		}
	})
}

func TestSeedDecidesOrderAndPoison(t *testing.T) {
	observe := func(seed uint64) (turns, shared, global []uint32) {
		d := Emulated(t, standin.HIP, probes(), standin.Options{Seed: seed})
		q, counted, copied := newQueue(t, d), stored(t, d, make([]uint32, 1+64)), newBuffer(t, d, 512)
		q.Launch("takeTurns", device.Grid{X: 8, Y: 1, Threads: 8}, []uint64{counted.Addr, 0})
		q.Launch("readFreshShared", oneBlock, []uint64{copied.Addr, 0})
		return fetched[uint32](t, d, q, counted)[1:], fetched[uint32](t, d, q, copied), fetched[uint32](t, d, q, newBuffer(t, d, 512))
	}
	turns, shared, global := observe(1)
	if slices.IsSorted(turns) || slices.Contains(shared, 0) || slices.Contains(global, 0) {
		t.Errorf("threads ran in order, or fresh memory held zeros: %d, %x, %x", turns, shared, global)
	}
	if fmt.Sprint(observe(1)) != fmt.Sprint(turns, shared, global) {
		t.Error("one seed gave two results")
	}
	if otherTurns, otherShared, otherGlobal := observe(2); slices.Equal(otherTurns, turns) || otherShared[0] == shared[0] || otherGlobal[0] == global[0] {
		t.Error("two seeds gave one order, or one poison")
	}
}

func TestMissingWaitsGiveWrongAnswers(t *testing.T) {
	// Each scenario should leave ones in out, and does so only if it waits.
	type slot struct {
		first, second device.Queue
		buffer        device.Buffer
		ones, out     []byte
	}
	scenarios := map[string]func(s slot, wait func()){
		"download before upload": func(s slot, wait func()) {
			s.first.Upload(s.buffer, s.ones)
			wait()
			s.second.Download(s.out, s.buffer)
		},
		"device memory reused early": func(s slot, wait func()) {
			s.first.Upload(s.buffer, s.ones)
			s.first.Download(s.out, s.buffer)
			wait()
			s.second.Zero(s.buffer)
		},
		"pinned memory reused early": func(s slot, wait func()) {
			s.first.Upload(s.buffer, s.ones)
			s.first.Download(s.out, s.buffer)
			wait()
			clear(s.ones)
		},
	}
	eachStandIn(t, func(t *testing.T, kind standin.Kind) {
		d, want := Emulated(t, kind, probes(), standin.Options{}), bytes.Repeat([]byte{1}, 64)
		for name, scenario := range scenarios {
			s := slot{newQueue(t, d), newQueue(t, d), newBuffer(t, d, 64), newPinned(t, d, 64), newPinned(t, d, 64)}
			wrongAnswers := func(wait func()) (count int) {
				for range 100 {
					copy(s.ones, want)
					check(t, d.Store(s.buffer, make([]byte, 64)))
					scenario(s, wait)
					finish(t, s.second)
					finish(t, s.first)
					if !bytes.Equal(s.out, want) {
						count++
					}
				}
				return count
			}
			if with, without := wrongAnswers(func() { finish(t, s.first) }), wrongAnswers(func() {}); with > 0 || without == 0 {
				t.Errorf("%s: %d wrong answers with the wait, and %d without", name, with, without)
			}
		}
	})
}

func TestStandInReportsLeaks(t *testing.T) {
	eachStandIn(t, func(t *testing.T, kind standin.Kind) {
		d, err := standin.New(t, kind, probes(), standin.Options{}).Open()
		check(t, err)
		_, allocated := d.Alloc(100)
		_, pinned := d.AllocPinned(200)
		_, queued := d.NewQueue()
		check(t, errors.Join(allocated, pinned, queued))
		wantError(t, d.Close(), "leaked: 1 allocations of 100 bytes, 1 pinned of 200 bytes, 1 streams, 1 events")
	})
}

// witness is a test that only takes notes.
type witness struct {
	testing.TB
	cleanup func()
	notes   strings.Builder
}

func (w *witness) Cleanup(f func())               { w.cleanup = f }
func (w *witness) Errorf(format string, a ...any) { fmt.Fprintf(&w.notes, format, a...) }

func TestWatchNamesTheOriginOfALeak(t *testing.T) {
	w := &witness{TB: t}
	_, err := Watch(w, cpu.Open()).Alloc(100)
	check(t, err)
	w.cleanup()
	wantError(t, errors.New(w.notes.String()), `^cpu: leaked 100 bytes from faults_test.go:\d+`)
}
