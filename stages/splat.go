package stages

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"sync"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/events"
	"jobrunner/internal/expr"
	"jobrunner/internal/flow"
	"jobrunner/internal/imagefile/raster"
	"jobrunner/internal/operand"
	"jobrunner/internal/psf"
	"jobrunner/internal/spec"
)

const (
	tileOwned = "tile_owned"
	atomicAdd = "atomic"
	adaptive  = "adaptive"

	maxSplatRadius = 1e6
	maxAmplitude   = 1e280 // so that no sum overflows
)

var splatSpec = spec.Spec{
	Name: "splat", Version: 1,
	Summary: "Spreads each event's flux over an image by a Moffat point-spread function, and gives a frame for each channel.",
	Help: "A PSFEVENTS1 file supplies the size, the profile and the columns, and any field that is given replaces the file's. " +
		"Pixel `i` covers `[i, i+1)`. Flux beyond an event's radius or the image's edge is reported as lost, and nothing is renormalised. " +
		"The frames carry no variance of their own.\n\n" +
		"For hits, the image has the frames' size and spans them unless the fields say otherwise, and each hit is drawn at its window's centre.",
	Example: "use: splat\nwidth: 512\nheight: 512\nx_range: [3968.5, 4224.5]\ny_range: [3968.5, 4224.5]\nfwhm: 2.7",
	Takes:   []flow.Kind{flow.Events}, Gives: flow.Frames,
	Fields: []spec.Field{
		spec.Optional("fwhm", spec.Float().Between(psf.MinFWHM, psf.MaxFWHM).Unit("pixels"), "The profile's full width at half maximum; by default the file's, or 2.7."),
		spec.Optional("beta", spec.Float().Above(1).Max(psf.MaxBeta), "Moffat's β, which is smaller for wider wings; by default the file's, or 4.5."),
		spec.Optional("tail", spec.Float().Between(1e-8, 1), "The fraction of flux that lies beyond the default radius; by default the file's, or 1e-4."),
		spec.Optional("width", spec.Int().Between(1, raster.MaxSide), "The image's columns. Required unless the file gives them."),
		spec.Optional("height", spec.Int().Between(1, raster.MaxSide), "Its rows, likewise."),
		spec.Default("x", spec.Text(), "x", "The column of the events' place along a row."),
		spec.Default("y", spec.Text(), "y", "The column of their place down the rows."),
		spec.Optional("x_range", spec.Pair().AnyOrder(), "The values of x at the image's left and right edge; by default 0 and `width`. A falling pair mirrors the image."),
		spec.Optional("y_range", spec.Pair().AnyOrder(), "Likewise for y, from the first row to the last."),
		spec.Optional("weight", spec.Text(), "The column of each event's flux; by default `flux` in a PSFEVENTS1 file, and otherwise each counts 1."),
		spec.Optional("channels", spec.List(spec.Text()).Max(operand.MaxChannels),
			"Columns that multiply the flux, each for a frame; by default `red`, `green` and `blue` in a PSFEVENTS1 file. With none there is one frame."),
		spec.Optional("radius", spec.Text(), "The column of each event's radius in pixels; by default `radius` in a PSFEVENTS1 file, and otherwise `tail` sets it."),
		spec.Default("method", spec.Choice(tileOwned, atomicAdd, adaptive), tileOwned,
			"How flux is added up. Only `tile_owned` gives the same bytes on every run and device; the others can be faster, and differ in the last bits."),
	},
	Columns: []spec.Column{
		{Name: "frame, channel", Type: "int64, text", Help: "The channel's number, and its column if it has one."},
		{Name: "flux, lost_flux", Type: "float64", Help: "The flux of all events that were not rejected, and what the frame's sum falls short of it."},
	},
	New: newSplat,
}

type splat struct{ spec.Values }

func newSplat(v spec.Values) (flow.Stage, error) {
	if v.Float("tail") == 1 {
		return nil, v.Errorf("tail", "it must be below 1, or no flux would be left")
	}
	for _, name := range []string{"x_range", "y_range"} {
		if ends := v.Pair(name); v.Has(name) && (math.IsInf(ends[1]-ends[0], 0) || ends[0] == ends[1]) {
			return nil, v.Errorf(name, "its ends must be finite, and differ")
		}
	}
	return splat{v}, nil
}

// splatSettings is the stage's fields for one file.
type splatSettings struct {
	event.PSF
	weight, radius string
	channels       []string
}

func (s splat) settings(stream *events.Stream) (splatSettings, error) {
	c := splatSettings{PSF: event.PSF{Width: stream.Frames.Width, Height: stream.Frames.Height, FWHM: 2.7, Beta: 4.5, Tail: 1e-4}}
	if stream.File != nil && stream.File.PSF != nil {
		c = splatSettings{*stream.File.PSF, "flux", "radius", []string{"red", "green", "blue"}}
	}
	c.Width, c.Height = cmp.Or(s.Int("width"), c.Width), cmp.Or(s.Int("height"), c.Height)
	c.FWHM, c.Beta, c.Tail = cmp.Or(s.Float("fwhm"), c.FWHM), cmp.Or(s.Float("beta"), c.Beta), cmp.Or(s.Float("tail"), c.Tail)
	c.weight, c.radius = cmp.Or(s.Text("weight"), c.weight), cmp.Or(s.Text("radius"), c.radius)
	if s.Has("channels") {
		c.channels = textsOf(s.List("channels"))
	}
	if len(c.channels) == 0 {
		c.channels = []string{""}
	}
	switch {
	case c.Width == 0 || c.Height == 0:
		return c, errors.New("the file does not give the image's size; set width and height, and x_range and y_range unless x and y are in its pixels")
	case c.Width*c.Height > math.MaxInt32:
		return c, fmt.Errorf("an image of %d × %d has more than %d pixels; set a smaller width and height", c.Width, c.Height, math.MaxInt32)
	case c.FWHM < psf.MinFWHM || c.FWHM > psf.MaxFWHM || c.Beta > psf.MaxBeta:
		return c, fmt.Errorf("the file's FWHM of %g and beta of %g cannot be drawn; set fwhm from %g to %g, and beta up to %g",
			c.FWHM, c.Beta, psf.MinFWHM, psf.MaxFWHM, psf.MaxBeta)
	}
	return c, nil
}

func (s splat) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	stream := streamOf(in[0]).Clone()
	defer touchFiles(job, stream.File)
	c, err := s.settings(stream)
	if err != nil {
		return nil, err
	}
	r := &rendering{job: job, method: s.Text("method"), events: in[0].Records, ownRadii: c.radius != "", profile: psf.NewMoffat(c.FWHM, c.Beta)}
	if in[0].Found {
		r.events = uncounted
	}
	radius := r.profile.Radius(c.Tail)
	if !r.ownRadii && radius > psf.MaxReach {
		return nil, fmt.Errorf("all but %g of the flux takes a radius of %.4g pixels, and the table ends at %d; raise tail, or use larger pixels", c.Tail, radius, psf.MaxReach)
	}
	values, err := s.values(stream, c, radius)
	if err != nil {
		return nil, mayArrive(err)
	}
	if r.columns, err = selectEvents(in[0], stream, values...); err != nil {
		return nil, err
	}
	r.canvas = operand.Canvas{Width: int64(c.Width), Height: int64(c.Height), Channels: int64(len(c.channels)), Reach: psf.Reach(radius)}
	if r.table, err = phaseTable(job, r.profile, r.canvas.Reach); err != nil {
		return nil, err
	}
	return &flow.Step{Out: r.describe(c.channels), Needs: flow.Needs{Serial: true, AtEnd: true}, Start: r.start}, nil
}

// values gives x, y and the radius in pixels, and then the amplitudes. The stream rejects the events that lack one.
func (s splat) values(stream *events.Stream, c splatSettings, radius float64) (_ []*expr.Expr, err error) {
	column := func(field, name string, otherwise float64) *expr.Expr {
		if name == "" || err != nil {
			return expr.Constant(otherwise)
		}
		found, missing := stream.Field(name)
		if missing != nil {
			err = fmt.Errorf("%s: %w", field, missing)
			return expr.Constant(otherwise)
		}
		return found.Value
	}
	var values []*expr.Expr
	use := func(value *expr.Expr, lo, hi float64, reason string) {
		stream.Require(value.Within(expr.Intervals{lo, hi}), reason)
		values = append(values, value)
	}
	for i, axis := range []string{"x", "y"} {
		place := column(axis, s.Text(axis), 0)
		ends, scales := s.Pair(axis+"_range"), s.Has(axis+"_range")
		if f := stream.Frames; !scales && f.Width > 0 {
			ends, scales = [2]float64{-f.Centre, float64([]int{f.Width, f.Height}[i]) - f.Centre}, true
		}
		if scales {
			place = place.With(expr.Sub, ends[0]).With(expr.Mul, float64([]int{c.Width, c.Height}[i])/(ends[1]-ends[0]))
		}
		use(place, -math.MaxFloat64, math.Inf(1), s.Text(axis)+" is missing")
	}
	use(column("radius", c.radius, radius), 0, math.Nextafter(maxSplatRadius, math.Inf(1)), "the radius is missing, negative or above 1e6")
	for _, channel := range c.channels {
		use(column("channels", channel, 1).Binary(expr.Mul, column("weight", c.weight, 1)), -maxAmplitude, maxAmplitude, "the flux is missing or too large")
	}
	return values, err
}

// phaseTable is built when a job first runs with it, not when one is planned.
func phaseTable(job *flow.Job, profile *psf.Moffat, reach int64) (*flow.Constant, error) {
	key := fmt.Sprint("phase table ", *profile, reach)
	return flow.Cached(job.Cache, key, func() (*flow.Constant, int64, error) {
		build := sync.OnceValue(func() []byte { return dtype.Bytes(profile.Table(reach)) })
		return &flow.Constant{Key: key, Size: psf.TableBytes(reach), Bytes: build}, psf.TableBytes(reach), nil
	})
}

func (r *rendering) describe(channels []string) *flow.Desc {
	out := &flow.Desc{
		Kind: flow.Frames, Records: r.canvas.Channels, Height: int(r.canvas.Height), Width: int(r.canvas.Width), Origin: noOrigin,
		Columns: []flow.Column{{Name: "signal", Type: dtype.Float64, Length: r.canvas.Height * r.canvas.Width, Power: 1}},
		Pixels:  flow.Pixels{Valid: flow.AllFinite()},
		Labels: []flow.Label{
			{Name: "frame", Ordinal: true, Int: func(record int64) int64 { return record }},
			{Name: "channel", Text: func(record int64) string { return channels[record] }},
			{Name: "flux", Float: func(record int64) float64 { return r.flux[record] }},
			{Name: "lost_flux", Float: func(record int64) float64 { return r.lost[record] }},
		},
	}
	for c := range r.flux {
		r.flux[c], r.lost[c] = math.NaN(), math.NaN()
	}
	return out
}
