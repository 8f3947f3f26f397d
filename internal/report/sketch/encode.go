package sketch

import (
	"encoding/binary"
	"encoding/json"
	"math"
)

// Levels is the number of versions in which a sketch is encoded, so that a page of many jobs can take smaller ones.
const Levels = len(details)

// detail limits one version: the values of a line and of a heat map, and the number of plots.
type detail struct {
	points, cells, plots int
	precise              bool // lines have float32 values
}

var details = [...]detail{
	{4096, imageSide * imageSide, 32, true},
	{1024, 1 << 14, 32, true},
	{512, 1 << 12, 8, false},
	{256, 1 << 10, 2, false},
	{128, 1 << 8, 1, false},
}

// These types are what the page's script reads.
type (
	wireSketch struct {
		Rows  int64      `json:"rows"`
		Title string     `json:"title,omitempty"` // of the facts
		Facts []fact     `json:"facts,omitempty"`
		Plots []wirePlot `json:"plots,omitempty"`
	}

	// wirePlot has its values, less Base, as little-endian float32 or as the upper halves of those.
	wirePlot struct {
		Kind   kind     `json:"kind"`
		Title  string   `json:"title"`
		Value  string   `json:"value"`
		Log    bool     `json:"log,omitempty"`
		X      wireAxis `json:"x"`
		Y      wireAxis `json:"y,omitzero"`
		Base   float64  `json:"base,omitempty"`
		Values []byte   `json:"values"`
		Low    []byte   `json:"low,omitempty"`
		High   []byte   `json:"high,omitempty"`
	}

	// wireAxis lists its edges or, if it has Cells, only the first, the last but one and the last: the others are evenly spaced.
	wireAxis struct {
		Label string    `json:"label"`
		Whole bool      `json:"whole,omitempty"`
		Cells int       `json:"cells,omitempty"`
		Edges []float64 `json:"edges"`
	}
)

// Encode gives the sketch as JSON, from the most detailed version to the least. A version that adds nothing is nil.
func (s *Sketch) Encode() (versions [Levels][]byte, err error) {
	plots, wire := s.plots(), wireSketch{Rows: s.rows}
	if s.rows == 1 {
		wire.Facts = s.first
		if (columns{s.layout}).have("x", "y", "sigma") && s.layout.Index("accepted") >= 0 {
			wire.Title = "Beam centre"
		}
	}
	encoder, shown := json.NewEncoder(&s.text), details[0]
	for level, d := range details {
		differs := level == 0 || len(plots) > d.plots
		plots = plots[:min(len(plots), d.plots)]
		for i, p := range plots {
			plots[i] = d.limit(p, &s.doubles)
			differs = differs || len(plots[i].values) < len(p.values) || p.flat() && d.precise != shown.precise
		}
		if !differs {
			continue
		}
		shown, wire.Plots = d, wire.Plots[:0]
		for _, p := range plots {
			wire.Plots = append(wire.Plots, p.encode(d.precise && p.flat(), &s.packed))
		}
		start := s.text.Len()
		if err := encoder.Encode(&wire); err != nil {
			return versions, err
		}
		versions[level] = s.text.Bytes()[start : s.text.Len()-1] // without the line's end
	}
	return versions, nil
}

func (d detail) limit(p plot, memory *shelf[float64]) plot {
	if p.flat() {
		return p.within(d.points, memory)
	}
	return p.within(d.cells, memory)
}

func (p plot) encode(precise bool, memory *shelf[byte]) wirePlot {
	w := wirePlot{Kind: p.kind, Title: p.title, Value: p.value, Log: p.log, X: p.x.encode(), Y: p.y.encode(), Base: base(p.values, p.low)}
	pack := packHalves
	if precise {
		pack = packSingles
	}
	w.Values, w.Low, w.High = pack(p.values, w.Base, memory), pack(p.low, w.Base, memory), pack(p.high, w.Base, memory)
	return w
}

// base is the pedestal, if any, on which values stand. Without it, few digits would hide their differences.
func base(lists ...[]float64) float64 {
	least := math.Inf(1)
	for _, values := range lists {
		first, done := leastOfMany(values)
		least = min(least, first)
		for _, v := range values[done:] {
			if v < least {
				least = v
			}
		}
	}
	if least < 0 || !finite(least) {
		return 0
	}
	return least
}

func packSingles(values []float64, base float64, memory *shelf[byte]) []byte {
	packed := memory.take(4 * len(values))
	for i, v := range values {
		binary.LittleEndian.PutUint32(packed[4*i:], math.Float32bits(float32(v-base)))
	}
	return packed
}

func packHalves(values []float64, base float64, memory *shelf[byte]) []byte {
	packed := memory.take(2 * len(values))
	for i := packMany(packed, values, base); i < len(values); i++ {
		v := values[i]
		bits := math.Float32bits(float32(v - base))
		if !math.IsNaN(v) {
			bits += 1 << 15 // rounds
		}
		binary.LittleEndian.PutUint16(packed[2*i:], uint16(bits>>16))
	}
	return packed
}

func (a axis) encode() wireAxis {
	w, n := wireAxis{Label: a.label, Whole: a.whole, Edges: a.edges}, a.cells()
	if n < 3 {
		return w
	}
	step := (a.edges[n-1] - a.edges[0]) / float64(n-1)
	for i, edge := range a.edges[:n] {
		if math.Abs(a.edges[0]+float64(i)*step-edge) > math.Abs(step)/1000 {
			return w
		}
	}
	w.Cells, w.Edges = n, []float64{a.edges[0], a.edges[n-1], a.edges[n]}
	return w
}
