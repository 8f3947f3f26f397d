package stages

import (
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/kernels"
)

// hitSearch is find_hits at work in one slot.
type hitSearch struct {
	frames *flow.Desc
	search operand.Search
	below  int // rows under a corner that decide about it
	extend func(flow.Work, flow.Block) flow.Block
	load   func(flow.Block) operand.Frames

	count, keys, spare, numbers flow.Mirror
	hits                        flow.Block
}

func startHitSearch(m flow.Memory, shape flow.Shape, frames, out *flow.Desc, search operand.Search) *hitSearch {
	// A local maximum also depends on the windows that overlap it from above and from below.
	above := int(search.Peaks * (search.Window - 1))
	r := &hitSearch{frames: frames, search: search, below: above + int(search.Window-1), load: frames.Loader(m)}
	capacity := min(search.Capacity, shape.Records*int64(shape.Rows)*int64(frames.Width))
	r.extend, r.hits = frames.Halo(m, shape, above+r.below), out.Scratch(m, capacity)
	r.count, r.keys, r.spare, r.numbers = m.Mirror(8), m.Mirror(8*capacity), m.Mirror(8*capacity), m.Mirror(8*shape.Records)
	r.search.Count, r.search.Keys, r.search.Capacity = r.count.Device, r.keys.Device, capacity
	return r
}

func (r *hitSearch) Push(w flow.Work, in []flow.Block) flow.Block {
	band, s := r.extend(w, in[0]), r.search
	top, bottom := max(in[0].Y0-r.below, 0), band.Y1
	if bottom < r.frames.Height {
		bottom -= r.below
	}
	s.Frames, s.EndFrame = r.load(band), band.N
	s.First, s.End = int64(top-band.Y0)*s.Frames.Width, int64(bottom-band.Y0)*s.Frames.Width
	r.find(w, s, band.First)
	return flow.Block{}
}

// find emits the hits in order. If there are more than fit, those that were stored are arbitrary, so it starts again in pieces.
func (r *hitSearch) find(w flow.Work, s operand.Search, firstRecord int64) {
	w.Zero(s.Count)
	kernels.FindHits(w, s, kernels.ByPosition)
	if r.count.Download(w); w.Await() != nil {
		return
	}
	total := dtype.View[int64](r.count.Host)[0]
	if total <= s.Capacity {
		r.emit(w, s, firstRecord, total)
		return
	}
	from, to := &s.FirstFrame, &s.EndFrame
	if *to-*from == 1 {
		from, to = &s.First, &s.End
	}
	// Hits are seldom spread evenly, so the pieces leave room for half as many again.
	end, pieces := *to, 3*total/(2*s.Capacity)+1
	for size := (end - *from + pieces - 1) / pieces; *from < end; *from += size {
		*to = min(*from+size, end)
		r.find(w, s, firstRecord)
	}
}

func (r *hitSearch) emit(w flow.Work, s operand.Search, firstRecord, n int64) {
	if n == 0 {
		return
	}
	keys := r.keys.Head(8 * n)
	if keys.Download(w); w.Await() != nil {
		return
	}
	kernels.SortKeys(dtype.View[int64](keys.Host), dtype.View[int64](r.spare.Host), s.Frames.N*s.Frames.Pixels())
	keys.Upload(w)
	for i := s.FirstFrame; i < s.EndFrame; i++ {
		dtype.View[int64](r.numbers.Host)[i] = r.frames.FrameNumber(firstRecord + i)
	}
	r.numbers.Upload(w)
	c, block := r.hits.Columns, r.hits.Holding(flow.Box{N: n})
	kernels.DescribeHits(w, s, r.numbers.Device, operand.Hits{Frame: c[0], Y: c[1], X: c[2], Sum: c[3], N: n})

	// The job's account is of frames, so the hits that later stages reject are only counted.
	account, fates := w.Account(), &flow.Fates{Account: &flow.Account{}}
	block.Fates = fates
	w.Emit(block)
	w.Then(func() error {
		account.Count("hits", n)
		for reason, count := range fates.Account.Totals().Reasons {
			account.Count("hits rejected: "+reason, count)
		}
		return nil
	})
}
