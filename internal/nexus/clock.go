// Package nexus holds the conventions of NeXus that the readers of frames and of events share.
package nexus

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"jobrunner/internal/hdf5"
)

var dateLayouts = []string{"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02", "20060102T150405"}

// ParseDate reads ISO 8601, also with a space before the time or the offset. The zone is for a date that has none.
func ParseDate(text string, zone *time.Location) (time.Time, bool) {
	text = strings.NewReplacer("UTC", "Z", "GMT", "Z").Replace(strings.ToUpper(text))
	words := strings.Fields(text)
	if len(words) > 1 && !strings.Contains(words[0], "T") {
		words[0] += "T"
	}
	text = strings.Join(words, "")
	for _, layout := range dateLayouts {
		for _, offset := range []string{"Z07:00", "Z0700", "Z07", ""} {
			if date, err := time.ParseInLocation(layout+offset, text, zone); err == nil {
				return date, true
			}
		}
	}
	return time.Time{}, false
}

// Tick is the scaling_factor by which an NXlog's times become the unit that they state, or 1.
func Tick(times hdf5.Object) (float64, error) {
	attribute, err := times.Attribute("scaling_factor")
	if hdf5.IsNotFound(err) {
		return 1, nil
	} else if err != nil {
		return 0, err
	}
	factor, err := attribute.Float64s()
	if text, _ := times.Text("scaling_factor"); text != "" {
		factor = make([]float64, 1)
		factor[0], err = strconv.ParseFloat(strings.TrimSpace(text), 64)
	}
	if err != nil || len(factor) != 1 || !(factor[0] > 0) || math.IsInf(factor[0], 0) {
		return 0, fmt.Errorf("the scaling_factor of %s is not one positive number", times.Path())
	}
	return factor[0], nil
}
