package stages

import (
	"iter"
	"math"
	"slices"

	"jobrunner/internal/flow"
)

// framesLabel counts the loaded frames behind a record. Its Total, if set, is the number of frames that were summed.
const framesLabel = "frames"

// members yields, in order, the records that went into a record.
type members func(record int64) iter.Seq[int64]

// gatherLabels describes records that each stand for several of in: numbers are averaged, and the rest are the first's.
func gatherLabels(in *flow.Desc, of members, summed bool) []flow.Label {
	labels := slices.Clone(in.Labels)
	i := slices.IndexFunc(labels, isFrameCount)
	if i < 0 {
		i = in.Label("frame") + 1
		labels = slices.Insert(labels, i, flow.Label{Name: framesLabel, Int: func(int64) int64 { return 1 }})
	}
	frames, dosed := labels[i].Int, doses(in, of)
	for k, l := range labels {
		labels[k].Int, labels[k].Text, labels[k].Float = ofFirst(of, l.Int), ofFirst(of, l.Text), meanOf(of, l.Float)
		switch {
		case !summed:
			labels[k].Total = meanOf(of, l.Total)
		case l.Total != nil:
			labels[k].Total = sumOf(dosed, l.Total)
		case l.Float != nil:
			labels[k].Total = sumOf(dosed, l.Float)
		case k == i:
			labels[k].Total = sumOf(dosed, func(int64) float64 { return 1 })
		}
	}
	labels[i].Int = sumOf(of, frames)
	return labels
}

func isFrameCount(l flow.Label) bool { return l.Name == framesLabel && l.Int != nil }

// isRenumbered reports whether the numbers in `frame` are other than those of single loaded frames.
func isRenumbered(d *flow.Desc) bool {
	return slices.ContainsFunc(d.Labels, func(l flow.Label) bool { return l.Ordinal || isFrameCount(l) })
}

// doses yields one member for each stretch of time. Bins of flight time, say, each have the whole charge of theirs.
func doses(in *flow.Desc, of members) members {
	i := slices.IndexFunc(in.Labels, weighs)
	if i < 0 {
		return of
	}
	return func(record int64) iter.Seq[int64] {
		return func(yield func(int64) bool) {
			seen := map[int64]bool{}
			for member := range of(record) {
				slice := in.Labels[i].Int(member)
				if !seen[slice] && !yield(member) {
					return
				}
				seen[slice] = true
			}
		}
	}
}

func ofFirst[T any](of members, value func(int64) T) func(int64) T {
	if value == nil {
		return nil
	}
	return func(record int64) T {
		for member := range of(record) {
			return value(member)
		}
		return value(0)
	}
}

func sumOf[T int64 | float64](of members, value func(int64) T) func(int64) T {
	return func(record int64) (sum T) {
		for member := range of(record) {
			sum += value(member)
		}
		return sum
	}
}

// meanOf adds up differences from the first value, so that a constant stays exactly what it was.
func meanOf(of members, value func(int64) float64) func(int64) float64 {
	if value == nil {
		return nil
	}
	return func(record int64) float64 {
		first := math.NaN()
		var sum, n float64
		for member := range of(record) {
			if n++; n == 1 {
				first = value(member)
			}
			sum += value(member) - first
		}
		return first + sum/n
	}
}

// wholeJob is the Origin of a record that stands for all of in.
func wholeJob(in *flow.Desc) func(int64) (first, end int64) {
	return func(int64) (int64, int64) {
		_, end := in.Loaded(in.Records - 1)
		return 0, end
	}
}

// reject counts the loaded records behind a record as rejected.
func reject(account *flow.Account, d *flow.Desc, record int64, reason string) {
	for loaded, end := d.Loaded(record); loaded < end; loaded++ {
		account.RejectOnce(reason, loaded)
	}
}

// labelNumber is NaN for a label that is no number.
func labelNumber(l flow.Label, record int64) float64 {
	switch {
	case l.Int != nil:
		return float64(l.Int(record))
	case l.Float != nil:
		return l.Float(record)
	}
	return math.NaN()
}
