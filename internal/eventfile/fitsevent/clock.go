package fitsevent

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/imagefile/fits"
)

// clock is what a table's times count from, and in what.
type clock struct {
	unit      string  // of its column of times, or empty
	zero      float64 // which is to be added to them
	zeroUnit  string
	hasZero   bool
	reference float64 // a modified Julian date, or 0
}

// clockOf takes what a table's header lacks from the primary one.
func (r *Reader) clockOf(t *table, column string) (c clock) {
	for _, hdu := range []*fits.HDU{r.hdus[0], t.hdu} {
		if zero, found := inParts(hdu, "TIMEZERI", "TIMEZERF", "TIMEZERO", "TIMEOFFS"); found {
			c.zero, c.hasZero = zero, true
		}
		if reference, found := inParts(hdu, "MJDREFI", "MJDREFF", "MJDREF"); found {
			c.reference = reference
		}
		c.zeroUnit = cmp.Or(keyword(hdu, "TIMEUNIT"), c.zeroUnit)
	}
	if i := t.find(column); i >= 0 {
		c.unit = cmp.Or(t.contents.Columns[i].Unit, c.zeroUnit)
	}
	c.zeroUnit = cmp.Or(c.zeroUnit, c.unit, "s")
	return c
}

// inParts reads a number that is given as its whole and its fraction, or else under one of the other keys.
func inParts(hdu *fits.HDU, wholeKey, fractionKey string, keys ...string) (float64, bool) {
	if whole, err := hdu.Header.Number(wholeKey); err == nil {
		if fraction, err := hdu.Header.Number(fractionKey); err == nil {
			return whole + fraction, true
		}
	}
	for _, key := range append(keys, wholeKey) {
		if value, err := hdu.Header.Number(key); err == nil {
			return value, true
		}
	}
	return 0, false
}

// ontoEventClock gives the function that turns a good-time table's times into those of the events.
func (r *Reader) ontoEventClock(goodTimes *table) (_ func(float64) float64, err error) {
	from, to := r.clockOf(goodTimes, "START"), r.clockOf(r.table, "TIME")
	unit := cmp.Or(to.unit, from.unit, "s")
	convert := func(value float64, own string) float64 {
		if value == 0 || strings.EqualFold(own, unit) {
			return value
		}
		there, ownKnown := event.Time.Ratio(own, "s")
		back, unitKnown := event.Time.Ratio(unit, "s")
		if !ownKnown || !unitKnown {
			err = fmt.Errorf("the good times in HDU %d need converting from %q to %q; correct TUNIT and TIMEUNIT, to s, ms or d", goodTimes.hdu.Index, own, unit)
		}
		return there.Apply(value) / back.Apply(1)
	}
	shift := convert(from.zero, from.zeroUnit) - convert(to.zero, to.zeroUnit)
	if shift != 0 && !from.hasZero {
		r.options.Warnf("the events have a TIMEZERO of %v and the good times in HDU %d have none, which means 0; if they share a clock, copy the keyword there",
			to.zero, goodTimes.hdu.Index)
	}
	const roundingDays = 1e-7 // by which spellings of one date differ
	if days := from.reference - to.reference; from.reference != 0 && to.reference != 0 && math.Abs(days) > roundingDays {
		shift += convert(days, "d")
	}
	scale := convert(1, cmp.Or(from.unit, unit))
	return func(time float64) float64 { return float64(time*scale) + shift }, err
}
