package stages

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"jobrunner/internal/binning"
	"jobrunner/internal/flow"
	"jobrunner/internal/geometry"
)

// maxRegions, of each sort, keeps a table's columns to a number that readers can take.
const maxRegions = 4096

// region is the pixels that meet some conditions. An interval of zeros is no condition.
type region struct {
	name         string
	x, y, radial interval
	sector       *[2]float64
	image        *flow.Constant
}

type interval [2]float64

func (i interval) holds(value float64) bool { return i == interval{} || value >= i[0] && value < i[1] }

// inSector takes the sector from its first angle counter-clockwise to its second, both in degrees.
func inSector(sector [2]float64, radians float64) bool {
	width := sector[1] - sector[0]
	if width <= 0 {
		width += 360
	}
	return math.Mod(float64(radians*(180/math.Pi))-sector[0]+720, 360) < width
}

// regions is those of a roi stage on one job's frames: the named ones, and then one for each number among the labels.
type regions struct {
	frames   *flow.Desc
	named    []region
	labels   *flow.Constant
	numbers  []float64
	place    *placement
	geometry geometry.Geometry
	unit     geometry.Unit
}

func labelNumbers(job *flow.Job, labels *flow.Constant) ([]float64, error) {
	return flow.Cached(job.Cache, "labels "+labels.Key, func() ([]float64, int64, error) {
		found := map[float64]bool{}
		for _, value := range flow.Values[float64](labels) {
			if value > 0 {
				found[value] = true
			}
			if value-math.Floor(value) > 0 || len(found) > maxRegions {
				return nil, 0, fmt.Errorf("labels must be whole numbers, and at most %d different ones", maxRegions)
			}
		}
		if len(found) == 0 {
			return nil, 0, errors.New("no pixel has a label above 0")
		}
		return slices.Sorted(maps.Keys(found)), 8 * int64(len(found)), nil
	})
}

func (r *regions) names() (names []string) {
	for _, one := range r.named {
		names = append(names, one.name)
	}
	for _, number := range r.numbers {
		names = append(names, fmt.Sprintf("label_%.0f", number))
	}
	return names
}

func (r *regions) matrix(job *flow.Job) (*matrix, error) {
	key := fmt.Sprintf("regions %dx%d %s %s %x %s", r.frames.Height, r.frames.Width, r.frames.Pixels.Mask.ID(), r.labels.ID(), r.geometry.Key(), r.unit)
	for _, one := range r.named {
		key += fmt.Sprint(one.x, one.y, one.radial, one.sector, one.image.ID())
	}
	return cachedMatrix(job, key, r.build)
}

// pixelPlaces gives each pixel's radius and azimuth, as far as regions need them, and whether it is left out.
func (r *regions) pixelPlaces() (radial, azimuth []float64, masked []uint8, err error) {
	height, width := r.frames.Height, r.frames.Width
	radial, masked = make([]float64, height*width), make([]uint8, height*width)
	if r.place != nil {
		grid, err := r.geometry.Grid(height, width, r.unit)
		if err != nil {
			return nil, nil, nil, r.place.blame(err)
		}
		radial, masked = grid.Radial(), grid.Blind()
		if slices.ContainsFunc(r.named, func(one region) bool { return one.sector != nil }) {
			window := grid.NewWindow()
			for y := range height {
				window.Move(y, 0, 1, width)
				azimuth = append(azimuth, window.Azimuth()...)
			}
		}
	}
	for i, value := range flow.Values[uint8](r.frames.Pixels.Mask) {
		masked[i] |= value
	}
	return radial, azimuth, masked, nil
}

func (r *regions) build() (*binning.Matrix, error) {
	radial, azimuth, masked, err := r.pixelPlaces()
	if err != nil {
		return nil, err
	}
	labels, reached := flow.Values[float64](r.labels), make([]bool, len(r.named))
	m := binning.OfRegions(r.frames.Height, r.frames.Width, len(r.named)+len(r.numbers), func(within []uint32, y, x int) []uint32 {
		pixel := y*r.frames.Width + x
		for i := range r.named {
			one := &r.named[i]
			if one.y.holds(float64(y)) && one.x.holds(float64(x)) && one.radial.holds(radial[pixel]) &&
				(one.sector == nil || inSector(*one.sector, azimuth[pixel])) && (one.image == nil || one.image.Bytes()[pixel] != 0) {
				within, reached[i] = append(within, uint32(i)), true
			}
		}
		if labels != nil && labels[pixel] > 0 {
			i, _ := slices.BinarySearch(r.numbers, labels[pixel])
			within = append(within, uint32(len(r.named)+i))
		}
		if masked[pixel] != 0 {
			return within[:0]
		}
		return within
	})
	if i := slices.Index(reached, false); i >= 0 {
		return nil, fmt.Errorf("the region %q holds no pixel of the %d rows and %d columns; x is the column, and range is in %s",
			r.named[i].name, r.frames.Height, r.frames.Width, r.unit)
	}
	return m, nil
}
