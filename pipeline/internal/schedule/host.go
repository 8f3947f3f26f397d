package schedule

import (
	"fmt"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/fault"
	"jobrunner/internal/flow"
	"jobrunner/pipeline/internal/plan"
)

// host is an open sink, with those that it feeds.
type host struct {
	id       string
	consumer flow.Consumer
	next     []*host
}

// openHosts is left to the first tile that has results, so that a job that waits for a slot holds no file open.
func (sw *sweep) openHosts() error {
	for _, sink := range sw.Sinks[len(sw.hosts):] {
		h := &host{}
		sw.hosts = append(sw.hosts, h)
		if err := h.open(sink); err != nil {
			return err
		}
	}
	return nil
}

func (h *host) open(sink *plan.Sink) error {
	h.id = sink.ID
	for _, next := range sink.Next {
		h.next = append(h.next, &host{})
		if err := h.next[len(h.next)-1].open(next); err != nil {
			return err
		}
	}
	consumer, err := sink.Step.Host(sink.Schema, h.emit)
	if err != nil {
		return h.named(err)
	}
	h.consumer = consumer
	return nil
}

func (h *host) emit(record arrow.Record) error {
	for _, next := range h.next {
		if err := next.write(record); err != nil {
			return err
		}
	}
	return nil
}

func (h *host) write(record arrow.Record) error { return h.named(h.consumer.Write(record)) }

func (h *host) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", h.id, err)
}

// end closes the consumers or, after a failure, aborts them. It returns the first failure.
func (h *host) end(failure error) error {
	switch {
	case h.consumer == nil:
	case failure == nil:
		failure = h.named(fault.Guard(h.consumer.Close))
	default:
		h.consumer.Abort()
	}
	for _, next := range h.next {
		failure = next.end(failure)
	}
	return failure
}

func (sw *sweep) closeHosts(failure error) error {
	for _, h := range sw.hosts {
		start := time.Now()
		failure = h.end(failure)
		sw.report(Timing{Tile: -1, Stage: h.id, Phase: Write, Start: start, Duration: time.Since(start)})
	}
	return failure
}
