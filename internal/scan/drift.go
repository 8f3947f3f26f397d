package scan

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"jobrunner/internal/imagefile"
)

// readings are what a scan's files state of its geometry, once or for each frame, in the units of a flow.Header.
type readings struct{ wavelength, distance, beamX, beamY, twoTheta []float64 }

// How far the readback of a motor that stands still may wander.
const (
	wavelengthJitter = 2e-4 // of the value
	distanceJitter   = 1e-3 // of the value
	beamJitter       = 0.1  // pixels
	swingJitter      = 0.01 // degrees
)

// drift names what changes by more than its jitter. split says how to make jobs of one geometry.
func (r readings) drift(split string) (wavelength, position error) {
	steady := func(what string, values []float64, jitter, scale float64, unit, field string) error {
		if len(values) < 2 {
			return nil
		}
		least, greatest := slices.Min(values), slices.Max(values)
		if greatest-least <= jitter || !slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) }) {
			return nil
		}
		return fmt.Errorf("the %s that the frames state runs from %.6g to %.6g %s, and a job has one geometry; %s, or give %s if it did not change",
			what, least*scale, greatest*scale, unit, split, field)
	}
	return steady("wavelength", r.wavelength, wavelengthJitter*firstOr(r.wavelength, 0), 1e10, "Å", "wavelength as a number"), cmp.Or(
		steady("detector distance", r.distance, distanceJitter*math.Abs(firstOr(r.distance, 0)), 1e3, "mm", "poni"),
		steady("beam centre's x", r.beamX, beamJitter, 1, "pixels", "poni"),
		steady("beam centre's y", r.beamY, beamJitter, 1, "pixels", "poni"),
		steady("detector's swing", r.twoTheta, swingJitter, 1, "degrees", "poni"))
}

func firstOr(values []float64, unknown float64) float64 {
	if len(values) == 0 || math.IsNaN(values[0]) {
		return unknown
	}
	return values[0]
}

// headerDrift compares the headers of a scan's records.
func (s *Scan) headerDrift(model imagefile.Header, header func(record int) (imagefile.Header, error), split string) (wavelength, position error) {
	first, _ := model.Geometry() // without it there is nothing to compare
	column := func() []float64 { return make([]float64, s.census.present) }
	r := readings{column(), column(), column(), column(), column()}
	var group errgroup.Group
	group.SetLimit(seriesReaders)
	failures := make([]error, s.census.present)
	for i := range failures {
		group.Go(func() error {
			h, err := header(i)
			g, unusable := h.Geometry()
			if failures[i] = classify(err); unusable != nil {
				g = first // some writers describe the set-up only once
			}
			r.wavelength[i], r.distance[i], r.beamX[i], r.beamY[i], r.twoTheta[i] = g.Wavelength, g.Distance, g.BeamX, g.BeamY, g.TwoTheta
			return nil
		})
	}
	_ = group.Wait() // each record keeps its own error, so that the first is reported
	if err := cmp.Or(failures...); err != nil {
		return err, err
	}
	return r.drift(split)
}
