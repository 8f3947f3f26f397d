package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"jobrunner/internal/inspect"
	"jobrunner/internal/provenance"
	"jobrunner/internal/scan"
	"jobrunner/internal/spec"
)

// maxInputRows is how many of a table's raw files are listed. A series may have 100,000.
const maxInputRows = 10

func (a *app) inspectCommand() *cobra.Command {
	var options scan.Options
	cmd := a.withJSON(&cobra.Command{
		Use:   "inspect FILE",
		Short: "Show what a raw file holds, or how a table was made",
		Long: `For a raw file, inspect lists its datasets or header fields, and what load_frames or load_events would read.
For a Parquet, Arrow or NeXus table, it lists the columns, the recipe and the raw files.`,
		Example: `  jobrunner inspect raw/lyso_master.h5
  jobrunner inspect raw/sample.h5 --entries '*.1'
  jobrunner inspect reduced/curves/lyso.parquet --json`,
		Args: takes(cobra.ExactArgs(1)),
	})
	cmd.Flags().StringVar(&options.Dataset, "dataset", "", "try load_frames with this dataset `PATH`")
	cmd.Flags().StringVar(&options.Entries, "entries", "", "try load_frames with this `PATTERN` of entries")
	cmd.Flags().StringVar(&options.Channel, "channel", "", "try load_frames with this `CHANNEL`")
	hdu := cmd.Flags().Int("hdu", 0, "read the part `N` of a FITS file")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("hdu") {
			options.HDU = hdu
		}
		report, err := inspect.File(args[0], options)
		if err != nil {
			return err
		}
		return a.answer(report, 0, func(p *page) { p.inspection(report) })
	}
	return cmd
}

func (p *page) inspection(r *inspect.Report) {
	p.styled(bold, "%s: %s, %s", nearby(r.Path), r.Format, size(r.Bytes))
	p.columns(r.Columns)
	section(p, r.Datasets, cells("DATASET", "SHAPE", "TYPE", "CONTENT"), datasetRow)
	section(p, r.Header, cells("HEADER FIELD", "VALUE"), func(f inspect.Field) row { return cells(f.Key, excerpt(f.Value)) })
	for _, s := range r.Scans {
		p.scan(s)
	}
	if r.Events != nil {
		p.columns(r.Events.Columns)
		section(p, r.Events.Omitted, cells("OMITTED", "WHY"), func(f inspect.Field) row { return cells(f.Key, f.Value) })
		p.gap()
		p.styled(bold, "load_events: %s", count(r.Events.Count, "events"))
	}
	if r.Provenance != nil {
		p.provenance(r.Provenance)
	}
	if r.Problem != "" {
		p.gap()
		p.styled(yellow, "%s", r.Problem)
	}
}

func (p *page) columns(columns []inspect.Column) {
	section(p, columns, cells("COLUMN", "TYPE", "UNIT"), func(c inspect.Column) row { return cells(c.Name, c.Type, c.Unit) })
}

func shape(lengths []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(lengths), "[]"), " ", "×")
}

func excerpt(text string) string {
	if short := fmt.Sprintf("%.80s", text); short != text {
		return short + "..."
	}
	return text
}

func datasetRow(d inspect.Dataset) row {
	var notes []string
	note := func(prefix, text string) {
		if text != "" && text != "none" {
			notes = append(notes, prefix+text)
		}
	}
	note("", strings.TrimSpace(excerpt(d.Value)+" "+d.Unit))
	note("link to ", d.Link)
	if d.Layout == "virtual" {
		note("", d.Layout)
	}
	note("chunks of ", shape(d.Chunk))
	note("", d.Compression)
	note("", d.Problem)
	r := cells(d.Path, shape(d.Shape), d.Type, strings.Join(notes, "; "))
	if d.Problem != "" {
		r.style = red
	}
	return r
}

func (p *page) scan(s inspect.Scan) {
	title := strings.TrimSuffix("load_frames, entry "+s.Entry, ", entry ")
	if p.gap(); s.Problem != "" {
		p.styled(red, "%s: %s", title, s.Problem)
		return
	}
	p.styled(bold, "%s: %s of %d×%d %s", title, count(s.Frames, "frames"), s.Height, s.Width, s.Type)
	decoded := "on the host"
	if s.Packed {
		decoded = "on the device"
	}
	rows := []row{
		cells("  from", s.Found), cells("  decoded", decoded), cells("  invalid", s.Invalid), cells("  masked", count(s.Masked, "pixels")),
		cells("  geometry", s.Geometry), {red, []string{"  incomplete", s.Missing}},
	}
	for _, warning := range s.Warnings {
		rows = append(rows, row{yellow, []string{"  warning", warning}})
	}
	p.table(slices.DeleteFunc(rows, func(r row) bool { return r.cells[1] == "" }))
}

func (p *page) provenance(made *provenance.Table) {
	p.gap()
	p.line("job: %s", made.Job.Name)
	for _, lack := range made.Partial {
		p.styled(yellow, "partial: %s", lack)
	}
	section(p, made.Recipe.Settings, cells("SETTING", "VALUE"), func(s spec.Setting) row { return cells(s.Key, cmp.Or(s.Value, `""`)) })
	section(p, made.Files[:min(len(made.Files), maxInputRows)], cells("INPUT", "BYTES", "SAMPLED HASH"), func(f provenance.File) row {
		return cells(f.Source, fmt.Sprint(f.Size), f.Sample)
	})
	p.more(len(made.Files) - maxInputRows)
}
