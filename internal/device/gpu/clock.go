package gpu

import (
	"cmp"
	"sync"
	"time"
	"unsafe"
)

// The libraries give only the time between two events, as float32 milliseconds: an hour is known to a quarter of
// a millisecond, and the two clocks drift by more. Measuring from an anchor no older than this avoids both.
const anchorLife = time.Second

// clock reads timing events as host times.
type clock struct {
	mutex         sync.Mutex
	card          *card
	stream        uintptr // otherwise idle, so that an event on it happens at once
	anchor, spare uintptr
	anchoredAt    time.Time
}

func (k *clock) open(c *card) (err error) {
	k.card = c
	c.owned = append(c.owned, k.close)
	if k.stream, err = c.create(StreamCreate, streamNonBlocking); err != nil {
		return err
	}
	if k.anchor, err = c.create(EventCreate, eventTimed); err != nil {
		return err
	}
	k.spare, err = c.create(EventCreate, eventTimed)
	return err
}

func (k *clock) close() error {
	c := k.card
	return cmp.Or(c.release(EventDestroy, k.anchor), c.release(EventDestroy, k.spare), c.release(StreamDestroy, k.stream))
}

// read works back from the last stamp, so that the short intervals between stamps keep their precision.
func (k *clock) read(stamps []uintptr) ([]time.Time, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if time.Since(k.anchoredAt) > anchorLife {
		for range 3 { // a thread that was held up spoils one try, but hardly all
			if err := k.moveAnchor(); err != nil {
				return nil, err
			}
		}
	}
	times := make([]time.Time, len(stamps))
	known, at := k.anchor, k.anchoredAt
	for i := len(stamps) - 1; i >= 0; i-- {
		interval, err := k.between(stamps[i], known)
		if err != nil {
			return nil, err
		}
		known, at = stamps[i], at.Add(-interval)
		times[i] = at
	}
	return times, nil
}

// moveAnchor brackets a new event between two readings of the host's clock.
// Within that bracket it believes the old anchor, so that time does not jump.
func (k *clock) moveAnchor() error {
	earliest := time.Now()
	if err := k.card.call(EventRecord, k.spare, k.stream); err != nil {
		return err
	}
	if err := k.card.call(EventSync, k.spare); err != nil {
		return err
	}
	at := time.Now()
	if !k.anchoredAt.IsZero() {
		interval, err := k.between(k.anchor, k.spare)
		if err != nil {
			return err
		}
		at = k.anchoredAt.Add(min(max(interval, earliest.Sub(k.anchoredAt)), at.Sub(k.anchoredAt)))
	}
	k.anchor, k.spare, k.anchoredAt = k.spare, k.anchor, at
	return nil
}

func (k *clock) between(start, end uintptr) (time.Duration, error) {
	var milliseconds float32
	err := k.card.call(EventElapsed, uintptr(unsafe.Pointer(&milliseconds)), start, end)
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), err
}
