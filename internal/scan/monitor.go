package scan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"
)

// Reductions are the ways to make one value of a frame's samples.
var Reductions = []string{"mean", "sum", "min", "max"}

var reducers = map[string]func([]float64) float64{"mean": mean, "sum": sum, "min": slices.Min[[]float64], "max": slices.Max[[]float64]}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

func mean(values []float64) float64 { return sum(values) / float64(len(values)) }

func (s *nexusScan) resolve(path string) node { return resolve(s.root, s.input.Entry, path) }

func (s *nexusScan) values(c Carry) (column, error) {
	n, clock := s.resolve(c.Path), node{}
	if c.Time != "" {
		clock = s.resolve(c.Time)
	}
	if n.group() != nil && n.at("value").object != nil { // an NXlog or NXpositioner
		if c.Time == "" && n.at("time").object != nil {
			clock = n.at("time")
		}
		n = n.at("value")
	}
	if err := n.requireDataset(s.root); err != nil {
		return column{}, err
	}
	if !n.numeric() {
		return s.textValues(c, n)
	}
	numbers, shape, err := pick(n, c.Index)
	if err != nil {
		return column{}, err
	}
	if clock.path != "" {
		numbers, err = s.atFrameTimes(c, n, clock, numbers, shape)
	} else {
		numbers, err = s.perFrame(c, n, numbers, shape)
	}
	return column{unit: n.unit(), numbers: numbers}, err
}

func (s *nexusScan) textValues(c Carry, n node) (column, error) {
	texts, err := n.dataset().Strings()
	switch {
	case err != nil:
	case c.Index != nil || c.Reduce != "" || c.Time != "":
		err = fmt.Errorf("index, reduce and time need numbers, and %s holds text", n)
	case len(texts) != 1:
		err = s.checkCount(n.dataset().String(), len(texts))
	}
	return column{texts: texts}, err
}

// pick reads a dataset at the given places on its last axes, and gives the shape that remains.
func pick(n node, index []int) ([]float64, []int, error) {
	shape := n.dataset().Shape()
	kept, offset := len(shape)-len(index), 0
	for i, at := range index {
		if kept < 0 || at >= shape[kept+i] {
			return nil, nil, fmt.Errorf("index %v, counted from 0 on the last axes, is outside %s, which has shape %v", index, n.dataset(), shape)
		}
		offset = offset*shape[kept+i] + at
	}
	all, err := n.dataset().Float64s()
	if err != nil {
		return nil, nil, err
	}
	picked, stride := make([]float64, product(shape[:kept])), product(shape[kept:])
	for i := range picked {
		picked[i] = all[i*stride+offset]
	}
	return picked, shape[:kept], nil
}

// perFrame takes the first axes to count frames, and reduces the others.
func (s *nexusScan) perFrame(c Carry, n node, numbers []float64, shape []int) ([]float64, error) {
	if len(numbers) == 1 {
		return numbers, nil
	}
	axes := 0
	for axes <= len(shape) && int64(product(shape[:axes])) != s.census.expected {
		axes++
	}
	if axes > len(shape) {
		axes = min(max(len(s.axes), 1), len(shape))
		if err := s.checkCount(fmt.Sprintf("%s, of shape %v,", n.dataset(), n.dataset().Shape()), product(shape[:axes])); err != nil {
			return nil, err
		}
	}
	if own, frames := longAxes(shape[:axes]), longAxes(s.axes); len(own) > 1 && len(frames) > 1 && !slices.Equal(own[1:], frames[1:]) {
		return nil, fmt.Errorf("%s has shape %v, and the map has %v", n.dataset(), n.dataset().Shape(), s.axes)
	}
	return reduce(c, n, numbers, product(shape[axes:]), "frame")
}

func longAxes(shape []int) []int {
	return slices.DeleteFunc(slices.Clone(shape), func(length int) bool { return length == 1 })
}

func reduce(c Carry, n node, numbers []float64, samples int, each string) ([]float64, error) {
	if samples == 1 {
		return numbers, nil
	}
	if c.Reduce == "" || samples == 0 {
		return nil, fmt.Errorf("%s, of shape %v, has %d values for each %s; pick one with index, or combine them with reduce",
			n.dataset(), n.dataset().Shape(), samples, each)
	}
	var reduced []float64
	for group := range slices.Chunk(numbers, samples) {
		reduced = append(reduced, reducers[c.Reduce](group))
	}
	return reduced, nil
}

// atFrameTimes interpolates a log. A frame before its first value or after its last gets NaN.
func (s *nexusScan) atFrameTimes(c Carry, n, clock node, numbers []float64, shape []int) ([]float64, error) {
	times, err := s.readTimes(clock)
	if err != nil {
		return nil, err
	}
	if len(shape) == 0 || shape[0] != len(times) || len(times) == 0 {
		return nil, fmt.Errorf("%s has shape %v, and %s has %d times", n.dataset(), n.dataset().Shape(), clock, len(times))
	}
	if !slices.IsSorted(times) || math.IsNaN(times[0]) {
		return nil, fmt.Errorf("the times in %s do not rise", clock.dataset())
	}
	if numbers, err = reduce(c, n, numbers, product(shape[1:]), "time"); err != nil {
		return nil, err
	}
	frames, err := s.frameTimes(c, clock)
	if err != nil {
		return nil, err
	}
	first, last := times[0], times[len(times)-1]
	if !slices.ContainsFunc(frames, func(t float64) bool { return t >= first && t <= last }) {
		return nil, fmt.Errorf("%s runs from %s to %s s, and the frames from %s to %s s; set frame_times to their times on the same clock",
			clock.dataset(), number(first), number(last), number(frames[0]), number(frames[len(frames)-1]))
	}
	for i, t := range frames {
		frames[i] = interpolate(times, numbers, t)
	}
	return frames, nil
}

func interpolate(times, values []float64, t float64) float64 {
	i := sort.Search(len(times), func(i int) bool { return times[i] > t }) - 1
	switch {
	case i >= 0 && times[i] == t:
		return values[i]
	case i < 0 || i == len(times)-1:
		return math.NaN()
	}
	return values[i] + float64((values[i+1]-values[i])*((t-times[i])/(times[i+1]-times[i])))
}

// readTimes gives seconds, which is also what a dataset without units is taken to hold.
func (s *nexusScan) readTimes(n node) ([]float64, error) {
	if err := n.requireDataset(s.root); err != nil {
		return nil, err
	}
	scale, ok := seconds.scale(cmp.Or(n.unit(), "s"))
	if !ok {
		return nil, fmt.Errorf("%s is in %q, which is not a unit of time", n.dataset(), n.unit())
	}
	times, err := n.dataset().Float64s()
	for i := range times {
		if scale < 1 { // dividing is exact where the time is a whole number of seconds
			times[i] /= math.Round(1 / scale)
		} else {
			times[i] *= scale
		}
	}
	return times, err
}

// frameTimes gives the time of each frame on a log's clock.
func (s *nexusScan) frameTimes(c Carry, clock node) ([]float64, error) {
	n := s.findFrameTimes(clock)
	if c.FrameTimes != "" {
		n = s.resolve(c.FrameTimes)
	}
	var times []float64
	var err error
	if n.path == "" {
		times, err = s.evenFrameTimes()
	} else if times, err = s.readTimes(n); err == nil {
		err = s.checkCount(n.dataset().String(), len(times))
	}
	framesStart, framesDated := startOf(n)
	if n.path == "" {
		framesStart, framesDated = parseDate(s.entry.at("start_time").text())
	}
	if logStart, logDated := startOf(clock); logDated && framesDated {
		for i := range times {
			times[i] += framesStart.Sub(logStart).Seconds()
		}
	}
	return times, err
}

func (s *nexusScan) findFrameTimes(clock node) node {
	for _, group := range []node{s.group, s.detector} {
		for _, name := range []string{"start_time", "timestamp", "timestamps", "frame_times", "frame_time", "time", "elapsed_time"} {
			n := group.at(name)
			if n.numeric() && int64(n.dataset().Len()) == s.census.expected && n.object.ID() != clock.object.ID() {
				if _, constant, _ := n.number(); !constant || name != "frame_time" { // in NeXus, frame_time is the period
					return n
				}
			}
		}
	}
	return node{}
}

func (s *nexusScan) evenFrameTimes() ([]float64, error) {
	period := measure(s.detector.at("frame_time"), seconds, "s")
	if period <= 0 {
		return nil, fmt.Errorf("%s does not say when its frames were taken; set frame_times to the dataset of their times", fileOf(s.root))
	}
	frames := s.census.frame(s.census.present-1) + 1
	if frames > maxFrames {
		return nil, fmt.Errorf("a log can be interpolated to at most %d frames", maxFrames)
	}
	times := make([]float64, frames)
	for i := range times {
		times[i] = float64(i) * period
	}
	return times, nil
}

// startOf is the date from which a dataset counts time, if it says.
func startOf(n node) (time.Time, bool) {
	return parseDate(cmp.Or(n.attribute("start"), n.attribute("offset")))
}

func parseDate(text string) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime} {
		if date, err := time.Parse(layout, text); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
}
