package event

import (
	"math"
	"strings"
)

// Ratio is a unit as a multiple of another. One of its parts is 1, so that a conversion rounds once.
type Ratio struct{ Scale, Divisor float64 }

// Apply converts a value.
func (r Ratio) Apply(value float64) float64 { return value * r.Scale / r.Divisor }

// Quantity is a family of units.
type Quantity struct {
	Name    string
	Example string // one of its units
	sizes   map[string]float64
}

// The sizes of times and lengths are whole numbers, so that their ratios are exact.
var (
	Time = Quantity{"time", "us", spellings(map[float64]string{
		1: "ps picosecond", 1e3: "ns nsec nanosecond", 1e6: "us µs μs usec microsec microsecond", 1e9: "ms msec millisecond",
		1e12: "s sec second", 60e12: "min minute", 3600e12: "h hr hour", 86400e12: "d day",
	})}
	Length = Quantity{"length", "m", spellings(map[float64]string{
		1: "um µm μm micron micrometre micrometer", 1e3: "mm millimetre millimeter", 1e4: "cm centimetre centimeter", 1e6: "m metre meter",
	})}
	Angle = Quantity{"angle", "deg", spellings(map[float64]string{
		1: "mrad milliradian", 1e3: "rad radian", 1e3 * math.Pi / 180: "deg degree °",
	})}
)

func spellings(names map[float64]string) map[string]float64 {
	sizes := map[string]float64{}
	for size, list := range names {
		for name := range strings.FieldsSeq(list) {
			if sizes[name] = size; len(name) > 2 {
				sizes[name+"s"] = size
			}
		}
	}
	return sizes
}

// Ratio converts from one unit, in any letter case, to another. It is false if the first is not of this quantity.
func (q Quantity) Ratio(from, to string) (Ratio, bool) {
	size, known := q.sizes[strings.ToLower(strings.TrimSpace(from))]
	if target := q.sizes[to]; size < target {
		return Ratio{1, target / size}, known
	}
	return Ratio{size / q.sizes[to], 1}, known
}
