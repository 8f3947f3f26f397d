package scan

import (
	"errors"
	"fmt"
	"sort"
	"strings"

	"jobrunner/internal/flow"
)

// census records, in order of their numbers, which frames are present and why the others are not.
type census struct {
	expected, present int64
	runs              []run
	losses            []loss
	lossOf            map[string]int // by cause
	advice            string
}

// A run is frames that are present one after another.
type run struct{ record, frame int64 }

// A loss is the frames that are absent for one cause.
type loss struct {
	cause string
	spans [][2]int64 // first and last
}

// add notes that the next frames are present.
func (c *census) add(frames int64) {
	if n := len(c.runs); n == 0 || c.runs[n-1].frame-c.runs[n-1].record != c.expected-c.present {
		c.runs = append(c.runs, run{c.present, c.expected})
	}
	c.expected += frames
	c.present += frames
}

// lose notes that the next frames are absent.
func (c *census) lose(frames int64, cause string) {
	if frames <= 0 {
		return
	}
	i, known := c.lossOf[cause]
	if !known {
		if c.lossOf == nil {
			c.lossOf = map[string]int{}
		}
		i, c.lossOf[cause] = len(c.losses), len(c.losses)
		c.losses = append(c.losses, loss{cause: cause})
	}
	l := &c.losses[i]
	if n := len(l.spans); n > 0 && l.spans[n-1][1] == c.expected-1 {
		l.spans[n-1][1] += frames
	} else {
		l.spans = append(l.spans, [2]int64{c.expected, c.expected + frames - 1})
	}
	c.expected += frames
}

// frame is the true number of a record.
func (c *census) frame(record int64) int64 {
	r := c.runs[sort.Search(len(c.runs), func(i int) bool { return c.runs[i].record > record })-1]
	return r.frame + record - r.record
}

// verdict says why the job cannot go on with these frames, if it cannot.
func (c *census) verdict(allowPartial bool) error {
	switch {
	case c.expected == 0:
		return flow.Incomplete{Cause: errors.New("the scan has no frames yet")}
	case c.present == 0:
		return flow.Incomplete{Cause: errors.New(c.String())}
	case c.present < c.expected && !allowPartial:
		return flow.Incomplete{Cause: fmt.Errorf("%s; set allow_partial to take the others%s", c, c.advice)}
	}
	return nil
}

func (c *census) String() string {
	return fmt.Sprintf("the scan lacks %d of %d frames: %s", c.expected-c.present, c.expected, listOf(c.losses, loss.String))
}

func (l loss) String() string {
	noun := "frames"
	if len(l.spans) == 1 && l.spans[0][0] == l.spans[0][1] {
		noun = "frame"
	}
	return fmt.Sprintf("%s (%s %s)", l.cause, noun, listOf(l.spans, func(span [2]int64) string {
		if span[0] == span[1] {
			return fmt.Sprint(span[0])
		}
		return fmt.Sprintf("%d-%d", span[0], span[1])
	}))
}

// listOf spells the first few items, and counts the rest.
func listOf[T any](items []T, spell func(T) string) string {
	const most = 10
	var words []string
	for _, item := range items[:min(len(items), most)] {
		words = append(words, spell(item))
	}
	if len(items) > most {
		words = append(words, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(words, ", ")
}

func list(words []string) string { return listOf(words, func(word string) string { return word }) }
