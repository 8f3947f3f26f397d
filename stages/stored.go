package stages

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"jobrunner/internal/flow"
	"jobrunner/internal/stored"
	"jobrunner/internal/table"
)

// storedTotals is a stored reference as a totalsLayout has it: values, counts and variances.
type storedTotals []float64

func (t storedTotals) add(i int, value, variance float64) {
	if length := len(t) / 3; math.Abs(value) < math.Inf(1) {
		t[i] += value
		t[length+i]++
		t[2*length+i] += variance
	}
}

// storedReference is the mean of the curves or frames in a file.
func storedReference(job *flow.Job, like *flow.Desc, file flow.File, dataset string) (*referenceMean, error) {
	state, err := fileState(file.Path)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("stored %s %q %dx%d %v", state, dataset, like.Height, like.Width, like.Pixels.Valid)
	for _, axis := range like.Axes {
		key += " " + axis.Unit + flow.NewConstant(axis.Values).Key
	}
	return flow.Cached(job.Cache, key, func() (*referenceMean, int64, error) {
		layout := totalsLayout{length: totalsOf(like).length}
		totals := make(storedTotals, layout.bytes()/8)
		if like.Kind == flow.Frames {
			err = totals.addFrames(job, like, file, dataset)
		} else {
			err = totals.addCurves(like.Axes, file)
		}
		if err == nil && layout.isEmpty(totals) {
			err = fmt.Errorf("%s holds no measured value", file.Name)
		}
		return &referenceMean{layout, flow.KeyedConstant(key, totals)}, layout.bytes(), err
	})
}

// addCurves finds each point's bin by its place, since text files leave empty bins out.
func (t storedTotals) addCurves(axes []flow.Axis, file flow.File) error {
	mismatch := func(what string) error {
		return fmt.Errorf("the axes differ: %s has %s, and the job has %s; integrate both with the same unit, bins and range", file.Name, what, describeAxes(axes))
	}
	radial, previous, dense := axes[0], -2, false
	err := stored.EachPoint(file.Path, func(p stored.Point) error {
		bin, ok := binAt(radial.Values, p.Radial)
		switch cake := !math.IsNaN(p.Azimuth); {
		case p.Unit != "" && p.Unit != radial.Unit:
			return mismatch("the unit " + p.Unit)
		case !ok:
			return mismatch(fmt.Sprintf("a point at %.7g", p.Radial))
		case cake != (len(axes) > 1):
			return mismatch("another number of axes")
		case cake:
			sector, ok := binAt(axes[1].Values, p.Azimuth)
			if bin += sector * len(radial.Values); !ok {
				return mismatch(fmt.Sprintf("an azimuth of %.7g", p.Azimuth))
			}
		}
		dense, previous = dense || bin == previous+1 || bin == previous-1, bin
		t.add(bin, p.Intensity, float64(p.Sigma*p.Sigma))
		return nil
	})
	if err == nil && !dense && len(radial.Values) > 1 {
		return mismatch("wider bins")
	}
	return err
}

// addFrames takes an image of whole numbers as counts, with the job's invalid values, and any other as exact.
func (t storedTotals) addFrames(job *flow.Job, like *flow.Desc, file flow.File, dataset string) error {
	err := stored.EachFrame(file.Path, func(f stored.Frame) error {
		err := checkShape(file.Name, f.Height, f.Width, like)
		for i := 0; err == nil && i < len(f.Signal); i++ {
			t.add(i, f.Signal[i], f.Variance[i])
		}
		return err
	})
	if !errors.Is(err, table.ErrOtherFormat) {
		return err
	}
	image, err := calibrationImage(job, like, file, dataset, asReference)
	pixels := flow.Values[float64](image)
	counts := !slices.ContainsFunc(pixels, func(value float64) bool { return value-math.Floor(value) > 0 })
	for i, value := range pixels {
		if !counts {
			t.add(i, value, 0)
		} else if like.Pixels.Valid.Holds(value) {
			t.add(i, value, max(value, 0))
		}
	}
	return err
}
