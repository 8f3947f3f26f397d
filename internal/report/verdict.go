package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"jobrunner/internal/record"
)

// verdict is what the reader sees first.
type verdict struct {
	Tone     string // good, mixed or bad
	Headline string
	Notes    []string
	Counts   []statusCount
	Figures  []entry
}

type statusCount struct {
	Status record.Status
	Jobs   int
}

// entry is a named value.
type entry struct{ Name, Value string }

func (p *Page) verdict() (v verdict) {
	counts, rejecting, empty := map[record.Status]int{record.Done: p.unlisted}, 0, 0
	for _, job := range p.Jobs {
		if counts[job.Status]++; job.UsedNothing() {
			empty++
		} else if job.Status == record.Done && job.Rejected > 0 {
			rejecting++
		}
	}
	for _, status := range record.StatusOrder {
		if counts[status] > 0 {
			v.Counts = append(v.Counts, statusCount{status, counts[status]})
		}
	}
	v.Notes, v.Figures = p.mishaps(), p.figures()
	total, finished := len(p.Jobs)+p.unlisted, counts[record.Done]+counts[record.UpToDate]
	switch {
	case p.Stall != "":
		v.Tone, v.Headline, v.Notes = "bad", "Nothing runs until this is put right", slices.Insert(v.Notes, 0, p.Stall)
	case slices.ContainsFunc(p.parts, func(run part) bool { return run.ExitStatus == nil }):
		v.Tone, v.Headline = "bad", "The run was killed, or is still going"
	case finished < total:
		v.Tone, v.Headline = "bad", fmt.Sprintf("%s of %s did not finish", comma(total-finished), count(total, "job"))
	case len(v.Notes) > 0:
		v.Tone, v.Headline = "bad", "The run did not end well"
	case total == 0:
		v.Tone, v.Headline = "mixed", "There were no jobs"
	case empty > 0:
		v.Tone, v.Headline = "mixed", fmt.Sprintf("%s finished, but %s rejected all %s", count(total, "job"), comma(empty), p.unit())
	case counts[record.Done] == 0:
		v.Tone, v.Headline = "good", "Nothing new: "+count(total, "job")+" up to date"
	default:
		v.Tone, v.Headline = "good", count(total, "job")+" finished, and none failed"
	}
	if rejecting > 0 {
		v.Notes = append(v.Notes, fmt.Sprintf("%s rejected some %s; the list has the reasons.", count(rejecting, "finished job"), p.unit()))
	}
	if p.unlisted > 0 {
		v.Notes = append(v.Notes, "The list leaves out "+count(p.unlisted, "earlier finished job")+". The command jobrunner report writes a page with them all.")
	}
	return v
}

// mishaps are what went wrong with the runs themselves.
func (p *Page) mishaps() (notes []string) {
	var shards []string
	for _, run := range p.parts {
		who := "The run"
		if run.Shard != "" {
			who, shards = "Shard "+run.Shard, append(shards, run.Shard)
		}
		switch {
		case run.ExitStatus == nil:
			notes = append(notes, fmt.Sprintf("%s has no end on record (process %d on %s), so only the jobs that it has ended are listed. "+
				"If it is gone, the same command resumes it.", who, run.PID, run.Host))
		case run.Error != "":
			notes = append(notes, who+" failed: "+run.Error)
		}
	}
	if len(shards) > 1 && shardCount(shards[0]) != fmt.Sprint(len(slices.Compact(slices.Sorted(slices.Values(shards))))) {
		notes = append(notes, "Only the shards "+strings.Join(shards, ", ")+" are on record.")
	}
	return notes
}

func (p *Page) figures() (figures []entry) {
	var records int64
	var devices []string
	for _, run := range p.parts {
		records += run.Records
		for _, d := range run.Devices {
			if !slices.Contains(devices, d.Name) {
				devices = append(devices, d.Name)
			}
		}
	}
	start, end := p.span()
	figures = []entry{{"Started", start.Format("2006-01-02 15:04 -07:00")}}
	if !end.IsZero() {
		figures = append(figures, entry{"Took", duration(end.Sub(start).Seconds())})
	}
	if records > 0 {
		figures = append(figures, entry{"Read", comma(records) + " " + p.unit()})
	}
	if run := p.parts[0]; len(p.parts) == 1 && run.Rate() > 0 {
		figures = append(figures, entry{"Steady rate", humanize.CommafWithDigits(run.Rate(), max(0, 3-len(comma(int64(run.Rate()))))) + " " + run.Unit + "/s"})
	}
	if run := p.parts[0]; len(p.parts) == 1 && run.Shard != "" {
		figures = append(figures, entry{"Shard", run.Shard})
	}
	return append(figures, entry{"Device", cmp.Or(strings.Join(devices, ", "), "none needed")})
}

func comma[N int | int64](n N) string { return humanize.Comma(int64(n)) }

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return comma(n) + " " + noun
}

func duration(seconds float64) string {
	if seconds < 60 {
		return humanize.SIWithDigits(seconds, 1, "s")
	}
	return (time.Duration(seconds) * time.Second).String()
}
