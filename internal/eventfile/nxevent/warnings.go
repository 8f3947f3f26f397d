package nxevent

import (
	"slices"
	"strings"
)

// warnOfMasks speaks of the detectors that flag pixels, since their events are read like any other.
func (r *Reader) warnOfMasks() {
	nodes, _ := walk(r.entry, mayHoldDetectors, false) // the events may be sound where other groups are not
	var masks []node
	for _, detector := range r.detectors(nodes) {
		links, _ := detector.Links()
		for _, link := range links {
			if rest, ok := strings.CutPrefix(link.Name, "pixel_mask"); ok && strings.Trim(rest, "_0123456789") == "" && flagsPixels(detector, link.Name) {
				masks = append(masks, node{at: detector.at + "/" + link.Name})
			}
		}
	}
	if len(masks) > 0 {
		r.options.Warnf("load_events does not apply %s; to reject the pixels flagged there, give their ids in `mask` or `mask_file` of filter", listPaths(masks))
	}
}

// flagsPixels takes it that a mask does, if it cannot be read.
func flagsPixels(detector node, name string) bool {
	mask, err := field(detector.Group, name)
	if mask == nil {
		return err != nil
	}
	flags, err := mask.Float64s()
	return err != nil || slices.ContainsFunc(flags, func(flag float64) bool { return flag != 0 })
}

// warnOfStrayPulses finds stamps that cannot be of this run, such as a 0 among times since 1970.
func (r *Reader) warnOfStrayPulses(t *timing, lists [][]float64) {
	const day, longestRun = 86400, 100 * 86400
	if len(t.Times) == 0 || slices.Max(t.Times)-slices.Min(t.Times) <= longestRun {
		return
	}
	sorted := slices.Sorted(slices.Values(t.Times))
	middle := sorted[len(sorted)/2]
	isStray := func(time float64) bool { return time < middle-longestRun || time > middle+longestRun }
	sound := slices.DeleteFunc(sorted, isStray)
	for i, times := range lists {
		if pulse := slices.IndexFunc(times, isStray); pulse >= 0 {
			r.options.Warnf("pulse %d of %s is stamped %+.0f days from the others, and the exposure counts that time; "+
				"to leave it out, use filter with `where: {pulse_time: [%v, %v]}`",
				pulse, r.banks[i].zero.Path(), (times[pulse]-middle)/day, sound[0], sound[len(sound)-1]+t.period)
			return
		}
	}
}
