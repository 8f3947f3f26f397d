package scan

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Text is the report for a terminal.
func (r *Report) Text() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i, cell := range cells {
			if strings.ContainsFunc(cell, unicode.IsControl) {
				cells[i] = strconv.Quote(cell)
			}
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	row(r.Path + ": " + r.Format)
	for _, a := range r.Datasets {
		row("  "+cmp.Or(a.Path, "frames"), dimensions(a.Shape), a.Type, a.details())
	}
	if r.Header != nil {
		row()
		row("Header of the first frame")
	}
	for _, field := range r.Header {
		row("  "+field.Key, field.Value)
	}
	for _, c := range r.Choices {
		row()
		if c.Entry == "" {
			row("load_frames")
		} else {
			row("load_frames with entries: " + strconv.Quote(c.Entry))
		}
		for _, line := range c.lines() {
			if line[1] != "" {
				row("  "+line[0], line[1])
			}
		}
	}
	_ = w.Flush() // into memory
	return text.String()
}

func dimensions(shape []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", "×")
}

func (a Array) details() string {
	var words []string
	add := func(before, detail string) {
		if detail != "" {
			words = append(words, before+detail)
		}
	}
	add("", strings.TrimSpace(a.Value+" "+a.Unit))
	if a.Layout == "virtual" {
		add("", a.Layout)
	}
	add("chunks of ", dimensions(a.Chunk))
	add("compression ", a.Compression)
	add("in ", a.File)
	add("", a.Problem)
	return strings.Join(words, ", ")
}

func (c Choice) lines() [][2]string {
	var frames, decoded string
	if c.Frame != "" {
		frames, decoded = fmt.Sprintf("%d of %s", c.Present, c.Frame), "on the host"
	}
	if c.DeviceDecodes {
		decoded = "on the device"
	}
	return [][2]string{
		{"reads", c.Found}, {"frames", frames}, {"map", dimensions(c.Map)}, {"decoded", decoded},
		{"invalid", c.Invalid}, {"mask", c.Mask}, {"geometry", c.Geometry}, {"problem", c.Problem},
	}
}
