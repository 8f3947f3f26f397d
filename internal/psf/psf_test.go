package psf

import (
	"math"
	"testing"
)

// integral is the midpoint rule on a fine grid, from the textbook's formula.
func integral(fwhm, beta, x, y float64, points int) (sum float64) {
	alpha := fwhm / (2 * math.Sqrt(math.Pow(2, 1/beta)-1))
	for i := range points * points {
		u, v := x-0.5+(float64(i%points)+0.5)/float64(points), y-0.5+(float64(i/points)+0.5)/float64(points)
		sum += (beta - 1) / (math.Pi * alpha * alpha) * math.Pow(1+(u*u+v*v)/(alpha*alpha), -beta)
	}
	return sum / float64(points*points)
}

func TestRadiusLeavesOutTheTail(t *testing.T) {
	for tail, want := range map[float64]float64{1e-4: 11.88, 1e-8: 45.85} {
		if got := NewMoffat(2.7, 4.5).Radius(tail); math.Abs(got-want) > 0.005 {
			t.Errorf("the radius for %g is %v, want %v", tail, got, want)
		}
	}
}

func TestTableHoldsTheProfilesIntegrals(t *testing.T) {
	const reach, side = 2, 5
	for _, fwhm := range []float64{2.7, 1.2} {
		table, peak := NewMoffat(fwhm, 4.5).Table(reach), integral(fwhm, 4.5, 0, 0, 50)
		for _, entry := range [][4]int{{16, 16, 0, 0}, {0, 32, -1, 0}, {32, 0, 2, -2}, {5, 27, 1, 0}, {5, 27, 0, 1}} {
			i, j, dx, dy := entry[0], entry[1], entry[2], entry[3]
			x, y := float64(dx)+0.5-float64(i)/Phases, float64(dy)+0.5-float64(j)/Phases
			want := (4*integral(fwhm, 4.5, x, y, 100) - integral(fwhm, 4.5, x, y, 50)) / 3 // Richardson's extrapolation
			if got := float64(table[((j*(Phases+1)+i)*side+dy+reach)*side+dx+reach]); math.Abs(got-want) > 5e-7*peak {
				t.Errorf("FWHM %v: entry %v is %v, want %v", fwhm, entry, got, want)
			}
		}
	}
}

func TestANarrowCoreKeepsItsFlux(t *testing.T) {
	for _, fwhm := range []float64{0.5, 0.2, 0.01, MinFWHM} {
		m, sum := NewMoffat(fwhm, 4.5), 0.0
		for i := range 11 * 11 {
			sum += m.Pixel(float64(i%11-5)+0.49, float64(i/11-5)-0.13)
		}
		if math.Abs(sum-1) > 1e-4 {
			t.Errorf("with a FWHM of %v the pixels hold %v", fwhm, sum)
		}
	}
}

func TestTheTableIsCapped(t *testing.T) {
	if bytes := TableBytes(Reach(NewMoffat(2.7, 1.0001).Radius(1e-8))); bytes <= 0 || bytes > 256<<20 {
		t.Errorf("the table takes %d bytes", bytes)
	}
}
