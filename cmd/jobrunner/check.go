package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"jobrunner/pipeline"
)

func (a *app) checkCommand() *cobra.Command {
	return a.pipelineCommand(a.check, &cobra.Command{
		Use:   "check PIPELINE [INPUT...]",
		Short: "Say what run would do, reading only headers",
		Long: `Check lists every job: whether and why it would run, its passes, tiles and memory, and the size of its tables.
It finds missing files and wrong shapes, writes nothing, and exits with the status that run would give for them.`,
		Example: "  jobrunner check night.yaml\n  jobrunner check night.yaml --memory 256MiB --json",
	})
}

func (a *app) check(ctx context.Context, runner *pipeline.Runner, p *pipeline.Pipeline, r *request) error {
	forecast, err := runner.Check(ctx, p, r.options)
	if err != nil {
		return err
	}
	return a.answer(forecast, exitStatus(forecast.ExitStatus), func(p *page) {
		if forecast.ExitStatus != 0 || !r.quiet {
			p.forecast(forecast, r.quiet)
		}
	})
}

func forecastWords(status pipeline.Status) string {
	switch status {
	case pipeline.Done:
		return "would run"
	case pipeline.Failed:
		return "would fail"
	default:
		return statusWords(status)
	}
}

// forecast lists the jobs with the failures last, where a long list leaves them on the screen.
func (p *page) forecast(f *pipeline.Forecast, onlyFailures bool) {
	counts := map[pipeline.Status]int{}
	var fine, failing []row
	unit := "records" // only a job that was planned knows better
	for _, job := range f.Jobs {
		counts[job.Status]++
		unit = cmp.Or(job.Unit, unit)
		r := row{statusStyles[job.Status], []string{forecastWords(job.Status), job.Name, job.Source, humanize.Comma(job.Expected), reason(job.Job)}}
		if !job.Status.Finished() {
			failing = append(failing, r)
		} else if !onlyFailures {
			fine = append(fine, r)
		}
	}
	if len(f.Jobs) > 0 {
		p.table(slices.Concat([]row{cells("STATUS", "JOB", "SOURCE", strings.ToUpper(unit), "REASON")}, fine, failing), 3)
	}
	if counts[pipeline.Done] > 0 && !onlyFailures {
		p.passes(f)
		p.tableSizes(f)
	}
	p.gap()
	for _, table := range f.Replaces {
		p.styled(yellow, "the table %s has another recipe, and would move to _old", table)
	}
	p.styled(bold, "%s", tally(counts, forecastWords))
	if f.Device != nil {
		p.devices(f.WhyCPU, *f.Device)
	}
	p.line("output: %s", nearby(f.Output))
}

// passes has one row for all the jobs whose pass is cut up alike.
func (p *page) passes(f *pipeline.Forecast) {
	var shapes [][6]string
	jobs, tiles := map[[6]string]int64{}, map[[6]string]int64{}
	for _, job := range f.Jobs {
		for i, pass := range job.Passes {
			tile := count(pass.TileRecords, job.Unit)
			if pass.BandRows > 0 {
				tile = count(pass.BandRows, "rows")
			}
			shape := [6]string{fmt.Sprint(i + 1), tile, fmt.Sprint(pass.Slots), size(pass.HostBytes), size(pass.DeviceBytes), strings.Join(pass.Stages, ", ")}
			if jobs[shape]++; jobs[shape] == 1 {
				shapes = append(shapes, shape)
			}
			tiles[shape] += pass.Tiles
		}
	}
	rows := []row{cells("JOBS", "TILES", "PASS", "TILE", "SLOTS", "HOST", "DEVICE", "STAGES")}
	for _, shape := range shapes {
		rows = append(rows, cells(append([]string{humanize.Comma(jobs[shape]), humanize.Comma(tiles[shape])}, shape[:]...)...))
	}
	p.gap()
	p.table(rows, 0, 1, 2, 4, 5, 6)
}

func (p *page) tableSizes(f *pipeline.Forecast) {
	type total struct {
		format      string
		rows, bytes int64
		unknown     bool
	}
	totals := map[string]total{}
	for _, job := range f.Jobs {
		for _, t := range job.Tables {
			totals[t.Name] = total{t.Format, totals[t.Name].rows + t.Rows, totals[t.Name].bytes + t.Bytes, t.Unknown}
		}
	}
	rows := []row{cells("TABLE", "FORMAT", "ROWS", "SIZE")}
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		if t := totals[name]; t.unknown {
			rows = append(rows, cells(name, t.format, "unknown", "unknown"))
		} else {
			rows = append(rows, cells(name, t.format, humanize.Comma(t.rows), size(t.bytes)))
		}
	}
	p.gap()
	p.table(rows, 2, 3)
}
