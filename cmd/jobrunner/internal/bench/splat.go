package bench

import (
	"fmt"
	"math"
	"math/rand/v2"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/internal/psf"
	"jobrunner/kernels"
)

const (
	atomicAdd = "atomic"
	tileOwned = "tile-owned"
	adaptive  = "adaptive"
)

func splat(r *rig) experiment {
	r.queues = r.queues[:1] // on the CPU these kernels share out their work themselves
	profile := psf.NewMoffat(2.7, 4.5)
	radius, events := profile.Radius(1e-4), max(1, r.pick(1<<16, 1<<14)/r.shrink/r.shrink)
	canvas := operand.Canvas{Width: max(48, 1920/r.shrink), Height: max(32, 1080/r.shrink), Channels: operand.MaxChannels, Reach: psf.Reach(radius)}
	table := profile.Table(canvas.Reach)
	canvas.Table = store(r, table)
	lists := kernels.NewTileLists(canvas, min(events, kernels.SplatChunk(canvas)), r.alloc, func(bytes int64) device.Buffer { return r.alloc(r.pick(bytes, 0)) })
	e := experiment{data: fmt.Sprintf("resident events of radius %.1f, to %d channels of %d × %d", radius, canvas.Channels, canvas.Width, canvas.Height)}
	for _, layout := range []struct {
		name  string
		share float64 // of each side
	}{{"crowded", 0.15}, {"scattered", 1}} {
		// Layouts differ by shifts of whole pixels within the image, so their work is equal.
		place := func(random *rand.Rand, side int64) float64 {
			return float64(canvas.Reach) + math.Floor(random.Float64()*layout.share*float64(side-2*canvas.Reach)) + random.Float64()
		}
		spots := draw(events, func(random *rand.Rand) operand.Spot {
			return operand.Spot{
				X: place(random, canvas.Width), Y: place(random, canvas.Height), Radius: radius,
				Amplitudes: [...]float64{random.Float64(), random.Float64(), random.Float64()},
			}
		})
		p := painting{canvas, lists, store(r, spots), render(canvas, table, spots)}
		for _, method := range []string{atomicAdd, tileOwned, adaptive} {
			e.add(r.onDevice(layout.name+", "+method, Work{events, "events", p.spots.Size}, func(int) task { return p.task(r, method) }))
		}
	}
	return e
}

// painting is spots on the device, with the image that they should give.
type painting struct {
	canvas operand.Canvas
	lists  kernels.TileLists
	spots  device.Buffer
	want   []float64
}

func (p *painting) task(r *rig, method string) task {
	canvas, chunk := p.canvas, kernels.SplatChunk(p.canvas)
	chunkBytes := chunk * operand.SpotBytes
	image, surveys := r.mirror(8*int64(len(p.want))), r.mirror((p.spots.Size+chunkBytes-1)/chunkBytes*operand.SurveyBytes)
	canvas.Pixels = image.Device
	return task{
		results: []flow.Mirror{image},
		work: func(q device.Queue) {
			if method == adaptive {
				kernels.SurveySpots(q, p.spots, chunk, canvas, surveys.Device)
				surveys.Download(q)
				_, _ = q.Sync() // the task's queue keeps the failure
			}
			for i, survey := range dtype.View[operand.Survey](surveys.Host) {
				rest := p.spots.From(int64(i) * chunkBytes)
				if spots := rest.Slice(0, min(chunkBytes, rest.Size)); method == tileOwned || method == adaptive && kernels.Crowded(q, survey, canvas.Channels) {
					kernels.SplatTiles(q, spots, canvas, p.lists)
				} else {
					kernels.SplatAtomic(q, spots, canvas)
				}
			}
		},
		check: func(device.Queue) error { return p.check(dtype.View[float64](image.Host)) },
	}
}

// check allows for rounding, since each method adds in an order of its own.
func (p *painting) check(image []float64) error {
	for i, want := range p.want {
		if !(math.Abs(image[i]-want) <= 1e-10*want) {
			return fmt.Errorf("pixel %d is %v and should be %v", i, image[i], want)
		}
	}
	return nil
}

// render adds one spot after another.
func render(c operand.Canvas, table []float32, spots []operand.Spot) []float64 {
	image, side := make([]float64, c.Channels*c.Height*c.Width), 2*c.Reach+1
	for _, spot := range spots {
		f := psf.NewFootprint(spot.X, spot.Y, spot.Radius, c.Width, c.Height)
		i, u := math.Modf(f.FX * psf.Phases)
		j, v := math.Modf(f.FY * psf.Phases)
		upper := table[int64(j*(psf.Phases+1)+i)*side*side:]
		lower := upper[(psf.Phases+1)*side*side:]
		for y := f.Top; y <= f.Bottom; y++ {
			for x, last := f.Row(y); x <= last; x++ {
				at := (y-f.Y+c.Reach)*side + x - f.X + c.Reach
				weight := (1-v)*((1-u)*float64(upper[at])+u*float64(upper[at+side*side])) + v*((1-u)*float64(lower[at])+u*float64(lower[at+side*side]))
				for channel, amplitude := range spot.Amplitudes {
					image[(int64(channel)*c.Height+y)*c.Width+x] += weight * amplitude
				}
			}
		}
	}
	return image
}
