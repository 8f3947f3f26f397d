package stages

import (
	"fmt"
	"math"
	"os"

	"jobrunner/internal/flow"
	"jobrunner/internal/scan"
)

// imageUse says what a calibration image is for, and how its pixels are kept.
type imageUse[T any] struct {
	isMask bool // only then may a detector's mask be taken from a file without being named
	// measured says that a detector took the image, so that the pixels which its file marks as invalid become NaN.
	measured bool
	// isDark says that the frames' detector took it, so that its type's maximum is invalid if it is in them.
	isDark  bool
	convert func(float64) T
}

var (
	asMask      = imageUse[uint8]{isMask: true, convert: excluded}
	asDark      = imageUse[float32]{measured: true, isDark: true, convert: toFloat[float32]}
	asFlat      = imageUse[float32]{measured: true, convert: toFloat[float32]}
	asReference = imageUse[float64]{measured: true, convert: toFloat[float64]}
	asValues    = imageUse[float64]{convert: toFloat[float64]}
)

func toFloat[T float32 | float64](value float64) T { return T(value) }

// calibrationImage reads a mask, dark or flat for frames, unless an earlier job has.
func calibrationImage[T any](job *flow.Job, frames *flow.Desc, file flow.File, dataset string, use imageUse[T]) (*flow.Constant, error) {
	state, err := fileState(file.Path)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("image %T %t %s %q %dx%d", use, use.measured, state, dataset, frames.Height, frames.Width)
	if use.isDark {
		key += fmt.Sprint(frames.Pixels.Valid)
	}
	read := scan.ReadImage
	if use.measured {
		read = scan.ReadMeasured
	}
	return flow.Cached(job.Cache, key, func() (*flow.Constant, int64, error) {
		image, err := read(file.Path, dataset)
		if err != nil {
			return nil, 0, err
		}
		if image.FoundMask && !use.isMask {
			return nil, 0, fmt.Errorf("%s holds a detector's mask; name the dataset of the dark or flat", file.Name)
		}
		if err := checkShape(file.Name, image.Height, image.Width, frames); err != nil {
			return nil, 0, err
		}
		for _, mask := range image.UnfitMasks {
			job.Log.Warn(fmt.Sprintf("the mask %s of %s is not applied, as it cannot be read as one image of the frames' shape", mask, file.Name))
		}
		values := make([]T, len(image.Values))
		_, greatest := image.Type.Limits()
		for i, value := range image.Values {
			if use.isDark && value == greatest && !frames.Pixels.Valid.Holds(value) {
				value = math.NaN()
			}
			values[i] = use.convert(value)
		}
		constant := flow.NewConstant(values)
		return constant, constant.Size, nil
	})
}

// fileState is for the key of what is cached from a file. It changes when the file does.
func fileState(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%q %d %d", path, info.Size(), info.ModTime().UnixNano()), nil
}

func checkShape(name string, height, width int, frames *flow.Desc) error {
	if height == frames.Height && width == frames.Width {
		return nil
	}
	remedy := "use one made for this detector and binning"
	if height == frames.Width && width == frames.Height {
		remedy = "it seems to be transposed"
	}
	return fmt.Errorf("%s has %d × %d pixels (rows × columns), but the frames have %d × %d; %s", name, height, width, frames.Height, frames.Width, remedy)
}

func excluded(value float64) uint8 {
	if value != 0 {
		return 1
	}
	return 0
}
