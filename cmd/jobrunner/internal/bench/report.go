package bench

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"

	"jobrunner/internal/device"
)

// Report is what was measured on one device.
type Report struct {
	Device     device.Info `json:"device"`
	WhyCPU     string      `json:"why_cpu,omitempty"`
	Threads    int         `json:"threads"`
	Processes  int         `json:"processes"`
	Benchmarks []Benchmark `json:"benchmarks"`
	Limit      string      `json:"limit,omitempty"` // what limits a run here, if enough was measured to tell
}

// Benchmark is the results of one benchmark's variants.
type Benchmark struct {
	Name    string    `json:"name"`
	Data    string    `json:"data"`
	Results []*Result `json:"results"`
}

// Work is what one sample gets through.
type Work struct {
	Items int64  `json:"items"`
	Unit  string `json:"unit"`  // bytes, frames, values or events
	Bytes int64  `json:"bytes"` // of input
}

// Result sums up a variant's samples. Times are in seconds.
type Result struct {
	Variant string `json:"variant"`
	Work
	Min  float64 `json:"min"`
	Mean float64 `json:"mean"`
	// Median is the median of the processes' medians, and Range is the least and the greatest of those.
	Median  float64    `json:"median"`
	Range   [2]float64 `json:"range"`
	Wall    float64    `json:"wall"` // the median with the clearing and copying back of results
	Rate    float64    `json:"rate"` // items a second, at the median
	Samples []Sample   `json:"samples"`
}

// Sample is one timed run. Its numbers count from 1.
type Sample struct {
	Process     int     `json:"process"`
	Round       int     `json:"round"`
	Position    int     `json:"position"`
	Seconds     float64 `json:"seconds"`
	WallSeconds float64 `json:"wall_seconds"`
}

// Merge sums up the samples that several processes took with the same options. It takes over the first's report.
func Merge(processes []*Report) (*Report, error) {
	merged := processes[0]
	for _, p := range processes {
		if p.Device.Name != merged.Device.Name ||
			!slices.EqualFunc(p.Benchmarks, merged.Benchmarks, func(a, b Benchmark) bool { return a.Data == b.Data }) {
			return nil, errors.New("the processes found different devices or amounts of free memory; give --device and --memory")
		}
	}
	for b, benchmark := range merged.Benchmarks {
		for v, result := range benchmark.Results {
			var samples [][]Sample
			for _, p := range processes {
				samples = append(samples, p.Benchmarks[b].Results[v].Samples)
			}
			result.sumUp(samples)
		}
	}
	merged.Processes, merged.Limit = len(processes), merged.limit()
	return merged, nil
}

func (r *Result) sumUp(processes [][]Sample) {
	var all, medians, walls []float64
	var total float64
	for process, samples := range processes {
		for i, s := range samples {
			samples[i].Process = process + 1
			all, walls, total = append(all, s.Seconds), append(walls, s.WallSeconds), total+s.Seconds
		}
		medians = append(medians, median(all[len(all)-len(samples):]))
	}
	r.Min, r.Mean, r.Median, r.Wall = slices.Min(all), total/float64(len(all)), median(medians), median(walls)
	r.Range, r.Rate = [2]float64{slices.Min(medians), slices.Max(medians)}, float64(r.Items)/r.Median
	r.Samples = slices.Concat(processes...)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// WriteSamples writes a row of CSV for every sample.
func (r *Report) WriteSamples(w io.Writer) error {
	rows := [][]string{{
		"device", "model", "driver", "threads", "benchmark", "variant", "items", "unit", "bytes", "process", "round", "position", "seconds", "wall_seconds",
	}}
	for _, b := range r.Benchmarks {
		for _, v := range b.Results {
			for _, s := range v.Samples {
				var row []string
				for _, cell := range []any{
					r.Device.Name, r.Device.Model, r.Device.Driver, r.Threads, b.Name, v.Variant, v.Items, v.Unit, v.Bytes,
					s.Process, s.Round, s.Position, s.Seconds, s.WallSeconds,
				} {
					row = append(row, fmt.Sprint(cell))
				}
				rows = append(rows, row)
			}
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
