package stages

import (
	"math"

	"jobrunner/internal/centre"
	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/geometry"
	"jobrunner/internal/operand"
	"jobrunner/kernels"
)

// centrePixels is the set-up of a search: what is masked or blind and, for an irregular detector, where each pixel is.
type centrePixels struct{ mask, places *flow.Constant }

func newCentrePixels(grid *geometry.Grid, mask *flow.Constant) (_ centrePixels, bytes int64, _ error) {
	excluded, places := grid.Blind(), grid.Places()
	for i, masked := range flow.Values[uint8](mask) {
		excluded[i] |= masked
	}
	return centrePixels{flow.NewConstant(excluded), flow.NewConstant(places)}, int64(len(excluded) + 4*len(places)), nil
}

// centring is the beam_centre stage at work in one slot.
type centring struct {
	flow.PushFunc
	*beamCentre
	search  *centreSearch
	records int64
	polar   operand.Polar
	edges   flow.Mirror
	cells   flow.Mirror
}

func (s *beamCentre) start(m flow.Memory, frames *flow.Desc, pixels centrePixels, search *centreSearch) *centring {
	// The mask and the flat wait until the frames are summed, so that counts take the fast way there.
	counts, sum := frames.Clone(), computedFrames(frames, false)
	counts.Pixels.Mask, counts.Pixels.Flat, sum.Pixels.Mask = nil, nil, pixels.mask
	layout := totalsOf(sum)
	totals := layout.in(m.State(layout.bytes()))
	r := &centring{
		PushFunc: totaller(counts, m, func(int64) operand.Totals { return totals }), beamCentre: s, search: search, records: frames.Records,
		edges: m.Mirror(8 * centre.EdgeCount), cells: m.Mirror(operand.CellBytes * operand.Cells),
	}
	r.polar = operand.Polar{
		Sum:   sum.Loader(m)(flow.Block{Box: flow.Box{N: 1, Y1: frames.Height}, Columns: []device.Buffer{totals.Value}}),
		Count: totals.Count, Frames: float64(frames.Records), Layout: operand.Layout{Places: m.Constant(pixels.places)},
		Edges: r.edges.Device, Polarization: s.polarization, Rounds: centre.ClipRounds,
		Values:  totals.Own, // the fit measures the noise itself
		Numbers: m.State(2 * layout.length), Boxes: m.Partials(operand.BoxBytes * operand.Cells),
		Levels: m.State(operand.LevelBytes * operand.Cells),
	}
	if frames.Records > 0 {
		r.polar.Photon = math.Sqrt(quantumOf(frames)(0))
	}
	return r
}

func (r *centring) Finish(w flow.Work) flow.Block {
	result, err := r.find(w)
	if err == nil {
		err = r.search.conclude(result)
	}
	w.Then(func() error { return err })
	return flow.Block{Box: flow.Box{N: min(r.records, 1)}}
}

func (r *centring) find(w flow.Work) (centre.Result, error) {
	band, err := centre.NewBand(r.search.start.Wavelength/angstrom, r.spacings)
	if err != nil {
		return centre.Refused(err.Error()), nil
	}
	copy(dtype.View[float64](r.edges.Host), band.Edges())
	r.edges.Upload(w)
	return centre.Find(band, func(shift [2]float64) ([]operand.Cell, error) {
		polar := r.polar
		polar.Layout = r.search.grid.Layout(shift[0], shift[1])
		polar.Layout.Places = r.polar.Layout.Places
		kernels.SumCells(w, polar, r.cells.Device)
		r.cells.Download(w)
		return dtype.View[operand.Cell](r.cells.Host), w.Await()
	})
}
