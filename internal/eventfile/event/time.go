package event

import "slices"

// Pulses ties events to the pulses of a source. Its slices are shared, and must not be changed.
type Pulses struct {
	// Times has each pulse's time in seconds from the first. They are as stored, so they may repeat or step back.
	// If the banks list different pulses, they are all of those, in order.
	Times []float64
	// End is the latest time plus the usual time between two pulses.
	End float64
	// The events from Starts[i] up to Starts[i+1], or to the last, belong to pulse Numbers[i]. Starts rises strictly
	// from 0 through all banks; a pulse appears once for each bank in which it has events.
	Starts  []int64
	Numbers []int32
}

// Find gives the place in Starts and Numbers of an event.
func (p *Pulses) Find(event int64) int {
	i, found := slices.BinarySearch(p.Starts, event)
	if found {
		return i
	}
	return i - 1
}

// Charge is the proton charge of each of Pulses.Times.
type Charge struct {
	Unit     string
	PerPulse []float64
}

// Log is a quantity that was recorded during a run. Each value holds until the next.
type Log struct {
	Path, Unit string
	Times      []float64 // in order, in seconds from the first pulse
	Values     []float64
}

// Interval is the times [Start, Stop).
type Interval struct{ Start, Stop float64 }
