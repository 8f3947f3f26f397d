package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"jobrunner/internal/binning"
	"jobrunner/internal/bitshuffle"
	"jobrunner/internal/dtype"
	"jobrunner/internal/geometry"
)

const (
	distinctFrames = 3 // which divides no number of lanes, so that a frame in the wrong lane shows
	gap            = math.MaxUint32
)

// scan is what an Eiger2 4M sees of LaB6: rings on a falling background with Poisson noise, and gaps between the modules.
type scan struct {
	height, width int64
	frames        [distinctFrames][]uint32
	chunks        [distinctFrames][]byte
	gaps          int64 // in each frame
	matrix        func() (*binning.Matrix, error)
}

func (r *rig) frames() *scan {
	if r.scan == nil {
		r.scan = newScan(int(r.shrink))
	}
	return r.scan
}

func newScan(binned int) *scan {
	height, width, pixel := 2162/binned, 2068/binned, 75e-6*float64(binned)
	g := geometry.Geometry{
		Detector: geometry.Generic(pixel, pixel), Distance: 0.15, Poni1: 0.083, Poni2: 0.076, Rot1: 0.01, Rot2: -0.02, Wavelength: 0.7e-10,
	}
	grid, err := g.Grid(height, width, geometry.QPerNanometre)
	must(err)
	s, q, mask := &scan{height: int64(height), width: int64(width)}, grid.Radial(), make([]uint8, height*width)
	for i := range mask {
		if i/width*binned%(512+38) >= 512 || i%width*binned%(1028+12) >= 1028 {
			mask[i], s.gaps = 1, s.gaps+1
		}
	}
	s.matrix = sync.OnceValues(func() (*binning.Matrix, error) {
		return binning.Build(g, binning.Options{
			Height: height, Width: width, Mask: mask, Unit: geometry.QPerNanometre, Bins: max(1, 1000/binned),
			Split: binning.SplitBBox, SolidAngle: true, Polarization: new(0.99),
		})
	})
	var exposures sync.WaitGroup
	profile := powderProfile(slices.Max(q))
	for i := range s.frames {
		exposures.Go(func() {
			s.frames[i] = expose(q, mask, profile, rand.New(rand.NewPCG(uint64(i), 2)))
			s.chunks[i] = bitshuffle.Encode(nil, dtype.Bytes(s.frames[i]), 4, 0)
		})
	}
	exposures.Wait()
	return s
}

// poisson is a distribution of counts, with its chance of giving none.
type poisson struct{ mean, none float64 }

const stepsPerQ = 200

func powderProfile(qMax float64) []poisson {
	const lattice, width = 4.1568, 0.05 // Å and 1/nm
	profile := make([]poisson, int(qMax*stepsPerQ)+1)
	for i := range profile {
		q := float64(i) / stepsPerQ
		mean := 3*math.Exp(-q/15) + 0.4
		for _, squares := range []float64{1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14, 16, 17, 18} { // h² + k² + l²
			d := lattice / math.Sqrt(squares)
			off := (q - 20*math.Pi/d) / width
			mean += 20 * d * math.Exp(-off*off/2)
		}
		profile[i] = poisson{mean, math.Exp(-mean)}
	}
	return profile
}

func expose(q []float64, mask []uint8, profile []poisson, random *rand.Rand) []uint32 {
	counts := make([]uint32, len(q))
	for i := range counts {
		p := profile[int(q[i]*stepsPerQ)]
		for left, chance := random.Float64(), p.none; left > chance && chance > 0; {
			counts[i]++
			left, chance = left-chance, chance*p.mean/float64(counts[i])
		}
		if mask[i] != 0 {
			counts[i] = gap
		}
	}
	return counts
}

func (s *scan) frameBytes() int64 { return 4 * s.height * s.width }

func (s *scan) String() string {
	return fmt.Sprintf("resident uint32 frames of %d × %d, %.3g MB each in bitshuffle-LZ4", s.width, s.height, float64(len(s.chunks[0]))/1e6)
}

// signals gives each distinct frame's sum in each bin. Weights and counts are so short that any order gives the same sum.
func (s *scan) signals(m *binning.Matrix) (signals [distinctFrames][]float64) {
	across := (m.Width + binning.PatchWidth - 1) / binning.PatchWidth
	for i, frame := range s.frames {
		signals[i] = make([]float64, m.Bins())
		for patch := range len(m.PatchRuns) - 1 {
			corner := frame[patch/across*binning.PatchHeight*m.Width+patch%across*binning.PatchWidth:]
			for run := m.PatchRuns[patch]; run < m.PatchRuns[patch+1]; run++ {
				var sum uint64
				for _, entry := range m.Entries[m.RunEntries[run]:m.RunEntries[run+1]] {
					pixel := int(uint8(entry))
					sum += uint64(entry>>8) * uint64(corner[pixel/binning.PatchWidth*m.Width+pixel%binning.PatchWidth])
				}
				signals[i][m.RunBin[run]] += float64(sum) / binning.WeightOne
			}
		}
	}
	return signals
}
