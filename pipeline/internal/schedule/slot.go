package schedule

import (
	"errors"

	"jobrunner/internal/device"
	"jobrunner/pipeline/internal/plan"
)

// slot is the memory and queue for one tile in flight.
type slot struct {
	dev        device.Device
	number     int
	allowed    plan.Bytes // what the budget has set aside for it
	ringBudget int64      // and for the ring, on behalf of all slots

	queue   device.Queue
	pinned  []byte
	scratch device.Buffer

	sweep   *sweep // whose steps are started in it
	started *plan.Started
}

// prepare makes the slot ready for a tile of the sweep. Slots do so side by side, as pinning is slow.
func (s *slot) prepare(sw *sweep) error {
	if s.sweep == sw {
		return nil
	}
	s.sweep = nil
	if err := s.grow(sw.layout.Bytes); err != nil {
		return err
	}
	s.started = sw.Start(sw.layout, &plan.Arena{
		OnHost: s.queue.Host(), Pinned: s.pinned, Slot: s.scratch, Shared: sw.lease.state, Constants: sw.lease.constants,
	})
	s.sweep = sw
	return nil
}

func (s *slot) grow(need plan.Bytes) (err error) {
	if s.queue == nil {
		queue, err := s.dev.NewQueue()
		if err != nil {
			return err
		}
		s.queue = queue
	}
	if s.scratch.Size < need.Scratch {
		if err := s.freeScratch(); err != nil {
			return err
		}
		if s.scratch, err = s.dev.Alloc(s.allowed.Scratch); err != nil {
			return err
		}
	}
	if int64(len(s.pinned)) < need.Pinned {
		if err := s.freePinned(); err != nil {
			return err
		}
		s.pinned, err = s.dev.AllocPinned(s.allowed.Pinned)
	}
	return err
}

func (s *slot) freeScratch() error {
	scratch := s.scratch
	s.scratch = device.Buffer{}
	return free(s.dev, scratch)
}

func (s *slot) freePinned() error {
	pinned := s.pinned
	if s.pinned = nil; pinned == nil {
		return nil
	}
	return s.dev.FreePinned(pinned)
}

func (s *slot) close() error {
	err := errors.Join(s.freeScratch(), s.freePinned())
	if s.queue != nil {
		err = errors.Join(err, s.queue.Close())
	}
	return err
}

func free(dev device.Device, buffer device.Buffer) error {
	if buffer.Size == 0 {
		return nil
	}
	return dev.Free(buffer)
}
