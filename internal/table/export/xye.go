package export

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"jobrunner/internal/table/rows"
)

// xyeEncoder writes a curve as lines of x, intensity and sigma under one comment line.
type xyeEncoder struct {
	grid    rows.Grid
	x, y, e int // positions of columns; e may be -1
	header  string
}

// plainUnit keeps free text out of the header: GSAS-II takes x for q if a comment has that letter anywhere.
var plainUnit = regexp.MustCompile(`^q?[a-pr-zA-Z0-9_^/-]+$`)

// CheckXYE says why a layout cannot be written as xye files.
func CheckXYE(l *rows.Layout) error {
	_, err := planXYE(l)
	return err
}

// NewXYE starts a folder of xye files.
func NewXYE(out rows.Output, l *rows.Layout) (rows.Encoder, error) {
	e, err := planXYE(l)
	if err != nil {
		return nil, err
	}
	return newFolder(out, l, ".xye", e.encodeRow), nil
}

func planXYE(l *rows.Layout) (*xyeEncoder, error) {
	grid, err := rows.NewGrid(l)
	switch {
	case err != nil:
		return nil, err
	case len(grid.Axes) > 1:
		return nil, errors.New("it holds 1-D curves, and these are cakes: leave out azimuth_bins, or use parquet, nexus or png")
	case len(grid.Axes) == 0 || len(grid.Values) == 0:
		return nil, errors.New("it holds 1-D curves, and this table has none: write the result of integrate, or use another format")
	}
	e := &xyeEncoder{grid: grid, x: grid.Axes[0], y: grid.Signal(l), e: l.Index("sigma")}
	if !slices.Contains(grid.Values, e.e) {
		e.e = -1
	}
	unit := l.Fields[e.x].Unit
	if !plainUnit.MatchString(unit) {
		return nil, fmt.Errorf("it must state the unit of %q by a name such as q_A^-1 or 2th_deg, and has %q", l.Fields[e.x].Name, unit)
	}
	e.header = "# " + unit
	if strings.HasPrefix(unit, "2th") { // TOPAS, which fits in 2θ, has its own mark for a comment
		e.header = "' " + unit
	}
	return e, nil
}

// encodeRow leaves out the bins that a fit cannot use: GSAS-II weights a NaN as data, and stops reading at
// a positive intensity whose sigma is 0. A curve with no sigma at all has two columns.
func (e *xyeEncoder) encodeRow(to *spool, b *rows.Batch, row int) error {
	shape, err := e.grid.Shape(b, row)
	if err != nil {
		return err
	}
	x, y := newList(b, e.x, row), newList(b, e.y, row)
	columns, titles := []list{x, y}, " intensity\n"
	if e.e >= 0 && hasPositive(newList(b, e.e, row)) {
		columns, titles = append(columns, newList(b, e.e, row)), " intensity sigma\n"
	}
	to.held = append(to.held, e.header+titles...)
	for bin := range shape[0] {
		if slices.ContainsFunc(columns, func(c list) bool { return !isFinite(c.at(bin)) }) ||
			len(columns) == 3 && y.at(bin) > 0 && columns[2].at(bin) <= 0 {
			continue
		}
		for _, c := range columns {
			to.held = append(appendNumber(to.held, c.values, c.element, bin), ' ')
		}
		to.held[len(to.held)-1] = '\n'
		if err := to.flushIfFull(); err != nil {
			return err
		}
	}
	return nil
}

func hasPositive(values list) bool {
	for i := range values.count {
		if values.at(i) > 0 {
			return true
		}
	}
	return false
}
