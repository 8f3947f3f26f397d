package scan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"jobrunner/internal/nexus"
)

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
	tick, err := nexus.Tick(n.object)
	if err != nil {
		return nil, err
	}
	times, err := n.dataset().Float64s()
	for i := range times {
		if times[i] *= tick; scale < 1 { // dividing is exact where the time is a whole number of seconds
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
	framesStart, framesDated := s.startOf(n)
	if n.path == "" {
		framesStart, framesDated = s.began()
	}
	if logStart, logDated := s.startOf(clock); logDated && framesDated {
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
	period := constant(s.detector.at("frame_time"), seconds, "s")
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

// began is the entry's start_time.
func (s *nexusScan) began() (time.Time, bool) {
	return nexus.ParseDate(s.entry.at("start_time").text(), time.UTC)
}

// startOf is the date from which a dataset counts time, if it says. One without a zone is in that of the entry.
func (s *nexusScan) startOf(n node) (time.Time, bool) {
	began, _ := s.began()
	return nexus.ParseDate(cmp.Or(n.attribute("start"), n.attribute("offset")), began.Location())
}
