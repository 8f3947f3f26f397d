// Package pixeltable reads an instrument from a table with a row per pixel, for event files that have no geometry:
// a CSV sheet, or the HDF5 calibration file that Mantid's SaveDiffCal writes.
package pixeltable

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/hdf5"
)

// columns is a table's values in metres, radians and microseconds, under the names of Mantid's file and l1, l2 and twotheta.
type columns map[string][]float64

// Read tells the format by content. A sheet has the columns id, L2 and two_theta, in metres and degrees unless their
// names say otherwise ("L2 (mm)", "two_theta_rad"), or else id and DIFC. It may have L1, DIFA, TZERO (or T0 or ZERO), group and use.
func Read(path string) (*event.Instrument, error) {
	table, err := readCalibration(path)
	var ignored []string
	if errors.Is(err, hdf5.ErrNotHDF5) {
		table, ignored, err = readSheet(path)
	}
	if err != nil {
		return nil, err
	}
	in, err := table.instrument()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	in.Ignored = ignored
	return in, nil
}

func readCalibration(path string) (table columns, err error) {
	file, err := hdf5.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	table = columns{}
	for _, name := range []string{"detid", "difc", "difa", "tzero", "group", "use"} {
		data, err := file.Dataset("/calibration/" + name)
		if hdf5.IsNotFound(err) {
			if name == "detid" || name == "difc" {
				return nil, fmt.Errorf("%w, so it is not a calibration file as Mantid's SaveDiffCal writes them", err)
			}
			continue
		} else if err != nil {
			return nil, err
		}
		if table[name], err = data.Float64s(); err != nil {
			return nil, err
		}
		if len(table[name]) != len(table["detid"]) {
			return nil, fmt.Errorf("%s has %d values for %d pixels", data, len(table[name]), len(table["detid"]))
		}
	}
	return table, nil
}

func (c columns) instrument() (*event.Instrument, error) {
	ids := make([]int64, len(c["detid"]))
	for i, id := range c["detid"] {
		if id != math.Floor(id) || math.Abs(id) > 1<<53 {
			return nil, fmt.Errorf("the pixel id %v is not a whole number", id)
		}
		ids[i] = int64(id)
	}
	in, err := event.NewInstrument(ids)
	if err != nil {
		return nil, err
	}
	table := func(name string) []float64 {
		if c[name] == nil {
			return nil
		}
		return in.Table(ids, c[name])
	}
	if c["difc"] != nil {
		c.complete()
		in.DIFC, in.DIFA, in.TZero = table("difc"), table("difa"), table("tzero")
	}
	if c["l2"] != nil && c["twotheta"] != nil {
		in.L2, in.TwoTheta = table("l2"), table("twotheta")
	}
	in.Group = table("group")
	for _, use := range table("use") {
		in.Masked = append(in.Masked, use == 0)
	}
	if l1 := slices.DeleteFunc(c["l1"], math.IsNaN); len(l1) > 0 {
		if in.L1 = math.Abs(l1[0]); slices.Min(l1) != slices.Max(l1) {
			return nil, fmt.Errorf("L1 runs from %v to %v m, and must be the same for every pixel", slices.Min(l1), slices.Max(l1))
		}
	}
	return in, nil
}

func matters(term float64) bool { return math.Abs(term) > 0 }

// complete supplies the terms that a calibration leaves out. A pixel has no calibration if its DIFC is 0,
// or if it lacks a term that others have.
func (c columns) complete() {
	for i, difc := range c["difc"] {
		c["difc"][i] = cmp.Or(difc, math.NaN())
	}
	for _, name := range []string{"difa", "tzero"} {
		if !slices.ContainsFunc(c[name], matters) {
			c[name] = make([]float64, len(c["difc"]))
		}
		for i, term := range c[name] {
			if math.IsNaN(term) {
				c["difc"][i] = term
			}
		}
	}
}
