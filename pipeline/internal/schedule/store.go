package schedule

import (
	"errors"
	"slices"
	"sync"

	"jobrunner/internal/device"
	"jobrunner/internal/flow"
	"jobrunner/pipeline/internal/plan"
)

// store keeps slots and constants from pass to pass, within the budget.
// Only a pass that holds a turn calls admit and takeSlot.
type store struct {
	dev    device.Device
	limits plan.Limits
	ring   *ring

	mu        sync.Mutex
	changed   *sync.Cond
	slots     []*slot
	idle      []*slot    // most recently used last
	reserved  plan.Bytes // what each slot may grow to; the state and constants now held
	slotCount int
	leases    int
	constants map[string]*constant
	spare     device.Buffer // an ended pass's state, since freeing device memory stalls every queue
	zeroing   device.Queue
}

type constant struct {
	buffer device.Buffer
	users  int
}

// lease is the memory that all slots share during one pass.
type lease struct {
	state     device.Buffer
	held      int64
	constants map[string]device.Buffer
}

func newStore(dev device.Device, limits plan.Limits) *store {
	s := &store{dev: dev, limits: limits, ring: newRing(dev, limits.Threads), constants: map[string]*constant{}}
	s.changed = sync.NewCond(&s.mu)
	return s
}

// admit waits until the pass fits beside those still running, and gives it its constants and state.
func (s *store) admit(layout plan.Layout) (*lease, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.makeRoom(layout); err != nil {
		return nil, err
	}
	l := &lease{constants: map[string]device.Buffer{}, held: layout.Held}
	s.leases++
	s.reserved.Held += l.held
	if err := s.fill(l, layout); err != nil {
		return nil, errors.Join(err, s.end(l))
	}
	return l, nil
}

func (s *store) makeRoom(layout plan.Layout) error {
	for !s.reserve(layout) {
		if s.leases > 0 {
			s.changed.Wait()
		} else if err := s.freeUnused(layout.Uses, true); err != nil {
			return err
		}
	}
	return s.freeUnused(layout.Uses, false)
}

// reserve raises the size of slots to what the pass needs, if the budget has room for that and its set-up.
func (s *store) reserve(layout plan.Layout) bool {
	need := plan.Bytes{
		Pinned: max(s.reserved.Pinned, layout.Pinned), Sent: max(s.reserved.Sent, layout.Sent), Scratch: max(s.reserved.Scratch, layout.Scratch),
		State: s.reserved.State + layout.State, Constants: layout.Constants, Held: s.reserved.Held + layout.Held,
	}
	for key, c := range s.constants {
		if c.users > 0 && !holds(layout.Uses, key) {
			need.Constants += device.Align(c.buffer.Size)
		}
	}
	if !s.limits.Fits(need, max(len(s.slots), layout.Slots)) {
		return false
	}
	// Compressed sizes vary from scan to scan: headroom saves pinning anew for each slightly larger one.
	roomy := need
	roomy.Pinned += need.Pinned / 16
	roomy.Scratch += (need.Pinned + need.Sent) / 16
	if (layout.Pinned > s.reserved.Pinned || layout.Scratch > s.reserved.Scratch) && s.limits.Fits(roomy, max(len(s.slots), layout.Slots)) {
		need = roomy
	}
	s.reserved.Pinned, s.reserved.Sent, s.reserved.Scratch, s.slotCount = need.Pinned, need.Sent, need.Scratch, layout.Slots
	return true
}

func holds(uses []*flow.Constant, key string) bool {
	return slices.ContainsFunc(uses, func(c *flow.Constant) bool { return c.Key == key })
}

func (s *store) fill(l *lease, layout plan.Layout) error {
	for _, c := range layout.Uses {
		if s.constants[c.Key] == nil {
			buffer, err := s.upload(c)
			if err != nil {
				return err
			}
			s.constants[c.Key] = &constant{buffer: buffer}
		}
		s.constants[c.Key].users++
		l.constants[c.Key] = s.constants[c.Key].buffer
	}
	if layout.State == 0 {
		return nil
	}
	return s.zeroState(l, layout.State)
}

func (s *store) upload(c *flow.Constant) (device.Buffer, error) {
	if s.limits.OnHost || c.Size == 0 {
		return device.HostBuffer(c.Bytes()), nil
	}
	buffer, err := s.dev.Alloc(c.Size)
	if err != nil {
		return buffer, err
	}
	if err := s.dev.Store(buffer, c.Bytes()); err != nil {
		return buffer, errors.Join(err, s.dev.Free(buffer))
	}
	return buffer, nil
}

func (s *store) zeroState(l *lease, bytes int64) (err error) {
	if s.spare.Size == bytes {
		l.state, s.spare = s.spare, device.Buffer{}
	} else {
		if l.state, err = s.dev.Alloc(bytes); err != nil {
			return err
		}
		s.reserved.State += bytes
	}
	if s.zeroing == nil {
		if s.zeroing, err = s.dev.NewQueue(); err != nil {
			s.zeroing = nil
			return err
		}
	}
	s.zeroing.Zero(l.state)
	_, err = s.zeroing.Sync()
	return err
}

// release ends a lease once none of its tiles is in a slot.
func (s *store) release(l *lease) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.end(l)
}

func (s *store) end(l *lease) (err error) {
	for key := range l.constants {
		s.constants[key].users--
	}
	if l.state.Size > 0 {
		err = s.freeSpare()
		s.spare = l.state
	}
	s.leases--
	s.reserved.Held -= l.held
	s.changed.Broadcast()
	return err
}

func (s *store) freeSpare() error {
	spare := s.spare
	s.spare, s.reserved.State = device.Buffer{}, s.reserved.State-spare.Size
	return free(s.dev, spare)
}

// freeUnused frees the constants that neither a running pass nor the next one uses and, if all is set, the rest too.
func (s *store) freeUnused(keep []*flow.Constant, all bool) (err error) {
	for key, c := range s.constants {
		if c.users == 0 && !holds(keep, key) {
			delete(s.constants, key)
			if !s.limits.OnHost {
				err = errors.Join(err, free(s.dev, c.buffer))
			}
		}
	}
	if all {
		err = errors.Join(err, s.freeSpare(), s.ring.empty())
		for _, slot := range s.slots {
			err = errors.Join(err, slot.close())
		}
		s.slots, s.idle, s.reserved = nil, nil, plan.Bytes{}
	}
	return err
}

func (s *store) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.freeUnused(nil, true)
	if s.zeroing != nil {
		err = errors.Join(err, s.zeroing.Close())
	}
	return err
}

// takeSlot waits for a slot. It prefers one that has been used, so that short runs pin little memory.
func (s *store) takeSlot() *slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.idle) == 0 {
		if len(s.slots) < s.slotCount {
			s.slots = append(s.slots, &slot{dev: s.dev, number: len(s.slots)})
			s.idle = append(s.idle, s.slots[len(s.slots)-1])
		} else {
			s.changed.Wait()
		}
	}
	slot := s.idle[len(s.idle)-1]
	s.idle, slot.allowed, slot.ringBudget = s.idle[:len(s.idle)-1], s.reserved, int64(s.slotCount)*s.reserved.Sent
	return slot
}

func (s *store) returnSlot(slot *slot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, slot)
	s.changed.Broadcast()
}
