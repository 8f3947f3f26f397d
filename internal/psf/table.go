package psf

import (
	"math"

	"jobrunner/internal/parallel"
)

const (
	// Phases is the number of steps into which the table divides a pixel along each axis.
	Phases = 32
	// MaxReach keeps a table under 256 MiB.
	MaxReach = 120
)

// Reach is the number of pixels on each side of the centre that a table needs for a radius, up to MaxReach.
func Reach(radius float64) int64 { return int64(min(math.Ceil(radius)+1, MaxReach)) }

// TableBytes is the size of a table.
func TableBytes(reach int64) int64 {
	return 4 * (Phases + 1) * (Phases + 1) * (2*reach + 1) * (2*reach + 1)
}

// Table has a square of pixels, row by row, for each place of an event within the middle one: (i, j)/Phases from its
// corner, with i running fastest and both ends included.
func (m *Moffat) Table(reach int64) []float32 {
	// An entry depends only on two distances in steps, and not on their order, so a triangle holds all that differ.
	triangle := make([][]float32, Phases*reach+Phases/2+1)
	parallel.Each(int64(len(triangle)), func(far int64) {
		triangle[far] = make([]float32, far+1)
		for near := range triangle[far] {
			triangle[far][near] = float32(m.Pixel(float64(far)/Phases, float64(near)/Phases))
		}
	})
	steps := func(pixel, phase int64) int64 {
		signed := (pixel-reach)*Phases + Phases/2 - phase
		return max(signed, -signed)
	}
	side, table := 2*reach+1, make([]float32, TableBytes(reach)/4)
	parallel.Each((Phases+1)*(Phases+1), func(phase int64) {
		for y := range side {
			row, v := table[(phase*side+y)*side:][:side], steps(y, phase/(Phases+1))
			for x := range side {
				u := steps(x, phase%(Phases+1))
				row[x] = triangle[max(u, v)][min(u, v)]
			}
		}
	})
	return table
}
