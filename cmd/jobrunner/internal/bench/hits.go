package bench

import (
	"cmp"
	"fmt"
	"slices"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/kernels"
)

// hitRarity is about how many windows there are for each hit.
const hitRarity = 2000

func hits(r *rig) experiment {
	t := r.tile()
	frames := r.resident(t)
	e := experiment{data: fmt.Sprintf("%v, with a hit in about every %d windows", t, hitRarity)}
	for _, rule := range []struct {
		name   string
		window int64
	}{{"single pixels", 1}, {"3 × 3 sums", 3}} {
		threshold, corners := t.findHits(rule.window)
		all := operand.Search{Frames: frames, Threshold: float64(threshold), Window: rule.window, Summed: 1, EndFrame: t.n, End: frames.Pixels()}
		if r.host {
			e.add(search(r, rule.name, all, kernels.ByPosition, t.plain(), corners))
			continue
		}
		e.add(search(r, rule.name+", by position", all, kernels.ByPosition, t.plain(), corners))
		e.add(search(r, rule.name+", by tile", all, kernels.ByTile, t.plain(), corners))
		// A thread for each frame is so slow that it gets one frame's worth in all: the same rows of each.
		some := all
		some.First = frames.Pixels() * 3 / 8
		some.End = some.First + frames.Pixels()/t.n
		e.add(search(r, rule.name+", by frame", some, kernels.ByFrame, Work{1, "frames", t.frameBytes()}, corners))
	}
	in := r.integrator(t)
	e.add(r.onDevice("integrating them", t.plain(), func(int) task { return in.task(r, t.sweeper(frames)) }))
	return e
}

// findHits chooses a threshold for the sums of windows, and gives the corners of those that exceed it.
func (s *scan) findHits(window int64) (threshold uint64, corners [distinctFrames][]int64) {
	const most = 1 << 12
	var counts [most + 1]int64
	s.eachSum(s.frames[0], window, func(_ int64, sum uint64) { counts[min(sum, most)]++ })
	threshold = most
	for above := int64(0); threshold > 0 && above*hitRarity < s.height*s.width; threshold-- {
		above += counts[threshold]
	}
	for i, frame := range s.frames {
		s.eachSum(frame, window, func(corner int64, sum uint64) {
			if sum > threshold {
				corners[i] = append(corners[i], corner)
			}
		})
	}
	return threshold, corners
}

// eachSum visits the windows that touch no gap.
func (s *scan) eachSum(frame []uint32, window int64, visit func(corner int64, sum uint64)) {
	for y := range s.height - window + 1 {
		for corner := y * s.width; corner+window <= (y+1)*s.width; corner++ {
			var sum uint64
			for dy := range window {
				for _, count := range frame[corner+dy*s.width:][:window] {
					sum += uint64(count)
				}
			}
			if sum < gap {
				visit(corner, sum)
			}
		}
	}
}

func search(r *rig, name string, s operand.Search, mapping kernels.HitMapping, work Work, corners [distinctFrames][]int64) *variant {
	var want []int64
	for frame := range s.Frames.N {
		for _, corner := range corners[frame%distinctFrames] {
			if corner >= s.First && corner < s.End {
				want = append(want, frame*s.Frames.Pixels()+corner)
			}
		}
	}
	s.Capacity = int64(len(want)) + 1
	return r.onDevice(name, work, func(int) task {
		own, count, keys, spare := s, r.mirror(8), r.mirror(8*s.Capacity), slices.Clone(want)
		own.Count, own.Keys = count.Device, keys.Device
		found := dtype.View[int64](keys.Host)[:len(want)]
		return task{
			work: func(q device.Queue) { kernels.FindHits(q, own, mapping) }, results: []flow.Mirror{count, keys},
			finish: func() { kernels.SortKeys(found, spare, s.Frames.N*s.Frames.Pixels()) },
			check: func(device.Queue) error {
				return cmp.Or(same("count", dtype.View[int64](count.Host), []int64{int64(len(want))}), same("hit", found, want))
			},
		}
	})
}
