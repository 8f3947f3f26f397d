package stages

import (
	"fmt"

	"jobrunner/internal/binning"
	"jobrunner/internal/flow"
	"jobrunner/internal/geometry"
	"jobrunner/internal/spec"
)

// The error models.
const (
	poisson      = "poisson"
	poissonPyFAI = "poisson_pyfai"
	azimuthal    = "azimuthal"
	noErrors     = "none"
)

var integrateSpec = spec.Spec{
	Name: "integrate", Version: 1,
	Summary: "Bins each frame by its distance from the beam into a curve, or also by azimuth into a cake.",
	Help: "It follows pyFAI's conventions. The geometry comes from one of `poni`, `fit2d`, `header` and `centre_from`.\n\n" +
		"`poisson` takes a pixel's count as its variance, and forms `sigma` from a bin's variance or from that of one count, " +
		"whichever is larger. `poisson_pyfai` gives every pixel a variance of at least 1, as pyFAI does, which overstates the errors of weak frames. " +
		"`azimuthal` measures the scatter of a bin's pixels.",
	Example: "use: integrate\nponi: calib/detector.poni\nbins: 1000\npolarization: 0.99",
	Takes:   []flow.Kind{flow.Frames}, Gives: flow.Curves,
	Fields: append(geometryFields(),
		spec.After("centre_from", beamCentreSpec.Name, "The id of a `beam_centre` stage, whose geometry is used with the centre that it found. "+
			"The job is read again, and fails if the fit was refused. The default `range` is that of the starting geometry, so that jobs share an axis."),
		spec.Required("bins", spec.Int().Between(1, 1<<24), "The number of radial bins."),
		spec.Default("unit", choiceOf(geometry.Units), string(geometry.QPerNanometre), "The radial axis."),
		spec.Optional("range", spec.Pair(), "The radial range. By default it holds every pixel that is not masked, so that all frames of a job share an axis."),
		spec.Default("scale", spec.Choice("linear", "log"), "linear", "How the radial bins are spaced."),
		spec.Default("split", choiceOf(binning.Splits), string(binning.SplitBBox), "How a pixel is shared between bins: not at all, by its bounding box, or by its outline."),
		spec.Default("solid_angle", spec.Bool(), true, "Correct for each pixel's solid angle."),
		spec.Optional("polarization", spec.Float().Between(-1, 1), "Correct for polarisation: 1 is horizontal, 0 none and -1 vertical."),
		spec.Default("errors", spec.Choice(poisson, poissonPyFAI, azimuthal, noErrors), poisson, "Where `sigma` comes from."),
		spec.Optional("azimuth_bins", spec.Int().Between(1, 1<<16), "Make a cake with this many azimuthal bins."),
		spec.Optional("azimuth_range", spec.Pair().AnyOrder().Between(-360, 360).Unit("degrees"), "A sector. [170, -170] and [170, 190] are the same."),
		spec.Optional("clip", spec.Object(
			spec.Default("sigma", spec.Float().Min(0), 5, "Cut at this many standard deviations, or at Chauvenet's criterion if that is larger."),
			spec.Default("rounds", spec.Int().Between(1, 100), 5, "How often to cut."),
		), "Leave out the pixels that lie far from their bin's mean, such as Bragg spots. Their standard deviation follows `errors`."),
		spec.Optional("percentile", spec.Float().Between(0, 100), "Give this percentile of each bin's pixels in place of their mean; 50 is the median. "+
			"`sigma` is that of the mean, widened as it would be for normal noise."),
		spec.Default("sums", spec.Bool(), false, "Also give the sums from which the intensity is formed."),
	),
	Columns: []spec.Column{
		{Name: "radial", Type: "list of float64", Help: "The bin centres."},
		{Name: "azimuth", Type: "list of float64", Help: "With `azimuth_bins`: the centres in degrees. In the other lists, radial runs fastest."},
		{Name: "intensity, sigma", Type: "list of float32", Help: "NaN in a bin without pixels."},
		{Name: "sum_signal, sum_variance, sum_normalization, count", Type: "list of float64", Help: "With `sums`."},
	},
	New: newIntegrate,
}

type integrate struct {
	place      *placement // nil if centre_from alone gives the geometry
	options    binning.Options
	errors     string
	clipSigma  float64
	clipRounds int
	fraction   *float64 // the percentile, from 0 to 1
	widening   float64  // its variance over the mean's
	sums       bool
}

func newIntegrate(v spec.Values) (flow.Stage, error) {
	s := &integrate{errors: v.Text("errors"), sums: v.Bool("sums"), options: binning.Options{
		Unit: geometry.Unit(v.Text("unit")), Bins: v.Int("bins"), Log: v.Text("scale") == "log", Split: binning.Split(v.Text("split")),
		SolidAngle: v.Bool("solid_angle"), AzimuthBins: v.Int("azimuth_bins"),
		Range: ifGiven(v, "range", v.Pair), AzimuthRange: ifGiven(v, "azimuth_range", v.Pair), Polarization: ifGiven(v, "polarization", v.Float),
	}}
	s.clipSigma, s.clipRounds = v.Object("clip").Float("sigma"), v.Object("clip").Int("rounds")
	if v.Has("percentile") {
		s.fraction = new(v.Float("percentile") / 100)
		s.widening = percentileVariance(*s.fraction)
	}
	switch {
	case v.Has("clip") && v.Has("percentile"):
		return nil, v.Errorf("percentile", "it cannot go with clip; use two integrate stages to get both")
	case s.options.Log && v.Has("range") && v.Pair("range")[0] <= 0:
		return nil, v.Errorf("range", "logarithmic bins must start above 0")
	}
	if v.Has("centre_from") && !statesGeometry(v) {
		return s, nil
	}
	place, err := newPlacement(v)
	s.place = &place
	return s, err
}

func (s *integrate) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	frames := in[0]
	warnOfPicture(job, frames, "integrate")
	g, err := s.geometry(in)
	if err != nil {
		return nil, err
	}
	matrix, err := integrationMatrix(job, frames, g, s.options)
	if err != nil {
		return nil, s.place.blame(err)
	}
	if len(matrix.Entries) == 0 {
		job.Log.Warn(fmt.Sprintf("no usable pixel lies in the range of integrate, so every bin is NaN; check that range is in %s, "+
			"and that the mask is 0 where pixels are to be used", s.options.Unit))
	}
	out := frames.PerRecord(flow.Curves, curveColumns(int64(matrix.Bins()), s.sums)...)
	out.Columns = append(out.Columns, commonOf(frames, out.Columns[0])...)
	out.Axes = []flow.Axis{{Name: "radial", Unit: string(s.options.Unit), Values: matrix.Radial}}
	if matrix.Azimuth != nil {
		out.Axes = append(out.Axes, flow.Axis{Name: "azimuth", Unit: "deg", Values: matrix.Azimuth})
	}
	if s.options.SolidAngle {
		out.SolidAngle = g.Detector.Pixel1 * g.Detector.Pixel2 / (g.Distance * g.Distance)
	}
	cuts := s.clipCuts(matrix)
	step := &flow.Step{
		Out: out, Needs: flow.Needs{WholeFrames: s.needsWindows()},
		Start: func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
			return s.start(m, shape, frames, out, matrix, cuts), flow.Shape{Records: shape.Records}
		},
	}
	if len(in) > 1 {
		step.Revise = func() (err error) {
			if matrix, err = s.recentred(job, frames, in[1]); err == nil {
				cuts = s.clipCuts(matrix)
			}
			return err
		}
	}
	return step, nil
}

// geometry is that with which the job is planned. The second input, if any, is that of centre_from.
func (s *integrate) geometry(in []*flow.Desc) (geometry.Geometry, error) {
	if s.place == nil {
		return searchOf(in[1]).start, nil
	}
	g, err := s.place.geometry(in[0])
	if err == nil && len(in) > 1 && g.Key() != searchOf(in[1]).start.Key() {
		err = fmt.Errorf("its geometry is not that from which %s starts; leave it out, as centre_from brings its own", in[1].Stage)
	}
	return g, err
}

// recentred is the matrix for the centre that was found, with the axis that was planned.
func (s *integrate) recentred(job *flow.Job, frames, centre *flow.Desc) (*matrix, error) {
	search, o := searchOf(centre), s.options
	if search.Refusal != "" {
		return nil, fmt.Errorf("%s found no centre that can be trusted: %s", centre.Stage, search.Refusal)
	}
	if o.Range == nil {
		o.Height, o.Width, o.Mask = frames.Height, frames.Width, flow.Values[uint8](frames.Pixels.Mask)
		planned, err := binning.DefaultRange(search.start, o)
		if err != nil {
			return nil, err
		}
		o.Range, o.Mask = &planned, nil
	}
	return integrationMatrix(job, frames, search.found(), o)
}
