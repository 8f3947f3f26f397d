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
			return template.JS(asset("text.js", "decode.js", "chart.js", "lines.js", "heat.js", "timeline.js", "detail.js", "list.js"))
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
	if _, err := w.Write(head.Bytes()); err != nil {
		return err
	}
	if err := writeBlock(w, "data", "", text); err != nil {
		return err
	}
	return p.writeSketches(w, maxBytes-int64(head.Len()+len(text)))
}

func (p *Page) view() view {
	phases, all := p.phases(), troubles(p.Jobs)
	return view{
		verdict: p.verdict(), Title: filepath.Base(p.parts[len(p.parts)-1].Output),
		Troubles: all[:min(len(all), maxTroubles)], MoreTroubles: max(len(all)-maxTroubles, 0),
		Limit: p.limit(phases), Stages: stageRows(phases), Origin: p.origin(),
	}
}

// writeSketches gives each a block of its own, which the browser parses only when it is shown.
func (p *Page) writeSketches(w io.Writer, budget int64) error {
	s := &shelf{runs: p.runs}
	defer s.close()
	list := p.exhibits(s)
	share(list, budget)
	for _, e := range list {
		if e.level == left {
			continue
		}
		text, class := e.read(s), ""
		if text == nil {
			continue
		}
		if e.version(e.level) > 0 {
			class = " class=coarse"
		}
		if err := writeBlock(w, fmt.Sprintf("s%d-%d", e.job, e.table), class, text); err != nil {
			return err
		}
	}
	return nil
}

// writeBlock embeds JSON from package json, which escapes all that could end the element.
func writeBlock(w io.Writer, id, attributes string, text []byte) error {
	_, err := fmt.Fprintf(w, "<script type=text/json id=%s%s>%s</script>\n", id, attributes, text)
	return err
}
