package scan

import (
	"slices"

	"jobrunner/internal/hdf5"
)

// absentRun counts frames from an absent one on that are absent for the same cause, so that a dataset which was
// set aside for millions of frames is not searched one by one. It may count too few.
func (v *surveyor) absentRun(d *hdf5.Dataset, frame int, box hdf5.Box) int {
	axes := v.frameAxes(d)
	if len(axes) == 0 {
		return 1
	}
	axis := slices.Index(axes, slices.Max(axes))
	run, stride := 1, product(axes[axis+1:])
	if frame%stride != 0 {
		return run
	}
	copy(box.Count[axis:], axes[axis:])
	for box.Count[axis] = 2; box.Count[axis] <= axes[axis]-box.Start[axis] && isVacant(d, box); box.Count[axis] *= 2 {
		run = box.Count[axis] * stride
	}
	return run
}

// isVacant reports whether a box holds no data, and all its frames lack them in the same way.
func isVacant(d *hdf5.Dataset, box hdf5.Box) bool {
	if d.Layout() != hdf5.Virtual {
		return d.Vacant(box)
	}
	frameAxes := max(len(box.Count)-2, 0)
	pieces, err := d.Pieces(box.Start, box.Count)
	return err == nil && !slices.ContainsFunc(pieces, func(p hdf5.Piece) bool {
		return !slices.Equal(p.Count[:frameAxes], box.Count[:frameAxes]) || p.Err == nil && !isVacant(p.Source, p.SourceBox)
	})
}
