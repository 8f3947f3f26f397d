package geometry

import (
	"errors"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"

	"jobrunner/internal/dtype"
	"jobrunner/internal/hdf5"
)

// maxMappedPixels bounds the memory that a file can ask for: corners take 48 bytes a pixel.
const maxMappedPixels = 1 << 25

// ReadDetector reads the newest NXdetector of a NeXus file that pyFAI saved: its shape, pixel size, orientation and mask,
// and its pixel corners if it has them. A flat or dark stored there is refused, since it would not be applied.
func ReadDetector(name string) (Detector, error) {
	file, err := hdf5.Open(name)
	if err != nil {
		return Detector{}, err
	}
	defer func() { _ = file.Close() }()
	group := findDetector(file.Root(), 3)
	if group == nil {
		return Detector{}, fmt.Errorf("%s: no NXdetector with a pixel_size: save the detector from pyFAI, with detector.save()", name)
	}
	d, err := nexusGroup{group}.detector()
	if err != nil {
		return Detector{}, fmt.Errorf("%s: %s: %w", name, group.Path(), err)
	}
	d.File, err = filepath.Abs(name)
	return d, err
}

// findDetector looks so many levels down. Each save adds an entry, so the last in name order is the newest.
func findDetector(group *hdf5.Group, levels int) *hdf5.Group {
	if class, _ := group.Text("NX_class"); class == "NXdetector" && (nexusGroup{group}).has("pixel_size") {
		return group
	}
	links, err := group.Links()
	if err != nil || levels == 0 {
		return nil
	}
	for _, link := range slices.Backward(links) {
		if child, err := group.Group(link.Name); err == nil {
			if found := findDetector(child, levels-1); found != nil {
				return found
			}
		}
	}
	return nil
}

type nexusGroup struct{ *hdf5.Group }

func (g nexusGroup) has(name string) bool {
	_, err := g.Get(name)
	return !hdf5.IsNotFound(err)
}

// dataset is nil if there is none of that name.
func (g nexusGroup) dataset(name string, shape ...int) (*hdf5.Dataset, error) {
	if !g.has(name) {
		return nil, nil
	}
	dataset, err := g.Dataset(name)
	if err == nil && !slices.Equal(dataset.Shape(), shape) {
		return nil, fmt.Errorf("%s has the shape %v, where %v is needed", name, dataset.Shape(), shape)
	}
	return dataset, err
}

// numbers fills targets from a scalar or a short list, and leaves them as they are if it is absent.
func (g nexusGroup) numbers(name string, targets ...*float64) error {
	shape := []int{len(targets)}
	if len(targets) == 1 {
		shape = nil
	}
	dataset, err := g.dataset(name, shape...)
	if dataset == nil || err != nil {
		return err
	}
	values, err := dataset.Float64s()
	for i, value := range values {
		*targets[i] = value
	}
	return err
}

func (g nexusGroup) detector() (Detector, error) {
	for _, name := range []string{"flatfield", "darkcurrent"} {
		if g.has(name) {
			return Detector{}, fmt.Errorf("the detector's %s would not be applied: save it without one, and give that to the correct stage", name)
		}
	}
	d := Detector{Name: path.Base(g.Path())}
	var height, width float64
	orientation, flat := float64(AsStored), 1.0
	err := errors.Join(
		g.numbers("pixel_size", &d.Pixel1, &d.Pixel2), g.numbers("max_shape", &height, &width), g.numbers("shape", &height, &width),
		g.numbers("orientation", &orientation), g.numbers("IS_FLAT", &flat))
	if err != nil {
		return Detector{}, err
	}
	if !(height >= 0 && width >= 0 && max(height*width, height, width) <= maxMappedPixels) {
		return Detector{}, fmt.Errorf("the shape is %g × %g: a detector file may have up to %d pixels", height, width, maxMappedPixels)
	}
	d.Height, d.Width, d.Orientation = int(height), int(width), Orientation(orientation)
	d.pixels = &pixelMap{curved: flat == 0, mask: make([]uint8, d.Height*d.Width)}
	if err := errors.Join(g.readMask(&d), g.readCorners(&d)); err != nil {
		return Detector{}, err
	}
	d.pixels.key = d.pixels.digest()
	return d, d.validate()
}

func (g nexusGroup) readMask(d *Detector) error {
	dataset, err := g.dataset("mask", d.Height, d.Width)
	if dataset == nil || err != nil {
		return err
	}
	values, err := readFloat32s(dataset)
	for i, value := range values {
		if value != 0 {
			d.pixels.mask[i] = 1
		}
	}
	return err
}

// readCorners masks the pixels that have a corner that is not finite, as pyFAI does.
func (g nexusGroup) readCorners(d *Detector) error {
	dataset, err := g.dataset("pixel_corners", d.Height, d.Width, 4, 3)
	if err != nil {
		return fmt.Errorf("%w: each pixel of the frames must have four corners", err)
	}
	if dataset == nil {
		return nil
	}
	if d.pixels.corners, err = readFloat32s(dataset); err != nil {
		return err
	}
	for i, value := range d.pixels.corners {
		if !(math.Abs(float64(value)) <= math.MaxFloat32) {
			d.pixels.mask[i/12] = 1
		}
	}
	return nil
}

// readFloat32s takes half the memory of Float64s, which matters for the corners of a large detector.
func readFloat32s(dataset *hdf5.Dataset) ([]float32, error) {
	if dataset.Type() == dtype.Invalid {
		return nil, fmt.Errorf("%s does not hold numbers", dataset.Path())
	}
	start := make([]int, len(dataset.Shape()))
	if err := dataset.Check(start, dataset.Shape()); err != nil {
		return nil, err
	}
	stored := make([]byte, dataset.Len()*dataset.Type().Size())
	if err := dataset.Read(start, dataset.Shape(), stored); err != nil {
		return nil, err
	}
	if dataset.Type() == dtype.Float32 {
		return dtype.View[float32](stored), nil
	}
	values := make([]float32, dataset.Len())
	dtype.Convert(values, stored, dataset.Type())
	return values, nil
}

func (p *pixelMap) digest() Key {
	corners, mask := xxh3.Hash128(dtype.Bytes(p.corners)), xxh3.Hash128(p.mask)
	return xxh3.Hash128(fmt.Append(nil, corners, mask, p.curved)).Bytes()
}
