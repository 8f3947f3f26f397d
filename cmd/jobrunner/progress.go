package main

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"jobrunner/pipeline"
)

const (
	redrawEvery = 100 * time.Millisecond
	rateWindow  = 10 * time.Second
	barWidth    = 30
)

// progressBar draws by the clock, so that a report costs the run no more than a copy.
type progressBar struct {
	mu      sync.Mutex
	latest  pipeline.Progress
	history []mark // of the last rateWindow
}

type mark struct {
	time    time.Time
	records int64
}

// showProgress draws a bar on a terminal until stop is called. Elsewhere report is nil.
func showProgress(screen *console) (report func(pipeline.Progress), stop func()) {
	if !screen.terminal {
		return nil, func() {}
	}
	bar, stopped := &progressBar{}, make(chan struct{})
	go func() {
		for ticks := time.Tick(redrawEvery); ; {
			select {
			case now := <-ticks:
				screen.show(bar.line(now, screen.width()))
			case stopped <- struct{}{}:
				return
			}
		}
	}()
	return bar.report, func() {
		<-stopped
		screen.show("")
	}
}

func (b *progressBar) report(p pipeline.Progress) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.latest = p
}

// line is shorter than width, since a line that wraps cannot be erased.
func (b *progressBar) line(now time.Time, width int) string {
	b.mu.Lock()
	p := b.latest
	b.mu.Unlock()
	if p.Jobs == 0 {
		return ""
	}
	part := min(1, float64(p.Records)/float64(max(1, p.Expected)))
	text := fmt.Sprintf("%3d%%  %d/%d jobs", int(100*part), p.Ended, p.Jobs)
	if perSecond := b.rate(mark{now, p.Records}); perSecond > 0 {
		left := float64(max(0, p.Expected-p.Records)) / perSecond
		text += fmt.Sprintf("  %s  %v left", rate(perSecond, p.Unit), time.Duration(left+1)*time.Second)
	}
	if room := min(barWidth, width-len(text)-4); room >= barWidth/3 {
		full := int(part * float64(room))
		text = "[" + strings.Repeat("=", full) + strings.Repeat(" ", room-full) + "] " + text
	}
	return text[:min(len(text), width-1)]
}

// rate is that of the last few seconds, less the set-up before the first record.
func (b *progressBar) rate(now mark) float64 {
	if now.records == 0 {
		b.history = b.history[:0]
	}
	b.history = append(b.history, now)
	for now.time.Sub(b.history[0].time) > rateWindow && b.history[1].records < now.records {
		b.history = b.history[1:]
	}
	if len(b.history) == 1 {
		return 0
	}
	return float64(now.records-b.history[0].records) / now.time.Sub(b.history[0].time).Seconds()
}
