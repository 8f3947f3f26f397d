package sketch

import "jobrunner/internal/table/rows"

const profilePoints, planeSide = 2048, 256

// histogram shows the sums along each axis, and over the plane of the last two.
// Where bins share a point, that is their mean. Bins that a sparse table leaves out are zero.
type histogram struct {
	value    string
	source   int
	profiles []*profile

	rows, columns *ruler // nil with one axis
	plane         []float64
}

func newHistogram(c columns, axes []position) *histogram {
	v := &histogram{source: c.number("count")}
	if c.have("sum", "variance") {
		v.source = c.number("sum")
	}
	v.value = label(c.Fields[v.source])
	for _, along := range axes {
		v.profiles = append(v.profiles, newProfile(along))
	}
	if len(axes) > 1 {
		v.plane = make([]float64, planeSide*planeSide)
		v.rows = newRuler(planeSide, func(from, into int) { moveSums(v.row(from), v.row(into)) })
		v.columns = newRuler(planeSide, func(from, into int) {
			for slot := range planeSide {
				row := v.row(slot)
				row[from], row[into] = 0, row[into]+row[from]
			}
		})
	}
	return v
}

func (v *histogram) row(slot int) []float64 { return v.plane[slot*planeSide:][:planeSide] }

func (v *histogram) add(b *batch) {
	values, axes := b.numbers(v.source), len(v.profiles)
	rows.EachColumn(axes+1, b.rows, func(i int) {
		if i < axes {
			v.profiles[i].add(v.profiles[i].along.of(b), values)
		} else if v.plane != nil {
			v.addToPlane(v.profiles[axes-1].along.of(b), v.profiles[axes-2].along.of(b), values)
		}
	})
}

func (v *histogram) addToPlane(x, y spans, values []float64) {
	var line, column cell
	for i, value := range values {
		if !finite(value) || !x.valid(i) || !y.valid(i) {
			continue
		}
		if !line.holds(y.lo[i]) {
			line = v.rows.find(y.lo[i], y.hi[i])
		}
		if !column.holds(x.lo[i]) {
			column = v.columns.find(x.lo[i], x.hi[i])
		}
		v.row(line.slot)[column.slot] += value
	}
}

func (v *histogram) plots() (plots []plot) {
	if v.plane == nil {
		return []plot{v.profiles[0].plot("Histogram", v.value)}
	}
	for _, p := range v.profiles {
		plots = append(plots, p.plot("Summed to "+p.along.label, v.value))
	}
	lines, yEdges := v.rows.lay()
	columns, xEdges := v.columns.lay()
	x, y := v.profiles[len(v.profiles)-1].along, v.profiles[len(v.profiles)-2].along
	plane := plot{kind: heat, title: "Histogram", value: v.value, log: true, x: x.axis(xEdges), y: y.axis(yEdges)}
	for _, row := range lines {
		for _, column := range columns {
			var mean float64
			if row.slot != absent && column.slot != absent {
				mean = v.row(row.slot)[column.slot] / (row.bins * column.bins)
			}
			plane.values = append(plane.values, mean)
		}
	}
	return append([]plot{plane}, plots...)
}

// profile is sums along one axis.
type profile struct {
	along position
	ruler *ruler
	sums  []float64 // by slot
}

func newProfile(along position) *profile {
	p := &profile{along: along, sums: make([]float64, profilePoints)}
	p.ruler = newRuler(profilePoints, func(from, into int) { p.sums[from], p.sums[into] = 0, p.sums[into]+p.sums[from] })
	return p
}

func (p *profile) add(s spans, values []float64) {
	for i, value := range values {
		if finite(value) && s.valid(i) {
			p.sums[p.ruler.place(s.lo[i], s.hi[i])] += value
		}
	}
}

func (p *profile) plot(title, value string) plot {
	cells, edges := p.ruler.lay()
	means := make([]float64, len(cells))
	for i, c := range cells {
		if c.slot != absent {
			means[i] = p.sums[c.slot] / c.bins
		}
	}
	return plot{kind: steps, title: title, value: value, x: p.along.axis(edges), values: means}
}
