package event

import (
	"fmt"
	"math"
	"slices"
)

// maxIDSpan bounds the tables of an Instrument. The largest instruments have some 10⁷ pixels.
const maxIDSpan = 1 << 26

// Instrument has what turns a time of flight into a wavelength or d-spacing. Its tables are indexed by
// pixel id − FirstID and have Span entries, or are nil if the file lacks them. An id without a pixel has NaN.
type Instrument struct {
	FirstID int64
	Span    int

	L1       float64   // metres from source to sample, or NaN if it is not known
	L2       []float64 // metres from sample to pixel
	TwoTheta []float64 // radians

	// A calibration has these instead: time of flight in µs = DIFC·d + DIFA·d² + TZero, with d in Å.
	DIFC, DIFA, TZero []float64

	Group  []float64 // the number of the spectrum that the pixel is summed into
	Masked []bool    // the pixel is not to be used

	Ignored []string // the columns of a sheet that mean nothing here
}

// NewInstrument spans the given pixel ids, which must differ, and has no tables yet.
func NewInstrument(ids []int64) (*Instrument, error) {
	if len(ids) == 0 {
		return nil, Absent("it lists no pixels")
	}
	first, last := slices.Min(ids), slices.Max(ids)
	if uint64(last-first) >= maxIDSpan {
		return nil, fmt.Errorf("its pixel ids run from %d to %d, and may span at most %d", first, last, maxIDSpan)
	}
	in := &Instrument{FirstID: first, Span: int(last-first) + 1, L1: math.NaN()}
	seen := make([]bool, in.Span)
	for _, id := range ids {
		if seen[id-first] {
			return nil, fmt.Errorf("it lists pixel id %d twice", id)
		}
		seen[id-first] = true
	}
	return in, nil
}

// Table makes one of the instrument's tables from a value for each of its ids.
func (in *Instrument) Table(ids []int64, values []float64) []float64 {
	table := slices.Repeat([]float64{math.NaN()}, in.Span)
	for i, id := range ids {
		table[id-in.FirstID] = values[i]
	}
	return table
}
