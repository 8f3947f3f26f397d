package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"jobrunner/internal/device"
	"jobrunner/internal/record"
	"jobrunner/pipeline"
)

// A summary fits a screen, however many jobs there are.
const (
	maxTroubleRows = 20
	maxJobRows     = 10
	maxPhaseRows   = 8
)

var statusStyles = map[pipeline.Status]style{pipeline.Failed: red, pipeline.Incomplete: red, pipeline.Cancelled: yellow, pipeline.Done: green}

func statusWords(status pipeline.Status) string { return strings.ReplaceAll(string(status), "_", " ") }

// summary tells how a run ended. Away from a terminal it lists only the jobs that need attention.
func (p *page) summary(result *pipeline.Result) {
	p.jobs(result)
	if p.console.terminal {
		p.phases(result.Phases)
		p.gap()
	}
	if result.Error != "" {
		p.styled(red, "%s", result.Error)
	}
	total := tally(result.Counts, statusWords) + " in " + span(result.End.Sub(result.Start).Seconds())
	if result.Records > 0 {
		total += fmt.Sprintf("; %s at %s", count(result.Records, result.Unit), rate(result.Rate(), result.Unit))
	}
	p.styled(bold, "%s", total)
	p.devices(result.WhyCPU, result.Devices...)
	p.line("output: %s", nearby(result.Output))
	p.line("record: %s", nearby(result.Dir))
	if result.Report != "" {
		p.line("report: %s", nearby(result.Report))
	}
}

// tally spells counts as "3 jobs: 1 failed, 2 done".
func tally(counts map[pipeline.Status]int, words func(pipeline.Status) string) string {
	var parts []string
	var total int
	for _, status := range record.StatusOrder {
		if n := counts[status]; n > 0 {
			parts, total = append(parts, humanize.Comma(int64(n))+" "+words(status)), total+n
		}
	}
	if total == 0 {
		return "no jobs"
	}
	return count(total, "jobs") + ": " + strings.Join(parts, ", ")
}

func (p *page) devices(whyCPU string, devices ...device.Info) {
	for _, d := range devices {
		p.line("device: %s (%s)", d.Name, d.Model)
	}
	if whyCPU != "" {
		p.line("no GPU: %s", driverAdvice.ReplaceAllString(whyCPU, "$1"))
	}
}

// driverAdvice would follow every run on a machine that has no card. The record and the command devices keep it.
var driverAdvice = regexp.MustCompile(`(is not installed) \(.*?LD_LIBRARY_PATH`)

func (p *page) jobs(result *pipeline.Result) {
	leastUrgent := 1
	if p.console.terminal {
		leastUrgent = 2
	}
	jobs := slices.DeleteFunc(slices.Clone(result.Jobs), func(job pipeline.Job) bool { return job.Urgency() > leastUrgent })
	slices.SortStableFunc(jobs, func(a, b pipeline.Job) int { return a.Urgency() - b.Urgency() })
	rows := []row{cells("STATUS", "JOB", "USED", "REASON")}
	for i, job := range jobs {
		if i == maxTroubleRows || i >= maxJobRows && job.Urgency() > 0 {
			break
		}
		used := humanize.Comma(job.Used) + "/" + humanize.Comma(job.Expected)
		rows = append(rows, row{statusStyles[job.Status], []string{statusWords(job.Status), job.Name, used, reason(job)}})
	}
	if len(jobs) > 0 {
		p.table(rows, 2)
	}
	if rest := len(jobs) - (len(rows) - 1); rest > 0 {
		p.line("and %s more, in %s", humanize.Comma(int64(rest)), nearby(filepath.Join(result.Dir, record.JobsFile)))
	}
}

// reason adds what a finished job has rejected.
func reason(job pipeline.Job) string {
	text := job.Reason
	if job.Status.Finished() {
		for _, rejected := range job.Reasons {
			text += fmt.Sprintf("; rejected %s: %s", humanize.Comma(rejected.Count), rejected.Name)
		}
	}
	return strings.TrimPrefix(text, "; ")
}

// phases shows where the time went. Tiles overlap, so shares are of the sum and not of the run's length.
func (p *page) phases(phases []record.PhaseTime) {
	var total float64
	for _, phase := range phases {
		total += phase.Seconds
	}
	if total == 0 {
		return
	}
	phases = slices.SortedStableFunc(slices.Values(phases), func(a, b record.PhaseTime) int { return cmp.Compare(b.Seconds, a.Seconds) })
	rows := []row{cells("STAGE", "PHASE", "TIME", "SHARE", "RATE")}
	for _, phase := range phases[:min(len(phases), maxPhaseRows)] {
		r := cells(phase.Stage, phase.Phase, span(phase.Seconds), fmt.Sprintf("%.0f%%", 100*phase.Seconds/total), "")
		if phase.Bytes > 0 && phase.Seconds > 0 {
			r.cells[4] = size(int64(float64(phase.Bytes)/phase.Seconds)) + "/s"
		}
		rows = append(rows, r)
	}
	p.gap()
	p.table(rows, 2, 3, 4)
}
