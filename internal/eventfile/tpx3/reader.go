// Package tpx3 reads the hits in the raw stream of a Timepix3 detector, as SPIDR boards and Serval save it.
// Chips are not laid out, and times have no correction for the clock phase of a column.
package tpx3

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/imagefile/raster"
)

// The columns, in the order in which Contents adds them.
const (
	chipColumn = iota
	colColumn
	rowColumn
	totColumn
	timeColumn
	flightColumn
)

// Detect reports whether a file that starts with head is a Timepix3 stream.
func Detect(head []byte) bool { return bytes.HasPrefix(head, []byte("TPX3")) }

// Reader is an open stream. It holds 40 bytes for each 128 KiB of the file, and 8 for each trigger.
type Reader struct {
	*raster.Source
	index
}

// Open reads through the file, to count its hits and collect its triggers.
func Open(src *raster.Source, options event.Options) (*Reader, error) {
	chosen := max(0, slices.Index(Triggers, options.Trigger))
	x, err := readIndex(src, triggerKinds[chosen])
	if err != nil || len(x.triggers) > 0 {
		return &Reader{src, x}, err
	}
	var others []string
	for i, kind := range triggerKinds {
		if x.kinds[kind] {
			others = append(others, Triggers[i])
		}
	}
	const lacks = "it has no trigger %s, so no hit has a tof_us; set `trigger` of load_events to one that it has: %s"
	if options.Trigger != "" {
		return nil, fmt.Errorf(lacks, Triggers[chosen], cmp.Or(strings.Join(others, ", "), "none"))
	} else if len(others) > 0 {
		options.Warnf(lacks, Triggers[chosen], strings.Join(others, ", "))
	}
	return &Reader{src, x}, nil
}

// Contents describes the hits. A hit's tof_us counts from the latest trigger at or before it, and is NaN before the first.
func (r *Reader) Contents() event.Contents {
	c := event.NewContents("tpx3", r.starts[len(r.segments)])
	c.Time = "time_s"
	c.Add("chip", dtype.Uint8, "")
	c.Add("col", dtype.Uint8, "")
	c.Add("row", dtype.Uint8, "")
	c.Add("tot", dtype.Uint16, "25 ns")
	c.Add("time_s", dtype.Float64, "s")
	c.Add("tof_us", dtype.Float64, "us")
	return c
}

type hit struct {
	packet
	steps int64
	chip  uint8
}

// Read implements event.Reader.
func (r *Reader) Read(columns []int, first int64, n int, dst [][]byte) error {
	var hits []hit
	for span := range event.Split(r.starts, first, n) {
		var err error
		if hits, err = r.decode(span.Segment, hits[:0]); err != nil {
			return err
		}
		for i, column := range columns {
			r.fill(span.Of(dst[i], len(dst[i])/n), column, hits[span.Skip:][:span.Count])
		}
	}
	return nil
}

func (r *Reader) decode(segment int, hits []hit) ([]hit, error) {
	s, expected := r.segments[segment], int(r.starts[segment+1]-r.starts[segment])
	hits = slices.Grow(hits, expected)
	_, err := readSegment(r.Source, s.offset, func(chip uint8, packets []packet) {
		for _, p := range packets {
			if p.isHit() {
				hits = append(hits, hit{p, s.clock.hit(p), chip})
			} else {
				s.clock.other(p)
			}
		}
	})
	if err == nil && len(hits) != expected {
		err = raster.Damaged(s.offset, "it changed while being read")
	}
	return hits, err
}

func (r *Reader) fill(dst []byte, column int, hits []hit) {
	switch column {
	case chipColumn:
		each(dst, hits, func(h *hit) uint8 { return h.chip })
	case colColumn:
		each(dst, hits, func(h *hit) uint8 { return uint8(h.col()) })
	case rowColumn:
		each(dst, hits, func(h *hit) uint8 { return uint8(h.row()) })
	case totColumn:
		each(dst, hits, func(h *hit) uint16 { return uint16(h.tot()) })
	case timeColumn:
		each(dst, hits, func(h *hit) float64 { return float64(h.steps) / (1e6 * stepsPerMicrosecond) })
	case flightColumn:
		r.fillFlightTimes(dtype.View[float64](dst), hits)
	}
}

func each[T dtype.Number](dst []byte, hits []hit, value func(*hit) T) {
	values := dtype.View[T](dst)
	for i := range hits {
		values[i] = value(&hits[i])
	}
}

func (r *Reader) fillFlightTimes(dst []float64, hits []hit) {
	next := 0 // the first trigger after the hit; usually that of the hit before
	for i, h := range hits {
		if next > 0 && r.triggers[next-1] > h.steps || next < len(r.triggers) && r.triggers[next] <= h.steps {
			next, _ = slices.BinarySearch(r.triggers, h.steps+1)
		}
		if dst[i] = math.NaN(); next > 0 {
			dst[i] = float64(h.steps-r.triggers[next-1]) / stepsPerMicrosecond
		}
	}
}
