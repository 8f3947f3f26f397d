package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"jobrunner/internal/record"
	"jobrunner/pipeline"
)

func TestSummaryOfManyJobsIsShortAndPutsFailuresFirst(t *testing.T) {
	result := &pipeline.Result{Run: record.Run{Counts: map[pipeline.Status]int{pipeline.Done: 9998, pipeline.Failed: 2}}}
	for i := range 10000 {
		result.Jobs = append(result.Jobs, pipeline.Job{Name: fmt.Sprint("scan", i), Status: pipeline.Done})
	}
	result.Jobs[500].Account = record.Account{Expected: 5, Used: 4, Rejected: 1, Reasons: record.Tallies{{Name: "no beam", Count: 1}}}
	for _, i := range []int{7000, 9999} {
		result.Jobs[i].Status, result.Jobs[i].Reason = pipeline.Failed, "a damaged chunk"
	}
	for terminal, length := range map[bool]int{true: 16, false: 7} {
		p := (&console{terminal: terminal}).page()
		p.summary(result)
		lines := strings.Split(strings.TrimSpace(p.text.String()), "\n")
		for i, want := range []string{"STATUS JOB USED REASON", "failed scan7000 0/0 a damaged chunk", "failed scan9999 0/0 a damaged chunk", "done scan500 4/5 rejected 1: no beam"} {
			if got := strings.Join(strings.Fields(lines[i]), " "); got != want {
				t.Errorf("line %d is %q, want %q", i, got, want)
			}
		}
		if len(lines) != length || !strings.Contains(p.text.String(), "10,000 jobs: 2 failed, 9,998 done") {
			t.Errorf("the summary is\n%s", &p.text)
		}
	}
}

func TestProgressGivesRateAndTimeLeft(t *testing.T) {
	var bar progressBar
	start := time.Now()
	at := func(seconds int, records int64, width int) string {
		bar.report(pipeline.Progress{Jobs: 4, Ended: 1, Records: records, Expected: 24500, Unit: "frames"})
		return bar.line(start.Add(time.Duration(seconds)*time.Second), width)
	}
	at(0, 0, 80)
	at(7, 0, 80) // set-up does not count
	if got, want := at(13, 6000, 80), "[=======                       ]  24%  1/4 jobs  1,000 frames/s  19s left"; got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	for width := 1; width < 90; width++ {
		if line := at(14, 7000, width); len(line) >= width {
			t.Errorf("%q wraps at %d", line, width)
		}
	}
}

func TestNamesCannotSteerTheTerminal(t *testing.T) {
	const name = "a\x1b[2J\r\n\u009b\u202e\x7fé"
	var text strings.Builder
	screen := &console{file: &text}
	p := screen.page()
	p.line("%s", name)
	p.table([]row{cells(name, name)})
	if err := p.print(); err != nil {
		t.Fatal(err)
	}
	newLogger(screen, machine{}).Warn(name, zap.String("job", name))
	if strings.ContainsAny(text.String(), "\x1b\r\u009b\u202e\x7f") || strings.Count(text.String(), "\n") != 3 || strings.Count(text.String(), "é") != 5 {
		t.Errorf("the screen got %q", text.String())
	}
	var back string
	if err := p.json(name); err != nil || strings.Contains(p.text.String(), "\u009b") || json.Unmarshal(p.text.Bytes(), &back) != nil || back != name {
		t.Errorf("%q as JSON is %q (%v)", name, &p.text, err)
	}
}

func TestLogKeepsAboveTheProgressBarAndStopsRepeating(t *testing.T) {
	var text strings.Builder
	screen := &console{file: &text, terminal: true}
	screen.show("50%")
	log := newLogger(screen, machine{logLevel: zap.WarnLevel})
	for range 1000 {
		log.Error("job failed")
	}
	if got := strings.Count(text.String(), "job failed\n50%"); got != repeatsLogged {
		t.Errorf("%d lines in %q", got, text.String())
	}
}
