// Package device is the small interface behind which CUDA, HIP and the CPU look alike.
package device

import (
	"errors"
	"time"
)

var (
	// ErrOutOfMemory marks a failed allocation. The device is still usable.
	ErrOutOfMemory = errors.New("out of device memory")
	// ErrLost marks a fault after which the device can do no more work in this process.
	ErrLost = errors.New("device lost")
)

// Info describes a device.
type Info struct {
	Name   string `json:"name"`   // as --device spells it: "cpu", "cuda:0", "hip:1"
	Model  string `json:"model"`  // the maker's name for it
	Driver string `json:"driver"` // driver version and architecture, or the CPU's vector instructions
	Memory int64  `json:"memory"` // bytes free when it was opened
	// Host is true when kernels read host memory, so that nothing needs to be uploaded.
	Host bool `json:"-"`
}

// Device owns memory and queues. Its methods may be called from any goroutine.
type Device interface {
	Info() Info
	// Alloc returns device memory, aligned to Alignment and not cleared.
	Alloc(bytes int64) (Buffer, error)
	Free(Buffer) error
	// AllocPinned returns host memory that a queue can copy to and from while the host goes on.
	AllocPinned(bytes int64) ([]byte, error)
	FreePinned([]byte) error
	// Store copies ordinary host memory to the device and returns when every queue can see it.
	Store(dst Buffer, src []byte) error
	NewQueue() (Queue, error)
	NewEvent() (Event, error)
	Close() error
}

// Queue runs work in the order given: a GPU some time before Sync returns, the CPU at once.
// After a failure it skips further work, and Sync reports the failure.
// One goroutine uses a queue at a time.
type Queue interface {
	// Host is true on the CPU, where package kernels calls Go code instead of Launch.
	Host() bool
	// Upload and Download copy len(pinned) bytes.
	Upload(dst Buffer, pinned []byte)
	Download(pinned []byte, src Buffer)
	// Copy copies src.Size bytes within the device.
	Copy(dst, src Buffer)
	Zero(Buffer)
	// Launch starts a kernel whose one parameter is a struct of 8-byte fields, given here in order.
	Launch(kernel string, grid Grid, fields []uint64)
	// Record makes the event stand for all work queued so far.
	Record(Event)
	// Wait holds later work back until the work that the event now stands for is done.
	Wait(Event)
	// Stamp notes the time at which the work queued so far ends, by the device's clock.
	Stamp()
	// Sync waits for all queued work, even after a failure, and leaves the queue ready for more.
	// It returns the times of the stamps since the last Sync, on the host's clock.
	Sync() ([]time.Time, error)
	Close() error
}

// Event orders work between queues of one device.
type Event interface {
	// Sync waits on the host for the work that the event stands for.
	Sync() error
	Close() error
}

// Grid is the shape of a launch: X by Y blocks of Threads threads. An empty grid launches nothing.
type Grid struct{ X, Y, Threads int }
