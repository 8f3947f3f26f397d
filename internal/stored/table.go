// Package stored reads curves and frames that were reduced before, by this program or another.
package stored

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table"
	"jobrunner/internal/table/rows"
)

// Point is one bin of a curve or cake.
type Point struct {
	Unit             string // of Radial; empty if the file does not say
	Radial, Azimuth  float64
	Intensity, Sigma float64
}

// EachPoint visits the points of every curve in a Parquet, Arrow, CSV or plain text file.
// A curve has the azimuth NaN, and a file without sigma gives 0.
func EachPoint(path string, visit func(Point) error) error {
	err := eachRow(path, func(r row) error {
		radial, azimuth, intensity, sigma := r.list("radial"), r.list("azimuth"), r.list("intensity"), r.list("sigma")
		if azimuth == nil {
			azimuth = []float64{math.NaN()}
		}
		if sigma == nil {
			sigma = make([]float64, len(intensity))
		}
		if len(intensity) == 0 || len(intensity) != len(radial)*len(azimuth) || len(sigma) != len(intensity) {
			return fmt.Errorf("%s holds no curves: it needs the lists radial and intensity, of equal length, as integrate gives them", path)
		}
		unit := r.metadata("radial", table.UnitKey)
		for i := range intensity {
			if err := visit(Point{unit, radial[i%len(radial)], azimuth[i/len(radial)], intensity[i], sigma[i]}); err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, table.ErrOtherFormat) {
		return eachTextPoint(path, visit)
	}
	return err
}

// Frame is an image with its variance.
type Frame struct {
	Height, Width    int
	Signal, Variance []float64
}

// EachFrame visits the frames of a Parquet or Arrow table. For any other file, the error wraps table.ErrOtherFormat.
func EachFrame(path string, visit func(Frame) error) error {
	return eachRow(path, func(r row) error {
		f := Frame{Signal: r.list("signal"), Variance: r.list("variance")}
		_, err := fmt.Sscanf(r.metadata("signal", table.ShapeKey), "%d,%d", &f.Height, &f.Width)
		if err != nil || len(f.Signal) != f.Height*f.Width || len(f.Variance) != len(f.Signal) {
			return fmt.Errorf("%s holds no frames: it needs the images signal and variance, as write gives them", path)
		}
		return visit(f)
	})
}

type row struct {
	record arrow.Record
	index  int
}

func eachRow(path string, visit func(row) error) error {
	reader, err := table.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }() // it was only read
	for {
		record, err := reader.Read()
		for i := 0; err == nil && i < int(record.NumRows()); i++ {
			err = visit(row{record, i})
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// list is nil unless the row has a list of numbers of that name.
func (r row) list(name string) []float64 {
	for _, i := range r.record.Schema().FieldIndices(name) {
		if lists, ok := r.record.Column(i).(*array.List); ok {
			if _, element := rows.Classify(lists.DataType()); element != dtype.Invalid {
				return table.Floats(lists, r.index)
			}
		}
	}
	return nil
}

func (r row) metadata(column, key string) (value string) {
	if fields, ok := r.record.Schema().FieldsByName(column); ok {
		value, _ = fields[0].Metadata.GetValue(key)
	}
	return value
}
