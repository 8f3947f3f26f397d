package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"jobrunner/cmd/jobrunner/internal/bench"
)

func (p *page) benchmarks(r *bench.Report) {
	p.styled(bold, "%s: %s (%s), %s", r.Device.Name, r.Device.Model, r.Device.Driver, count(r.Threads, "threads"))
	if r.WhyCPU != "" {
		p.line("No GPU was used. %s", r.WhyCPU)
	}
	p.line("Times are in ms, after warm-up. RANGE spans the medians of %s; WALL includes clearing and copying back results.",
		english.Plural(r.Processes, "process", ""))
	for _, b := range r.Benchmarks {
		rows := []row{cells("", "SIZE", "RATE", "GB/s", "MIN", "MEDIAN", "MEAN", "RANGE", "WALL", "SAMPLES")}
		for _, v := range b.Results {
			amount, pace := prefixed(float64(v.Items), v.Unit), prefixed(v.Rate, v.Unit+"/s")
			switch v.Unit {
			case "bytes":
				amount, pace = size(v.Bytes), ""
			case "frames":
				amount, pace = count(v.Items, v.Unit), rate(v.Rate, v.Unit)
			}
			rows = append(rows, cells(v.Variant, amount, pace, digits(float64(v.Bytes)/v.Median/1e9),
				digits(1e3*v.Min), digits(1e3*v.Median), digits(1e3*v.Mean), digits(1e3*v.Range[0])+"-"+digits(1e3*v.Range[1]),
				digits(1e3*v.Wall), strconv.Itoa(len(v.Samples))))
		}
		p.gap()
		p.styled(bold, "%s: %s", b.Name, b.Data)
		p.table(rows, 1, 2, 3, 4, 5, 6, 7, 8, 9)
	}
	if p.gap(); r.Limit != "" {
		p.line("%s", r.Limit)
	} else {
		p.line("To learn what limits a run here, measure read, bus and integrate together.")
	}
}

func prefixed(value float64, unit string) string {
	value, prefix := humanize.ComputeSI(value)
	return strings.TrimSpace(digits(value)+" "+prefix) + " " + unit
}

// digits gives three of them, or more before the point.
func digits(value float64) string {
	if value >= 99.95 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%#.3g", value)
}
