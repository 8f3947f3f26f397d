package kernels

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/operand"
	"jobrunner/internal/parallel"
	"jobrunner/internal/psf"
)

const (
	surveySquare  = 32
	surveySquares = 32 * 8192 // squares beyond this many share their marks
	atomicTeam    = 64        // threads for each event
)

func spotsOf(b device.Buffer) []operand.Spot { return device.Elements[operand.Spot](b) }

func spotCount(b device.Buffer) int64 { return b.Size / operand.SpotBytes }

func serves(c *operand.Canvas, s *operand.Spot) bool {
	return s.Radius >= 0 && s.Radius <= float64(c.Reach)
}

func footprintOf(c *operand.Canvas, s *operand.Spot) psf.Footprint {
	return psf.NewFootprint(s.X, s.Y, s.Radius, c.Width, c.Height)
}

// MakeSpots makes a spot of each event. Those that are not rejected must be finite, and their radii at most 1e6.
func MakeSpots(q device.Queue, events operand.SpotColumns, canvas operand.Canvas, spots device.Buffer) {
	perItem(q, "make_spots", events.N, struct {
		events operand.SpotColumns
		canvas operand.Canvas
		spots  device.Buffer
	}{events, canvas, spots}, func() {
		x, y, radius, to := float64s(events.X), float64s(events.Y), float64s(events.Radius), spotsOf(spots)
		for i, verdict := range events.Verdicts.Bytes()[:events.N] {
			if to[i] = (operand.Spot{Radius: operand.Rejected}); verdict != 0 {
				continue
			}
			if to[i] = (operand.Spot{X: x[i], Y: y[i], Radius: radius[i]}); !psf.Touches(x[i], y[i], radius[i], canvas.Width, canvas.Height) {
				to[i].Radius = operand.Outside
			}
			for c := range canvas.Channels {
				to[i].Amplitudes[c] = float64s(events.Amplitudes[c])[i]
			}
		}
	})
}

// SurveySpots gives a survey of each chunk of spots. The last may be short.
func SurveySpots(q device.Queue, spots device.Buffer, chunk int64, canvas operand.Canvas, surveys device.Buffer) {
	n := spotCount(spots)
	if !q.Host() {
		launch(q, "survey_spots", blockPer(ceilDiv(n, chunk), 1), struct {
			spots    device.Buffer
			n, chunk int64
			canvas   operand.Canvas
			surveys  device.Buffer
		}{spots, n, chunk, canvas, surveys})
		return
	}
	parallel.Each(ceilDiv(n, chunk), func(i int64) {
		device.Elements[operand.Survey](surveys)[i] = surveyOf(spotsOf(spots)[i*chunk:min((i+1)*chunk, n)], &canvas)
	})
}

func surveyOf(spots []operand.Spot, canvas *operand.Canvas) (s operand.Survey) {
	var seen [surveySquares / 64]uint64
	var flux [operand.MaxChannels]threadSums
	for i := range spots {
		spot := &spots[i]
		for c, amplitude := range spot.Amplitudes {
			flux[c][i%blockThreads] += amplitude
		}
		switch {
		case serves(canvas, spot):
			x, y := min(max(int64(spot.X), 0), canvas.Width-1), min(max(int64(spot.Y), 0), canvas.Height-1)
			square := (y/surveySquare*ceilDiv(canvas.Width, surveySquare) + x/surveySquare) % surveySquares
			s.Served, s.Occupied = s.Served+1, s.Occupied+int64(^seen[square/64]>>(square%64)&1)
			seen[square/64] |= 1 << (square % 64)
		case spot.Radius > 0:
			s.Direct++
		case spot.Radius == operand.Outside:
			s.Outside++
		}
	}
	for c := range flux {
		s.Flux[c] = flux[c].total()
	}
	return s
}

// SplatAtomic adds the spots that the table serves straight to the canvas. On a GPU their order, and so the last bits,
// change from run to run. The CPU needs no atomics for it: each of its threads takes rows of its own.
func SplatAtomic(q device.Queue, spots device.Buffer, canvas operand.Canvas) {
	if n := spotCount(spots); !q.Host() {
		launch(q, "splat_atomic", threadPer(n*atomicTeam, 1), struct {
			spots  device.Buffer
			n      int64
			canvas operand.Canvas
		}{spots, n, canvas})
		return
	}
	all, threads := spotsOf(spots), parallel.Threads()
	parallel.Each(threads, func(thread int64) {
		b := newBrush(q, &canvas, sheet{float64s(canvas.Pixels), 0, 0, canvas.Width, canvas.Height})
		for i := range all {
			if serves(&canvas, &all[i]) {
				b.paint(&all[i], thread, threads)
			}
		}
	})
}

// AddPatch adds a spot that the table does not serve, or a part of it.
func AddPatch(q device.Queue, patch operand.Patch, canvas operand.Canvas) {
	n := patch.Weights.Size / 8
	perItem(q, "add_patch", n, struct {
		patch  operand.Patch
		n      int64
		canvas operand.Canvas
	}{patch, n, canvas}, func() {
		for c := range canvas.Channels {
			for y := range n / patch.Width {
				row := float64s(canvas.Pixels)[(c*canvas.Height+patch.Top+y)*canvas.Width+patch.Left:]
				for x, weight := range float64s(patch.Weights)[y*patch.Width:][:patch.Width] {
					row[x] = math.FMA(weight, patch.Amplitudes[c], row[x])
				}
			}
		}
	})
}

// SumCanvasRows gives a float64 for each row of each channel.
func SumCanvasRows(q device.Queue, canvas operand.Canvas, sums device.Buffer) {
	rows := canvas.Channels * canvas.Height
	if !q.Host() {
		launch(q, "sum_canvas_rows", blockPer(rows, 1), struct {
			canvas operand.Canvas
			sums   device.Buffer
		}{canvas, sums})
		return
	}
	parallel.Each(rows, func(row int64) {
		var partial threadSums
		for x, value := range float64s(canvas.Pixels)[row*canvas.Width:][:canvas.Width] {
			partial[x%blockThreads] += value
		}
		float64s(sums)[row] = partial.total()
	})
}
