package event

import (
	"io"

	"jobrunner/internal/imagefile/raster"
)

// Section reads the bytes [from, to) of a source, and fails if they are not there.
func Section(src *raster.Source, from, to int64) *io.SectionReader {
	return io.NewSectionReader(filler{src}, from, to-from)
}

type filler struct{ *raster.Source }

func (f filler) ReadAt(dst []byte, offset int64) (int, error) {
	if err := f.Fill(dst, offset); err != nil {
		return 0, err
	}
	return len(dst), nil
}
