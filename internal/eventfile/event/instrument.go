package event

import (
	"fmt"
	"math"
	"slices"
)

// maxIDSpan bounds the tables of an Instrument. The largest instruments have some 10⁷ pixels.
const maxIDSpan = 1 << 26

// PageIDs is how many neighbouring ids are in the tables, or left out of them, together.
const PageIDs = 256

// Ids are paged if they span over smallSpan and that makes the tables several times shorter, as it costs a second look-up.
const (
	smallSpan   = 1 << 20
	leastSaving = 4
)

// Instrument has what turns a time of flight into a wavelength or d-spacing. Its tables are indexed by
// pixel id − FirstID and have Entries entries, or are nil if the file lacks them. An id without a pixel has NaN.
type Instrument struct {
	FirstID int64
	Entries int
	// Pages is for ids that lie far apart, such as those that spell bank, tube and pixel, and is otherwise nil.
	// It has the index at which each page of ids starts in the tables, or NaN for one without pixels.
	Pages []float64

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
	in := &Instrument{FirstID: first, Entries: int(last-first) + 1, L1: math.NaN()}
	if in.Entries > smallSpan {
		in.page(ids)
	}
	seen := make([]bool, in.Entries)
	for _, id := range ids {
		if seen[in.index(id)] {
			return nil, fmt.Errorf("it lists pixel id %d twice", id)
		}
		seen[in.index(id)] = true
	}
	return in, nil
}

func (in *Instrument) page(ids []int64) {
	pages := slices.Repeat([]float64{math.NaN()}, (in.Entries-1)/PageIDs+1)
	entries := 0
	for _, id := range ids {
		if start := &pages[(id-in.FirstID)/PageIDs]; math.IsNaN(*start) {
			*start, entries = float64(entries), entries+PageIDs
		}
	}
	if entries*leastSaving <= in.Entries {
		in.Pages, in.Entries = pages, entries
	}
}

// index is the place in the tables of one of the instrument's ids.
func (in *Instrument) index(id int64) int64 {
	offset := id - in.FirstID
	if in.Pages == nil {
		return offset
	}
	return int64(in.Pages[offset/PageIDs]) + offset%PageIDs
}

// Table makes one of the instrument's tables from a value for each of its ids.
func (in *Instrument) Table(ids []int64, values []float64) []float64 {
	table := slices.Repeat([]float64{math.NaN()}, in.Entries)
	for i, id := range ids {
		table[in.index(id)] = values[i]
	}
	return table
}
