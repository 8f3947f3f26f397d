package stages

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"go.uber.org/zap"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/events"
	"jobrunner/internal/flow"
)

// grid is the bins behind the rows of a histogram. Its columns are the count and then, with weights, sum and variance.
type grid struct {
	stream   *events.Stream
	axes     []events.Axis
	weighted bool
}

// gridOf fails unless the table is a histogram of at least this many axes.
func gridOf(d *flow.Desc, axes int) (*grid, error) {
	g, ok := d.Detail.(*grid)
	if !ok || d.Schema != nil {
		return nil, fmt.Errorf("it takes a histogram, and %s gives another table", d.Stage)
	}
	if len(g.axes) < axes {
		return nil, fmt.Errorf("it takes a histogram with at least %d axes, and %s has %d", axes, d.Stage, len(g.axes))
	}
	return g, nil
}

func (g *grid) last() events.Axis { return g.axes[len(g.axes)-1] }

func binsOf(axes []events.Axis) int64 {
	bins := int64(1)
	for _, axis := range axes {
		bins *= axis.Bins()
	}
	return bins
}

// regroup describes records that each hold the bins of all but the leading axes.
func (g *grid) regroup(job *flow.Job, kind flow.Kind, leading int, columns ...flow.Column) (*flow.Desc, error) {
	labels, err := g.labels(job, leading, g.stream.File != nil)
	if group, groups := g.index(leading, func(axis int) bool { return !g.stream.Slices(g.axes[axis].Value) }); groups > 1 && g.stream.File != nil {
		labels = append(labels, flow.Label{Int: group, Groups: groups})
	}
	if err == nil && g.stream.File != nil {
		slice, _ := g.index(leading, func(axis int) bool { return g.stream.Slices(g.axes[axis].Value) })
		labels = append(labels, flow.Label{Weighs: true, Int: slice, Float: liveRecords(labels)})
	}
	number := flow.Label{Name: "frame", Ordinal: leading != 1 || !g.hasBinPerFrame(), Int: func(record int64) int64 { return record }}
	return &flow.Desc{Kind: kind, Records: binsOf(g.axes[:leading]), Columns: columns, Labels: append([]flow.Label{number}, labels...), Origin: noOrigin}, err
}

// hasBinPerFrame reports whether each bin of the first axis holds the loaded frame of its own number, and no other.
func (g *grid) hasBinPerFrame() bool {
	for bin, edge := range g.axes[0].Edges {
		if math.Ceil(edge) != float64(bin) {
			return false
		}
	}
	return strings.EqualFold(g.axes[0].Name, "frame") && !g.stream.Frames.Renumbered
}

// liveRecords gives no weight to the records in whose time nothing was measured.
func liveRecords(labels []flow.Label) func(record int64) float64 {
	d := flow.Desc{Labels: labels}
	exposure, pulses := labels[d.Label("exposure")], labels[max(d.Label("exposure"), d.Label("pulses"))]
	return func(record int64) float64 {
		if labelNumber(exposure, record) == 0 && labelNumber(pulses, record) == 0 {
			return 0
		}
		return 1
	}
}

// labels are for a record for each bin of the leading axes: its edges and, if wanted, its exposure.
func (g *grid) labels(job *flow.Job, leading int, withExposure bool) (labels []flow.Label, err error) {
	for i, axis := range g.axes[:leading] {
		along, edges := g.along(i, leading), axis.Edges
		labels = append(labels,
			flow.Label{Name: axis.Name + "_lo", Unit: axis.Unit, Float: func(record int64) float64 { return edges[along.bin(record)] }},
			flow.Label{Name: axis.Name + "_hi", Unit: axis.Unit, Float: func(record int64) float64 { return edges[along.bin(record)+1] }})
	}
	if !withExposure {
		return labels, nil
	}
	exposure, err := g.stream.Exposure(g.axes)
	if err != nil {
		return nil, mayArrive(err)
	}
	for _, name := range exposure.Mixed {
		job.Log.Warn(fmt.Sprintf("exposure and charge take no account of the filter on %s, which depends on the time and on other columns; "+
			"to have them reduced, filter by the time in a condition of its own", name))
	}
	sum := g.summer(exposure.Timed, leading)
	labels = append(labels, flow.Label{Name: "exposure", Unit: "s", Float: sum(exposure.Seconds)})
	if exposure.Pulses == nil {
		return labels, nil
	}
	pulses := sum(exposure.Pulses)
	labels = append(labels, flow.Label{Name: "pulses", Int: func(record int64) int64 { return int64(pulses(record)) }})
	switch charge, err := g.stream.File.Charge(); {
	case err == nil:
		labels = append(labels, flow.Label{Name: "charge", Unit: charge.Unit, Float: sum(exposure.Sum(func(pulse int) float64 { return charge.PerPulse[pulse] }))})
	case !errors.Is(err, event.ErrAbsent):
		job.Log.Warn("the table has no column of charge", zap.Error(err))
	}
	touchFiles(job, g.stream.File)
	return labels, nil
}

// digit leads from a record of the leading axes to its bin on one of them. Bins are counted in 32 bits, which divide faster.
type digit struct{ stride, bins uint32 }

func (g *grid) along(axis, leading int) digit {
	return digit{uint32(binsOf(g.axes[axis+1 : leading])), uint32(g.axes[axis].Bins())}
}

func (d digit) bin(record int64) int64 { return int64(uint32(record) / d.stride % d.bins) }

// index numbers the combinations of bins on some of the leading axes, and leads from a record to its own.
func (g *grid) index(leading int, chosen func(axis int) bool) (of func(record int64) int64, count int64) {
	of, count = func(int64) int64 { return 0 }, 1
	for i, axis := range g.axes[:leading] {
		if outer, along := of, g.along(i, leading); chosen(i) {
			of, count = func(record int64) int64 { return outer(record)*axis.Bins() + along.bin(record) }, count*axis.Bins()
		}
	}
	return of, count
}

// summer makes labels of values by cell of time. A record has the sum over those of its own axes that are of time.
func (g *grid) summer(timed []bool, leading int) func(cells []float64) func(record int64) float64 {
	cell, count := g.index(leading, func(axis int) bool { return timed[axis] })
	return func(cells []float64) func(int64) float64 {
		spanned := int64(len(cells)) / count
		return func(record int64) (sum float64) {
			for _, value := range cells[cell(record)*spanned:][:spanned] {
				sum += value
			}
			return sum
		}
	}
}
