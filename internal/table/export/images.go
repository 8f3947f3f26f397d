package export

import (
	"errors"
	"fmt"
	"slices"

	"jobrunner/internal/imagefile/fits"
	"jobrunner/internal/imagefile/npy"
	"jobrunner/internal/imagefile/raster"
	"jobrunner/internal/imagefile/tiff"
	"jobrunner/internal/table/rows"
)

// ImageKind is a format whose pixels follow a header row by row.
type ImageKind uint8

// The kinds of image file.
const (
	FITS ImageKind = iota
	TIFF
	NPY
)

func imageColumn(l *rows.Layout) int {
	return slices.IndexFunc(l.Fields, func(f rows.Field) bool {
		height, _ := f.Shape()
		return f.Kind == rows.List && height > 0
	})
}

// CheckImages says why a layout cannot be written as image files.
func CheckImages(l *rows.Layout) error {
	if imageColumn(l) < 0 {
		return errors.New("it holds frames, and this table has none: use parquet or csv")
	}
	return nil
}

// images writes a file for each frame, from rows that hold its bands.
type images struct {
	*folder
	kind   ImageKind
	column int
	layout raster.Layout

	file    rows.File // of the frame that is not yet complete
	missing int64     // its bytes
	stored  []byte
}

// NewImages starts a folder of image files.
func NewImages(out rows.Output, l *rows.Layout, extension string, kind ImageKind) (rows.Encoder, error) {
	e := &images{folder: newFolder(out, l, extension, nil), kind: kind, column: imageColumn(l)}
	e.layout.Type = l.Fields[e.column].Element
	e.layout.Height, e.layout.Width = l.Fields[e.column].Shape()
	return e, nil
}

func (e *images) Encode(b *rows.Batch, turn rows.Turn) error {
	err := turn()
	for row := 0; row < b.Rows && err == nil; row++ {
		if e.file == nil {
			err = e.begin(e.name(b, row))
		}
		if err == nil {
			err = e.add(b.Columns[e.column].Cell(row))
		}
	}
	return err
}

func (e *images) begin(name string) error {
	file, err := e.out.Create(name)
	if err != nil {
		return err
	}
	e.file, e.missing = file, e.layout.Bytes()
	switch e.kind {
	case FITS:
		_, err = file.Write(fits.Preamble(e.layout))
	case TIFF:
		_, err = file.Write(tiff.Preamble(e.layout, ""))
	case NPY:
		_, err = file.Write(npy.Preamble(e.layout.Type, e.layout.Height, e.layout.Width))
	}
	return err
}

func (e *images) add(band []byte) error {
	if e.missing -= int64(len(band)); e.missing < 0 {
		return e.misfit()
	}
	if err := rows.WriteValues(e, band, e.layout.Type); err != nil || e.missing > 0 {
		return err
	}
	if e.kind == FITS {
		if _, err := e.file.Write(fits.Padding(e.layout)); err != nil {
			return err
		}
	}
	return e.Close()
}

// Write adds pixels to the file.
func (e *images) Write(pixels []byte) (int, error) {
	const pieceBytes = 256 << 10 // stays in the cache
	if e.kind != FITS {
		return e.file.Write(pixels)
	}
	for piece := range slices.Chunk(pixels, pieceBytes) {
		e.stored = append(e.stored[:0], piece...)
		fits.Store(e.stored, e.layout.Type)
		if _, err := e.file.Write(e.stored); err != nil {
			return 0, err
		}
	}
	return len(pixels), nil
}

func (e *images) misfit() error {
	return fmt.Errorf("the rows do not add up to images of %d × %d pixels", e.layout.Height, e.layout.Width)
}

func (e *images) Finish() error {
	if e.file != nil {
		return e.misfit()
	}
	return nil
}

func (e *images) Close() error {
	file := e.file
	if e.file = nil; file == nil {
		return nil
	}
	return file.Close()
}
