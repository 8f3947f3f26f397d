package scan

import (
	"fmt"
	"slices"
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
