package stages

import (
	"math"

	"go.uber.org/zap"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/internal/psf"
	"jobrunner/kernels"
)

// patchPixels is how much of a spot the host integrates at once.
const patchPixels = 1 << 15

// uncounted stands for the number of events that are found on the way.
const uncounted = math.MaxInt64

// Names in the job's account.
const (
	eventsOutside = "events that miss the image"
	eventsDirect  = "events integrated directly"
)

// rendering is a splat of one job. Its tiles take turns, so they can share the sums on the host.
type rendering struct {
	job      *flow.Job
	method   string
	events   int64
	ownRadii bool
	profile  *psf.Moffat
	columns  *eventColumns
	canvas   operand.Canvas // without its buffers
	table    *flow.Constant

	pass       passTotals
	flux, lost [operand.MaxChannels]float64 // NaN until a pass has ended
}

type passTotals struct {
	flux                    [operand.MaxChannels]float64
	tiled, atomic, occupied int64 // chunks by method, and the sum of their occupied squares
	waiting                 int64 // bytes of spots that are carried
}

// splatter is a rendering at work in one slot.
type splatter struct {
	*rendering
	canvas   operand.Canvas
	chunk    int64
	evaluate func(flow.Work, flow.Block) ([]device.Buffer, device.Buffer)
	// Chunks are cut by the events' numbers, so the start of one waits in carried until a later tile completes it.
	spots, carried device.Buffer
	lists          kernels.TileLists

	surveys, rowSums, direct, patch flow.Mirror
}

func (r *rendering) start(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
	s := &splatter{rendering: r, canvas: r.canvas, chunk: kernels.SplatChunk(r.canvas), evaluate: r.columns.start(m, shape.Records)}
	s.canvas.Pixels, s.canvas.Table = m.State(8*r.canvas.Channels*r.canvas.Height*r.canvas.Width), m.Constant(r.table)
	longest, held := min(s.chunk, r.events), shape.Records
	if r.events == uncounted || shape.Records < r.events && shape.Records%s.chunk != 0 {
		s.carried, held = m.State(longest*operand.SpotBytes), min(held+s.chunk, r.events)
	}
	s.spots, s.surveys = m.Scratch(held*operand.SpotBytes), m.Mirror((held/s.chunk+1)*operand.SurveyBytes)
	s.rowSums = m.Mirror(8 * r.canvas.Channels * r.canvas.Height)
	if r.method != atomicAdd {
		s.lists = kernels.NewTileLists(s.canvas, longest, m.Scratch, m.Partials)
	}
	if r.ownRadii {
		s.direct, s.patch = m.Mirror(longest*operand.SpotBytes), m.Mirror(8*min(patchPixels, r.canvas.Height*r.canvas.Width))
	}
	return s, flow.Shape{Records: r.canvas.Channels, Rows: int(r.canvas.Height)}
}

func (s *splatter) Push(w flow.Work, in []flow.Block) flow.Block {
	s.drawChunks(w, s.wholeChunks(w, in[0]))
	return flow.Block{}
}

func (s *splatter) drawChunks(w flow.Work, spots device.Buffer) {
	if spots.Size == 0 {
		return
	}
	chunkBytes := s.chunk * operand.SpotBytes
	surveys := s.surveys.Head((spots.Size + chunkBytes - 1) / chunkBytes * operand.SurveyBytes)
	kernels.SurveySpots(w, spots, s.chunk, s.canvas, surveys.Device)
	surveys.Download(w)
	if w.Await() != nil {
		return // the tile reports it
	}
	for _, survey := range dtype.View[operand.Survey](surveys.Host) {
		chunk := spots.Slice(0, min(chunkBytes, spots.Size))
		s.draw(w, chunk, survey)
		spots = spots.From(chunk.Size)
	}
}

// wholeChunks gives the spots of the chunks that end in this block, and carries the rest over.
func (s *splatter) wholeChunks(w flow.Work, block flow.Block) device.Buffer {
	values, verdicts := s.evaluate(w, block)
	columns := operand.SpotColumns{X: values[0], Y: values[1], Radius: values[2], Verdicts: verdicts, N: block.N}
	copy(columns.Amplitudes[:], values[3:])
	before, after := block.First%s.chunk*operand.SpotBytes, block.End()%s.chunk*operand.SpotBytes
	if block.End() == s.events {
		after = 0
	}
	spots := s.spots.Slice(0, before+block.N*operand.SpotBytes)
	kernels.MakeSpots(w, columns, s.canvas, spots.From(before))
	if before > 0 {
		w.Copy(spots, s.carried.Slice(0, before))
	}
	if s.pass.waiting = after; after > 0 {
		w.Copy(s.carried, spots.From(spots.Size-after))
	}
	return spots.Slice(0, spots.Size-after)
}

func (s *splatter) draw(w flow.Work, chunk device.Buffer, survey operand.Survey) {
	for c, flux := range survey.Flux {
		s.pass.flux[c] += flux
	}
	s.pass.occupied += survey.Occupied
	switch {
	case survey.Served == 0:
	case s.method == tileOwned || s.method == adaptive && kernels.Crowded(w, survey, s.canvas.Channels):
		s.pass.tiled++
		kernels.SplatTiles(w, chunk, s.canvas, s.lists)
	default:
		s.pass.atomic++
		kernels.SplatAtomic(w, chunk, s.canvas)
	}
	if survey.Outside > 0 {
		w.Account().Count(eventsOutside, survey.Outside)
	}
	if survey.Direct > 0 {
		w.Account().Count(eventsDirect, survey.Direct)
		s.drawDirect(w, chunk)
	}
}

// drawDirect adds the spots that are too wide for the table, in their order, after the rest of their chunk.
func (s *splatter) drawDirect(w flow.Work, chunk device.Buffer) {
	spots := s.direct.Host[:chunk.Size]
	if w.Download(spots, chunk); w.Await() != nil {
		return
	}
	for _, spot := range dtype.View[operand.Spot](spots) {
		if spot.Radius > float64(s.canvas.Reach) && s.drawPatches(w, spot) != nil {
			return
		}
	}
}

func (s *splatter) drawPatches(w flow.Work, spot operand.Spot) error {
	f := psf.NewFootprint(spot.X, spot.Y, spot.Radius, s.canvas.Width, s.canvas.Height)
	for left := f.Left; left <= f.Right; left += patchPixels {
		width := min(f.Right+1-left, patchPixels)
		for top, rows := f.Top, patchPixels/width; top <= f.Bottom; top += rows {
			patch := s.patch.Head(8 * width * min(rows, f.Bottom+1-top))
			s.profile.Patch(&f, left, top, width, dtype.View[float64](patch.Host))
			patch.Upload(w)
			kernels.AddPatch(w, operand.Patch{Weights: patch.Device, Left: left, Top: top, Width: width, Amplitudes: spot.Amplitudes}, s.canvas)
			if err := w.Await(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *splatter) Finish(w flow.Work) flow.Block {
	s.drawChunks(w, s.carried.Slice(0, s.pass.waiting))
	kernels.SumCanvasRows(w, s.canvas, s.rowSums.Device)
	if s.rowSums.Download(w); w.Await() != nil {
		return flow.Block{}
	}
	channels, height := s.canvas.Channels, s.canvas.Height
	for c := range channels {
		var drawn float64
		for _, sum := range dtype.View[float64](s.rowSums.Host)[c*height:][:height] {
			drawn += sum
		}
		s.flux[c], s.lost[c] = s.pass.flux[c], s.pass.flux[c]-drawn
	}
	s.job.Log.Info("rendered events", zap.Float64s("flux", s.flux[:channels]), zap.Float64s("lost_flux", s.lost[:channels]),
		zap.Int64("tile_owned_chunks", s.pass.tiled), zap.Int64("atomic_chunks", s.pass.atomic), zap.Int64("occupied_squares", s.pass.occupied))
	s.pass = passTotals{}
	return flow.Block{Box: flow.Box{N: channels, Y1: int(height)}, Columns: []device.Buffer{s.canvas.Pixels}, Stride: 8 * height * s.canvas.Width}
}
