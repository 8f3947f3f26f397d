package kernels

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"jobrunner/internal/device"
	"jobrunner/internal/device/cpu"
	"jobrunner/internal/dtype"
)

// cases holds each kernel's test cases by name. A case makes its inputs from the trial's random numbers and runs
// kernels; it passes if its outputs are those of the twins.
var cases = map[string]func(*trial){}

// SelfTest runs every kernel on the device, and fails unless each gives the bytes that its Go twin gives.
// On the CPU it tests the vector code.
func SelfTest(dev device.Device) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		if err := runCase(dev, name); errors.Is(err, device.ErrLost) {
			return err
		} else if err != nil {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func runCase(dev device.Device, name string) error {
	want, err := attempt(cpu.Open(), cases[name], true)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	got, err := attempt(dev, cases[name], false)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for i := range want {
		for k, value := range got[i] {
			if value != want[i][k] {
				return fmt.Errorf("%s: element %d of output %d is %#x, and %#x on the CPU", name, k, i, value, want[i][k])
			}
		}
	}
	return nil
}

// trial is one case on one device. Each buffer is an allocation of its own, so that tools can see an overrun.
type trial struct {
	*rand.Rand
	q       device.Queue
	dev     device.Device
	buffers []device.Buffer
	outputs []func() []uint64
	pinned  [][]byte
}

// trialFailure unwinds a case whose device has failed.
type trialFailure struct{ error }

func attempt(dev device.Device, run func(*trial), twins bool) (outputs [][]uint64, err error) {
	t := &trial{dev: dev, Rand: rand.New(rand.NewPCG(1, 2))}
	if t.q, err = dev.NewQueue(); err != nil {
		return nil, err
	}
	if twins {
		t.q = twinQueue{t.q}
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case trialFailure:
			err = cause.error
		default:
			panic(cause)
		}
		err = errors.Join(err, t.close())
	}()
	run(t)
	_, err = t.q.Sync()
	t.must(err)
	for _, output := range t.outputs {
		outputs = append(outputs, output())
	}
	return outputs, nil
}

func (t *trial) must(err error) {
	if err != nil {
		panic(trialFailure{err})
	}
}

func (t *trial) close() error {
	_, _ = t.q.Sync() // a failure has been reported already
	err := t.q.Close()
	for _, buffer := range t.buffers {
		err = errors.Join(err, t.dev.Free(buffer))
	}
	for _, pinned := range t.pinned {
		err = errors.Join(err, t.dev.FreePinned(pinned))
	}
	return err
}

// alloc gives memory that is not cleared.
func (t *trial) alloc(bytes int64) device.Buffer {
	if bytes == 0 {
		return device.Buffer{}
	}
	buffer, err := t.dev.Alloc(bytes)
	t.must(err)
	t.buffers = append(t.buffers, buffer)
	return buffer
}

func input[T any](t *trial, values []T) device.Buffer {
	buffer := t.alloc(int64(len(dtype.Bytes(values))))
	if buffer.Size > 0 {
		t.must(t.dev.Store(buffer, dtype.Bytes(values)))
	}
	return buffer
}

// expect makes what the buffers hold at this point in the queue an output. All NaNs count as one.
func expect[T dtype.Number](t *trial, buffers ...device.Buffer) {
	for _, buffer := range buffers {
		if buffer.Size == 0 {
			continue
		}
		pinned, err := t.dev.AllocPinned(buffer.Size)
		t.must(err)
		t.pinned = append(t.pinned, pinned)
		t.q.Download(pinned[:buffer.Size], buffer)
		t.outputs = append(t.outputs, func() []uint64 {
			var words []uint64
			for _, value := range dtype.View[T](pinned[:buffer.Size]) {
				var word [1]uint64
				if dtype.View[T](dtype.Bytes(word[:]))[0] = value; math.IsNaN(float64(value)) {
					word[0] = math.Float64bits(math.NaN())
				}
				words = append(words, word[0])
			}
			return words
		})
	}
}
