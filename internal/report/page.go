package report

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"path/filepath"
	"strings"
	"sync"

	"jobrunner/internal/disk"
	"jobrunner/internal/record"
)

// maxBytes is the size up to which a page takes plots, so that it opens at once.
const maxBytes = 9_500_000

// web/uplot is version 1.6.32 of that npm package, unchanged.
//
//go:embed web
var web embed.FS

func asset(names ...string) string {
	var all []byte
	for _, name := range names {
		text, err := web.ReadFile("web/" + name)
		if err != nil {
			panic(err)
		}
		all = append(all, text...)
	}
	return string(all)
}

var layout = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page.html").Funcs(template.FuncMap{
		"comma": comma[int], "count": count, "minus": func(a, b int) int { return a - b },
		"words":   func(status record.Status) string { return strings.ReplaceAll(string(status), "_", " ") },
		"styles":  func() template.CSS { return template.CSS(asset("uplot/uPlot.min.css", "page.css")) },
		"library": func() template.JS { return template.JS(asset("uplot/uPlot.iife.min.js")) },
		"licence": func() string { return asset("uplot/LICENSE") },
		"script": func() template.JS {
			return template.JS(asset("text.js", "decode.js", "chart.js", "lines.js", "heat.js", "timeline.js", "detail.js", "list.js", "night.js"))
		},
	}).ParseFS(web, "web/page.html"))
})

// view is what the template shows.
type view struct {
	verdict
	Title        string
	Troubles     []*trouble
	MoreTroubles int
	Limit        string
	Stages       []stageRow
	Origin       []group
}

// data is what the page's script reads, beside the sketches.
type data struct {
	Unit   string       `json:"unit"`
	Tables []string     `json:"tables"`
	Jobs   []record.Job `json:"jobs"`
	Lanes  []lane       `json:"lanes"`
}

// Save writes the page to a file, which a reader never sees half written.
func (p *Page) Save(fs disk.FS, path string) error { return replace(fs, path, p.write) }

func (p *Page) write(w io.Writer) error {
	var head bytes.Buffer
	if err := layout().Execute(&head, p.view()); err != nil {
		return err
	}
	d := data{Unit: p.unit(), Jobs: p.Jobs, Lanes: p.lanes()}
	for _, t := range p.tables {
		d.Tables = append(d.Tables, t.Name)
	}
	text, err := json.Marshal(d)
	if err != nil {
		return err
	}
	// Package json escapes all that could end these elements.
	fmt.Fprintf(&head, "<script type=text/plain id=data>%s</script>\n<script type=text/plain id=sketches>", text)
	budget := maxBytes - int64(head.Len())
	if _, err := head.WriteTo(w); err != nil {
		return err
	}
	if err := p.writeSketches(w, budget); err != nil {
		return err
	}
	_, err = io.WriteString(w, "</script>\n")
	return err
}

func (p *Page) view() view {
	phases, all := p.phases(), troubles(p.Jobs)
	return view{
		verdict: p.verdict(), Title: filepath.Base(p.parts[len(p.parts)-1].Output),
		Troubles: all[:min(len(all), maxTroubles)], MoreTroubles: max(len(all)-maxTroubles, 0),
		Limit: p.limit(phases), Stages: stageRows(phases), Origin: p.origin(),
	}
}

// writeSketches gives each a line, which the browser parses only when it is shown: job, table, level and JSON.
func (p *Page) writeSketches(w io.Writer, budget int64) error {
	s := &shelf{runs: p.runs}
	defer s.close()
	list := p.exhibits(s)
	share(list, budget)
	for _, e := range list {
		if text := e.read(s); text != nil {
			if _, err := fmt.Fprintf(w, "\n%d-%d %d %s", e.job, e.table, e.version(e.level), text); err != nil {
				return err
			}
		}
	}
	return nil
}
