package stages

import (
	"fmt"
	"os"

	"jobrunner/internal/flow"
	"jobrunner/internal/scan"
)

// calibrationImage reads a mask, dark or flat for frames, unless an earlier job has.
func calibrationImage[T any](job *flow.Job, frames *flow.Desc, file flow.File, dataset string, convert func(float64) T) (*flow.Constant, error) {
	info, err := os.Stat(file.Path)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("image %T %q %q %d %d %dx%d", convert, file.Path, dataset, info.Size(), info.ModTime().UnixNano(), frames.Height, frames.Width)
	return flow.Cached(job.Cache, key, func() (*flow.Constant, int64, error) {
		image, err := scan.ReadImage(file.Path, dataset)
		if err != nil {
			return nil, 0, err
		}
		if _, isMask := any(convert).(func(float64) uint8); image.FoundMask && !isMask {
			return nil, 0, fmt.Errorf("%s holds a detector's mask; name the dataset of the dark or flat", file.Name)
		}
		if err := checkShape(file.Name, image.Height, image.Width, frames); err != nil {
			return nil, 0, err
		}
		values := make([]T, len(image.Values))
		for i, value := range image.Values {
			values[i] = convert(value)
		}
		constant := flow.NewConstant(values)
		return constant, constant.Size, nil
	})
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
