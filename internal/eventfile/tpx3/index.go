package tpx3

import (
	"errors"
	"slices"

	"jobrunner/internal/imagefile/raster"
)

// index lets any segment of a file be decoded alone.
type index struct {
	segments []segment
	starts   []int64   // the first hit of each segment, and then the total
	triggers []int64   // in steps, in order
	kinds    [256]bool // by top byte: it has such packets besides pixels and those triggers
}

type segment struct {
	offset int64
	clock  clock
}

// startClock sets the clock to the first global time or, in a file that has none, to the first trigger or else hit.
func startClock(src *raster.Source, triggerKind packet) (clock, error) {
	global := clock{trigger: triggerKind}
	var hit, trigger packet
	found := false
	for offset := int64(0); offset < src.Size() && !found; {
		var err error
		offset, err = readSegment(src, offset, func(_ uint8, packets []packet) {
			for _, p := range packets {
				switch {
				case found:
				case p.isHit() && hit == 0:
					hit = p
				case p>>56 == triggerKind && trigger == 0:
					trigger = p
				default:
					global.other(p)
					found = p>>56 == timeHighKind
				}
			}
		})
		if err != nil {
			return clock{}, err
		}
	}
	switch {
	case found:
		return global, nil
	case trigger != 0:
		return clock{now: trigger.triggerTicks(), trigger: triggerKind, follows: true}, nil
	}
	return clock{now: hit.hitTicks(), trigger: triggerKind, follows: true}, nil
}

// indexer is the state of the pass that makes an index.
type indexer struct {
	index
	clock       clock
	hits, sums  int64
	triggerChip uint8
}

func readIndex(src *raster.Source, triggerKind packet) (index, error) {
	start, err := startClock(src, triggerKind)
	x := indexer{clock: start, triggerChip: 255}
	for offset := int64(0); err == nil && offset < src.Size(); {
		x.segments, x.starts = append(x.segments, segment{offset, x.clock}), append(x.starts, x.hits)
		offset, err = readSegment(src, offset, x.add)
	}
	if err == nil && x.sums > 0 {
		err = errors.New("it holds pixels that were summed over frames, which have no time of arrival")
	}
	x.starts = append(x.starts, x.hits)
	slices.Sort(x.triggers)
	return x.index, err
}

func (x *indexer) add(chip uint8, packets []packet) {
	for _, p := range packets {
		if p.isHit() {
			x.clock.hit(p)
			x.hits++
		} else if p>>60 == countKind {
			x.sums++
		} else if steps, isTrigger := x.clock.other(p); isTrigger {
			x.addTrigger(chip, steps)
		} else {
			x.kinds[p>>56] = true
		}
	}
}

// addTrigger keeps those of the lowest chip, since every chip repeats them.
func (x *indexer) addTrigger(chip uint8, steps int64) {
	if chip < x.triggerChip {
		x.triggerChip, x.triggers = chip, x.triggers[:0]
	}
	if chip == x.triggerChip {
		x.triggers = append(x.triggers, steps)
	}
}
