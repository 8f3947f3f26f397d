package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"jobrunner/internal/record"
)

const maxCalibrations = 200

// group is a titled list in the provenance.
type group struct {
	Title   string
	Entries []entry
}

// origin is the provenance: the runs, their calibration files, and the recipe of each table.
func (p *Page) origin() (groups []group) {
	calibration := map[string]string{}
	for _, run := range p.recent() {
		groups = append(groups, group{"Run " + run.Name, describe(run.Run)})
		maps.Copy(calibration, run.Calibration)
	}
	if paths := slices.Sorted(maps.Keys(calibration)); len(paths) > 0 {
		files := group{Title: count(len(paths), "calibration file") + ", by SHA-256"}
		for _, path := range paths[:min(len(paths), maxCalibrations)] {
			files.Entries = append(files.Entries, entry{path, calibration[path]})
		}
		groups = append(groups, files)
	}
	for _, t := range p.tables {
		recipe := group{Title: "Recipe of " + t.Name}
		for _, setting := range t.Settings {
			recipe.Entries = append(recipe.Entries, entry{setting.Key, setting.Value})
		}
		groups = append(groups, recipe)
	}
	return groups
}

func describe(run record.Run) []entry {
	entries := []entry{
		{"Command", fmt.Sprintf("%.2000s", strings.Join(run.Command, " "))}, {"Pipeline", run.Pipeline}, {"Output", run.Output},
		{"Shard", run.Shard}, {"Started", run.Start.Format(time.RFC3339)}, {"Host", run.Host}, {"Version", run.Version},
	}
	for _, d := range run.Devices {
		entries = append(entries, entry{"Device " + d.Name, d.Model + ", " + d.Driver})
	}
	entries = append(entries, entry{"No GPU", run.WhyCPU}, entry{"Threads", comma(run.Threads)})
	if run.Memory > 0 {
		entries = append(entries, entry{"Memory", humanize.IBytes(uint64(run.Memory))})
	}
	if run.ExitStatus != nil {
		entries = append(entries, entry{"Exit status", comma(*run.ExitStatus)})
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return e.Value == "" })
}
