// Package nexusfile writes tables as NeXus files, and reads their metadata back.
package nexusfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/hdf5/h5write"
	"jobrunner/internal/table/rows"
)

// plan says which columns play which part in the NXdata group.
type plan struct {
	*rows.Layout
	grid   rows.Grid
	signal int
}

// Check says why a layout cannot be written as NeXus.
func Check(l *rows.Layout) error {
	_, err := newPlan(l)
	return err
}

func newPlan(l *rows.Layout) (plan, error) {
	grid, err := rows.NewGrid(l)
	if err != nil {
		return plan{}, err
	}
	p := plan{l, grid, grid.Signal(l)}
	if grid.Rank() == 0 {
		p.signal = scalarSignal(l)
	}
	if p.signal < 0 {
		return p, errors.New("the table has no numbers to be its signal: use parquet or csv")
	}
	for _, f := range l.Fields {
		if f.Name == "." || strings.ContainsAny(f.Name, "/\x00") || f.Name == p.errorsName() {
			return p, fmt.Errorf("%q cannot name a dataset of the table: rename the column", f.Name)
		}
	}
	return p, nil
}

// scalarSignal is a histogram's count or a frame's sum, or else the last number.
func scalarSignal(l *rows.Layout) int {
	signal := -1
	for i, f := range l.Fields {
		if f.Kind == rows.Number {
			if signal = i; f.Name == "count" || f.Name == "sum" {
				break
			}
		}
	}
	return signal
}

func (p plan) errorsName() string { return p.Fields[p.signal].Name + "_errors" }

// describe tells a viewer what to plot against what.
func (p plan) describe(data *h5write.Group) {
	axes := slices.Repeat([]string{"."}, 1+p.grid.Rank())
	if i := p.Index("frame"); i >= 0 && i != p.signal && p.Fields[i].Kind == rows.Number {
		axes[0] = "frame"
	}
	for d, i := range p.grid.Axes {
		axes[1+d] = p.Fields[i].Name
	}
	data.Attr("NX_class", "NXdata").Attr("signal", p.Fields[p.signal].Name).Attr("axes", axes)
	for d, name := range axes {
		if name != "." {
			data.Attr(name+"_indices", d)
		}
	}
	if i := p.Index("sigma"); i != p.signal && slices.Contains(p.grid.Values, i) {
		data.SoftLink(p.errorsName(), dataPath+"/sigma")
	}
}

var interpretations = map[int]string{1: "spectrum", 2: "image"}

// radialUnits spells the units of integration as NeXus does.
var radialUnits = map[string]string{
	"q_nm^-1": "1/nm", "q_A^-1": "1/angstrom", "2th_deg": "degree", "2th_rad": "rad", "r_mm": "mm", "d_A": "angstrom", "d_nm": "nm",
}

// label gives a column's dataset its attributes.
func (p plan) label(dataset *h5write.Object, column int) {
	f := p.Fields[column]
	if unit, ok := radialUnits[f.Unit]; ok {
		dataset.Attr("units", unit).Attr("long_name", f.Unit)
	} else if t, ok := f.Type.(*arrow.TimestampType); ok {
		dataset.Attr("units", t.Unit.String()).Attr("start", "1970-01-01T00:00:00Z")
	} else if f.Unit != "" {
		dataset.Attr("units", f.Unit)
	}
	if interpretation, ok := interpretations[p.grid.Rank()]; ok && f.Kind == rows.List && !f.Axis {
		dataset.Attr("interpretation", interpretation)
	}
}
