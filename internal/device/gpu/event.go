package gpu

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"jobrunner/internal/device"
)

// event is polled. One on which a thread can sleep interrupts the host whenever it happens, which slows a stream of small uploads,
// and the libraries spin on any other.
type event struct {
	card   *card
	handle uintptr
}

const firstPause, longestPause = 40 * time.Microsecond, 320 * time.Microsecond

func (c *card) NewEvent() (device.Event, error) {
	handle, err := c.create(EventCreate, eventUntimed)
	if err != nil {
		return nil, err
	}
	return &event{c, handle}, nil
}

func (e *event) Sync() error {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		if err := e.card.call(EventQuery, e.handle); !errors.Is(err, errNotReady) {
			return err
		}
		// time.Sleep may take a millisecond.
		_, _ = unix.Select(0, nil, nil, nil, new(unix.NsecToTimeval(pause.Nanoseconds())))
	}
}

func (e *event) Close() error {
	handle := e.handle
	e.handle = 0
	return e.card.release(EventDestroy, handle)
}
