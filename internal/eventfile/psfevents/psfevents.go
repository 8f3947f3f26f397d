// Package psfevents reads PSFEVENTS1 files: text that lists points of light to be spread over an image by a Moffat profile.
// After the word PSFEVENTS1 come width, height, count, FWHM, β and tail fraction, and then seven numbers for each event.
package psfevents

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strconv"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/imagefile/raster"
)

const (
	magic         = "PSFEVENTS1"
	segmentEvents = 4096
	maxRadius     = 1e6
)

var (
	names = [...]string{"x", "y", "red", "green", "blue", "flux", "radius"}
	units = [len(names)]string{0: "pixel", 1: "pixel", 6: "pixel"}
)

// Detect reports whether a file that starts with head is of this format.
func Detect(head []byte) bool {
	words := bytes.Fields(bytes.TrimPrefix(head, []byte("\ufeff")))
	return len(words) > 0 && string(words[0]) == magic
}

// Reader is an open file.
type Reader struct {
	*raster.Source
	psf             event.PSF
	starts, offsets []int64 // of each segment, and then of the end
}

// words reads a file word by word, and knows how far it has come.
type words struct {
	*bufio.Scanner
	offset int64
}

func (r *Reader) words(from, to int64) *words {
	w := &words{bufio.NewScanner(r.Section(from, to)), from}
	w.Buffer(make([]byte, bufio.MaxScanTokenSize), 0)
	w.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, word, err := bufio.ScanWords(data, atEOF)
		w.offset += int64(advance)
		return advance, word, err
	})
	return w
}

// number reads the next word, which must be a finite number.
func (w *words) number() (float64, bool) {
	if !w.Scan() {
		return 0, false
	}
	value, err := strconv.ParseFloat(string(w.Bytes()), 64)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

// Open checks the header and counts the events. Their numbers are checked as they are read.
func Open(src *raster.Source) (*Reader, error) {
	r := &Reader{Source: src}
	w := r.words(0, src.Size())
	declared, err := r.readHeader(w)
	if err != nil {
		return nil, err
	}
	const perEvent = int64(len(names))
	count := int64(0)
	for offset := w.offset; w.Scan(); count, offset = count+1, w.offset {
		if count%(segmentEvents*perEvent) == 0 {
			r.starts, r.offsets = append(r.starts, count/perEvent), append(r.offsets, offset)
		}
	}
	r.starts, r.offsets = append(r.starts, declared), append(r.offsets, src.Size())
	switch {
	case w.Err() != nil:
		return nil, fmt.Errorf("after byte %d: %w", w.offset, w.Err())
	case count < declared*perEvent:
		return nil, event.Incomplete("the file is cut short: it declares %d events and holds %d", declared, count/perEvent)
	case count > declared*perEvent:
		return nil, event.Damaged("it declares %d events of %d numbers each, but holds %d numbers", declared, perEvent, count)
	}
	return r, nil
}

func (r *Reader) readHeader(w *words) (events int64, err error) {
	whole := func(least, most float64) func(float64) bool {
		return func(v float64) bool { return v == math.Floor(v) && v >= least && v <= most }
	}
	fields := []struct {
		name, rule string
		holds      func(float64) bool
	}{
		{"width", "a whole number from 1 to 16777216", whole(1, raster.MaxSide)},
		{"height", "a whole number from 1 to 16777216", whole(1, raster.MaxSide)},
		{"event count", "a whole number", whole(0, 1<<53)},
		{"FWHM", "above 0", func(v float64) bool { return v > 0 }},
		{"beta", "above 1", func(v float64) bool { return v > 1 }},
		{"tail fraction", "at least 1e-8 and below 1", func(v float64) bool { return v >= 1e-8 && v < 1 }},
	}
	w.Scan() // the magic word
	var values []float64
	for _, f := range fields {
		value, ok := w.number()
		if noEvents := len(values) == len(fields)-1 && values[2] == 0; len(w.Bytes()) == 0 || w.offset == r.Size() && !noEvents {
			return 0, cmp.Or(w.Err(), event.Incomplete("the file is cut short: it ends at the %s in its header", f.name))
		}
		if !ok || !f.holds(value) {
			return 0, event.Damaged("the %s in its header is %.40q, and must be %s", f.name, w.Text(), f.rule)
		}
		values = append(values, value)
	}
	r.psf = event.PSF{Width: int(values[0]), Height: int(values[1]), FWHM: values[3], Beta: values[4], Tail: values[5]}
	return int64(values[2]), nil
}

// Contents describes the events.
func (r *Reader) Contents() event.Contents {
	c := event.NewContents("psfevents", r.starts[len(r.starts)-1])
	c.PSF = &r.psf
	for i, name := range names {
		c.Add(name, dtype.Float64, units[i])
	}
	return c
}

// Read implements event.Reader.
func (r *Reader) Read(columns []int, first int64, n int, dst [][]byte) error {
	for span := range event.Split(r.starts, first, n) {
		w := r.words(r.offsets[span.Segment], r.offsets[span.Segment+1])
		for range span.Skip * int64(len(names)) {
			w.Scan()
		}
		for at := span.At; at < span.At+span.Count; at++ {
			values, err := w.event(first + int64(at))
			if err != nil {
				return err
			}
			for i, column := range columns {
				dtype.View[float64](dst[i])[at] = values[column]
			}
		}
	}
	return nil
}

func (w *words) event(number int64) (values [len(names)]float64, err error) {
	for i, name := range names {
		var ok bool
		if values[i], ok = w.number(); !ok {
			return values, cmp.Or(w.Err(), event.Damaged("the %s of event %d is %.40q, which is not a finite number", name, number+1, w.Text()))
		}
	}
	if radius := values[len(names)-1]; radius < 0 || radius > maxRadius {
		return values, event.Damaged("the radius of event %d is %v, and must be from 0 to %v", number+1, radius, maxRadius)
	}
	return values, nil
}
