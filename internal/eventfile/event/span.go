package event

import (
	"iter"
	"sort"
)

// Span is the part of a range of events that lies in one segment of a file, such as a bank or a row group.
type Span struct {
	Segment int
	Skip    int64 // events of the segment that come before it
	At      int   // events of the range that come before it
	Count   int
}

// Of is the span's part of a range of elements of the given size.
func (s Span) Of(elements []byte, size int) []byte { return elements[s.At*size:][:s.Count*size] }

// Split cuts the range [first, first+n) at the segments, where starts has each one's first event and then the total.
func Split(starts []int64, first int64, n int) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		segment := sort.Search(len(starts), func(i int) bool { return starts[i] > first }) - 1
		for at := 0; at < n; segment++ {
			next := first + int64(at)
			count := int(min(int64(n-at), starts[segment+1]-next))
			if count > 0 && !yield(Span{segment, next - starts[segment], at, count}) {
				return
			}
			at += count
		}
	}
}
