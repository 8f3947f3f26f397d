package events

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/expr"
	"jobrunner/internal/portable"
)

// From CODATA 2022.
const (
	planck      = 6.62607015e-34    // J s
	neutronMass = 1.67492750056e-27 // kg
	electron    = 1.602176634e-19   // C

	speedConstant  = planck / neutronMass * 1e4                            // Å of wavelength × m of flight per µs
	energyConstant = planck * planck / (2 * neutronMass) / electron * 1e23 // meV Å²
)

// Quantities is what a Converter can give.
var Quantities = []string{"wavelength", "dspacing", "q", "energy", "two_theta"}

// Converter turns the times of flight of elastically scattered neutrons into other quantities.
type Converter struct {
	Stream  *Stream
	ID, TOF *expr.Expr // the latter in µs
	// Table is a calibration, or nil. What it lacks comes from the geometry in the file of events.
	Table *event.Instrument
	L1    float64 // stands in for that of either, unless it is 0

	geometry *event.Instrument
	checked  []*event.Instrument
}

// Add gives the events the named quantities, and a calibration's group. It rejects those of pixels that are unknown or masked.
func (c *Converter) Add(quantities []string) error {
	for _, name := range quantities {
		field, err := c.field(name)
		if err == nil {
			err = c.Stream.Add(field)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if c.Table == nil {
		return nil
	}
	if c.Table.Masked != nil && slices.Contains(c.Table.Masked, true) {
		c.Stream.Require(c.perPixel(c.Table, func(i int) float64 { return oneUnless(c.Table.Masked[i]) }), "in a pixel that the calibration does not use")
	}
	if c.Table.Group == nil || slices.Contains(c.Stream.Names(), "group") {
		return nil
	}
	return c.Stream.Add(Field{Name: "group", Value: c.lookUp(c.Table, c.Table.Group)})
}

func oneUnless(condition bool) float64 {
	if condition {
		return 0
	}
	return 1
}

func (c *Converter) field(name string) (Field, error) {
	switch name {
	case "dspacing":
		d, err := c.dspacing()
		return Field{name, "angstrom", d}, err
	case "q":
		d, err := c.dspacing()
		if err != nil {
			return Field{}, err
		}
		return Field{name, "1/angstrom", expr.Constant(2*math.Pi).Binary(expr.Div, d)}, nil
	}
	in, err := c.positions()
	if err != nil {
		return Field{}, err
	}
	if name == "two_theta" {
		return Field{name, "deg", c.perPixel(in, func(i int) float64 { return in.TwoTheta[i] * (180 / math.Pi) })}, nil
	}
	l1, err := c.primaryPath(in)
	wavelength := c.TOF.Binary(expr.Mul, c.perPixel(in, func(i int) float64 { return speedConstant / (l1 + in.L2[i]) }))
	if name == "energy" {
		return Field{name, "meV", expr.Constant(energyConstant).Binary(expr.Div, wavelength.Binary(expr.Mul, wavelength))}, err
	}
	return Field{name, "angstrom", wavelength}, err
}

func (c *Converter) dspacing() (*expr.Expr, error) {
	if c.Table != nil && c.Table.DIFC != nil {
		return c.calibrated(c.Table), nil
	}
	in, err := c.positions()
	if err != nil {
		return nil, err
	}
	l1, err := c.primaryPath(in)
	return c.TOF.Binary(expr.Mul, c.perPixel(in, func(i int) float64 {
		return speedConstant / (2 * (l1 + in.L2[i]) * math.Abs(portable.Sin(in.TwoTheta[i]/2)))
	})), err
}

// calibrated solves tof = DIFC·d + DIFA·d² + TZERO for the root that stays finite as DIFA vanishes.
func (c *Converter) calibrated(in *event.Instrument) *expr.Expr {
	matters := func(table []float64) bool {
		return slices.ContainsFunc(table, func(value float64) bool { return math.Abs(value) > 0 })
	}
	c.check(in, in.DIFC)
	flight, difc := c.TOF, c.lookUp(in, in.DIFC)
	if matters(in.TZero) {
		flight = flight.Binary(expr.Sub, c.lookUp(in, in.TZero))
	}
	if !matters(in.DIFA) {
		return flight.Binary(expr.Div, difc)
	}
	root := difc.Binary(expr.Mul, difc).Binary(expr.Add, c.lookUp(in, in.DIFA).With(expr.Mul, 4).Binary(expr.Mul, flight)).Unary(expr.Root)
	return flight.With(expr.Mul, 2).Binary(expr.Div, difc.Binary(expr.Add, root))
}

// positions is the instrument that has the pixels' distances and angles.
func (c *Converter) positions() (_ *event.Instrument, err error) {
	switch {
	case c.geometry != nil:
	case c.Table != nil && c.Table.L2 != nil:
		c.geometry = c.Table
	default:
		if c.geometry, err = c.Stream.File.Instrument(); errors.Is(err, event.ErrAbsent) {
			return nil, fmt.Errorf("%w; as calibration, name a table of each pixel's L2 and two_theta", err)
		} else if err != nil {
			return nil, err
		}
	}
	c.check(c.geometry, c.geometry.L2)
	return c.geometry, nil
}

func (c *Converter) primaryPath(in *event.Instrument) (float64, error) {
	switch {
	case c.L1 > 0:
		return c.L1, nil
	case !math.IsNaN(in.L1):
		return in.L1, nil
	case in == c.Table:
		if own, err := c.Stream.File.Instrument(); err == nil {
			return c.primaryPath(own)
		}
	}
	return 0, errors.New("the distance from the source to the sample is not known; give it as l1")
}

// check rejects the events of pixels for which a table has no entry, once for each instrument.
func (c *Converter) check(in *event.Instrument, table []float64) {
	if !slices.Contains(c.checked, in) {
		c.checked = append(c.checked, in)
		c.Stream.Require(c.perPixel(in, func(i int) float64 { return oneUnless(math.IsNaN(table[i])) }), "its pixel is not in the instrument")
	}
}

func (c *Converter) lookUp(in *event.Instrument, table []float64) *expr.Expr {
	if in.Pages == nil {
		return c.ID.Lookup(table, float64(in.FirstID))
	}
	offset := c.ID.With(expr.Sub, float64(in.FirstID))
	start := offset.With(expr.Div, event.PageIDs).Unary(expr.Floor).Lookup(in.Pages, 0)
	return start.Binary(expr.Add, offset.With(expr.Mod, event.PageIDs)).Lookup(table, 0)
}

func (c *Converter) perPixel(in *event.Instrument, value func(pixel int) float64) *expr.Expr {
	table := make([]float64, in.Entries)
	for i := range table {
		table[i] = value(i)
	}
	return c.lookUp(in, table)
}
