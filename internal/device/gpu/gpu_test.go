package gpu_test

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"jobrunner/internal/device"
	"jobrunner/internal/device/devicetest"
	"jobrunner/internal/device/gpu"
	"jobrunner/internal/device/standin"
	"jobrunner/internal/dtype"
	"jobrunner/kernels"
)

func TestConstantsMatchTheHeaders(t *testing.T) {
	cuda, hip := standin.Constants{}, standin.Constants{}
	for _, c := range gpu.Constants {
		cuda[c.CUDA], hip[c.HIP] = c.Value, c.Value
	}
	delete(cuda, "")
	delete(hip, "")
	t.Run("cuda", func(t *testing.T) { standin.CheckHeaders(t, standin.CUDA, cuda) })
	t.Run("hip", func(t *testing.T) { standin.CheckHeaders(t, standin.HIP, hip) })
}

var errWrongAnswer = errors.New("a wrong answer, with no error")

// exercise makes every kind of call, and releases all that it takes.
func exercise(d device.Device) (err error) {
	var releases []func() error
	defer func() {
		for _, release := range slices.Backward(releases) {
			err = cmp.Or(err, release())
		}
	}()
	b, err := d.Alloc(32)
	releases = append(releases, func() error { return d.Free(b) })
	pinned, pinning := d.AllocPinned(32)
	releases = append(releases, func() error { return d.FreePinned(pinned) })
	if err = cmp.Or(err, pinning); err != nil {
		return err
	}
	event, err := d.NewEvent()
	if err != nil {
		return err
	}
	releases = append(releases, event.Close)
	q, err := d.NewQueue()
	if err != nil {
		return err
	}
	releases = append(releases, q.Close)
	if err := d.Store(b, dtype.Bytes([]uint64{1, 2, 3, 4})); err != nil {
		return err
	}
	q.Stamp()
	q.Launch("fill", device.Grid{X: 1, Y: 1, Threads: 256}, []uint64{b.Addr, 1, 9})
	q.Copy(b.From(8), b.Slice(0, 8))
	q.Zero(b.From(24))
	q.Record(event)
	q.Wait(event)
	q.Download(pinned, b)
	q.Stamp()
	stamps, err := q.Sync()
	if err == nil && (len(stamps) != 2 || !slices.Equal(dtype.View[uint64](pinned), []uint64{9, 9, 3, 0})) {
		return errWrongAnswer
	}
	return err
}

func TestLaunch(t *testing.T) {
	devicetest.EachGPU(t, kernels.Code(), func(t *testing.T, d device.Device) {
		if err := exercise(d); err != nil {
			t.Error(err)
		}
	})
}

func TestEveryFailedCallIsReportedAndLeaksNothing(t *testing.T) {
	namesCallAndStatus := regexp.MustCompile(`\b(cu|hip)[A-Z]\w+: (CUDA_ERROR_|hipError)\w+ \(failed on demand\)`)
	for _, kind := range standin.Kinds {
		for n := 1; ; n++ {
			library := standin.New(t, kind, kernels.Code(), standin.Options{FailCall: n})
			err := openAndExercise(library)
			if !library.Failed() {
				if err != nil || n < 50 {
					t.Errorf("%s, after %d calls and no failure: %v", kind.Name, n, err)
				}
				break
			}
			if err == nil || !namesCallAndStatus.MatchString(err.Error()) || strings.Contains(err.Error(), "\n") {
				t.Errorf("%s, call %d: %v", kind.Name, n, err)
			}
			// The stand-in fails the last Close if anything at all is left.
			if err := openAndExercise(library); err != nil {
				t.Errorf("%s, after call %d failed: %v", kind.Name, n, err)
			}
		}
	}
}

func openAndExercise(library standin.Library) error {
	d, err := library.Open()
	if err != nil {
		return err
	}
	return cmp.Or(exercise(d), d.Close())
}

func TestLostDevice(t *testing.T) {
	for _, kind := range standin.Kinds {
		d := devicetest.Emulated(t, kind, kernels.Code(), standin.Options{FailCall: 1, FailOnly: "launch", Lose: true})
		for range 2 {
			err := exercise(d)
			if !errors.Is(err, device.ErrLost) || !strings.Contains(err.Error(), kind.Name+":0: device lost: ") ||
				!strings.Contains(err.Error(), "run the same command again") {
				t.Errorf("got %v", err)
			}
		}
	}
}

func TestStampsFollowTheHostClockAfterDrift(t *testing.T) {
	d, err := standin.New(t, standin.CUDA, kernels.Code(), standin.Options{}).Open()
	if err != nil {
		t.Fatal(err)
	}
	q, err := devicetest.Watch(t, d).NewQueue()
	if err != nil {
		t.Fatal(err)
	}
	for _, drift := range []time.Duration{0, 10 * time.Hour} {
		gpu.AgeAnchor(d, drift)
		q.Stamp()
		stamps, err := q.Sync()
		if err != nil || time.Since(stamps[0]).Abs() > time.Minute {
			t.Errorf("after a drift of %v: %v, %v", drift, stamps, err)
		}
	}
	if err := q.Close(); err != nil {
		t.Error(err)
	}
}
