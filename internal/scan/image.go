package scan

import (
	"errors"
	"fmt"
	"slices"

	"jobrunner/internal/dtype"
	"jobrunner/internal/hdf5"
	"jobrunner/internal/imagefile"
)

// Image is a mask, dark or flat.
type Image struct {
	Height, Width int
	Values        []float64 // row by row
	// FoundMask says that no dataset was named, and that this is a detector's mask: not a dark or a flat.
	FoundMask bool
	Type      dtype.Type // as stored
	// UnfitMasks are the file's masks that ReadMeasured could not apply.
	UnfitMasks []string
}

// ErrStack is the failure to read several frames as one image.
var ErrStack = errors.New("one image is needed")

// ReadImage reads one image from a file of any format. Unless dataset names it, an HDF5 file gives
// its detector's mask, or else its only image.
func ReadImage(path, dataset string) (*Image, error) { return readImage(path, dataset, false) }

// ReadMeasured is ReadImage for a dark, flat or background: the pixels that its file marks as invalid are NaN.
func ReadMeasured(path, dataset string) (*Image, error) {
	image, err := readImage(path, dataset, true)
	if errors.Is(err, ErrStack) {
		err = fmt.Errorf("%w; save their mean with the stages average and write (format: npy), or name them as the reference of subtract or divide", err)
	}
	return image, err
}

func readImage(path, dataset string, measured bool) (*Image, error) {
	file, err := hdf5.Open(path)
	if errors.Is(err, hdf5.ErrNotHDF5) {
		return readImageFile(path, dataset, measured)
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	n, foundMask, err := findImage(rootOf(file), dataset)
	if err != nil {
		return nil, err
	}
	d := n.dataset()
	shape := d.Shape()
	if !n.numeric() || len(shape) < 2 {
		return nil, fmt.Errorf("%s holds %s of shape %v, where one image is needed", d, d.Datatype(), shape)
	}
	if frames := product(leading(d)); frames != 1 {
		return nil, fmt.Errorf("%s has %d frames (shape %v), where %w", d, frames, shape, ErrStack)
	}
	image, err := newImage(path, frameShape{shape[len(shape)-2], shape[len(shape)-1], d.Type()}, func() ([]byte, error) { return readWhole(d) })
	if err != nil {
		return nil, err
	}
	if image.FoundMask = foundMask; measured && !foundMask {
		err = image.voidByDetector(rootOf(file), n)
	}
	return image, err
}

func findImage(root node, dataset string) (n node, isMask bool, err error) {
	if dataset != "" {
		n = root.at(dataset)
		return n, false, n.requireDataset(root)
	}
	var masks, images []location
	for _, entry := range entriesOf(root) {
		for _, detector := range detectorsOf(entry) {
			if mask := maskOf(detector, ""); mask.numeric() {
				masks = append(masks, location{parts: []node{mask}})
			}
		}
	}
	inDetector := len(masks) > 0
	root.walk(func(_, n node) {
		if n.numeric() && len(n.dataset().Shape()) >= 2 && n.name() != "pixel_corners" {
			images = append(images, location{parts: []node{n}})
			if !inDetector && slices.Contains([]string{"mask", "pixel_mask"}, n.name()) {
				masks = append(masks, images[len(images)-1])
			}
		}
	})
	if masks = distinct(masks); len(masks) == 1 {
		return masks[0].parts[0], true, nil
	}
	switch images = distinct(images); len(images) {
	case 0:
		return n, false, fmt.Errorf("%s holds no image", fileOf(root))
	case 1:
		return images[0].parts[0], false, nil
	}
	return n, false, fmt.Errorf("%s holds several images (%s); name the dataset", fileOf(root), listOf(images, location.String))
}

func readImageFile(path, dataset string, measured bool) (*Image, error) {
	file, err := openImages(path, imagefile.Options{})
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	if dataset != "" {
		return nil, fmt.Errorf("%s is %s, not HDF5, so it has no dataset %s", path, file.Format, dataset)
	}
	if file.Frames != 1 {
		return nil, fmt.Errorf("%s has %d frames, where %w", path, file.Frames, ErrStack)
	}
	shape := shapeOf(file, 0)
	image, err := newImage(path, shape, func() ([]byte, error) {
		raw := make([]byte, shape.bytes())
		return raw, file.ReadRows(0, 0, shape.height, raw)
	})
	if err == nil && measured {
		err = image.voidByHeader(file)
	}
	return image, err
}

func newImage(path string, shape frameShape, read func() ([]byte, error)) (*Image, error) {
	if pixels := product([]int{shape.height, shape.width}); pixels == 0 || pixels > maxImagePixels {
		return nil, fmt.Errorf("%s has an image of %s; it may have 1 to %d pixels", path, shape, maxImagePixels)
	}
	raw, err := read()
	if err != nil {
		return nil, err
	}
	image := &Image{Height: shape.height, Width: shape.width, Type: shape.element, Values: make([]float64, shape.pixels())}
	dtype.Convert(image.Values, raw, shape.element)
	return image, nil
}
