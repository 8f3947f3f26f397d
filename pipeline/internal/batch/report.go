package batch

import (
	"cmp"
	"path/filepath"

	"go.uber.org/zap"

	"jobrunner/internal/disk"
	"jobrunner/internal/fault"
	"jobrunner/internal/record"
	"jobrunner/internal/report"
	"jobrunner/pipeline/internal/outdir"
)

// keepPlots stores the plots of each table that the job has made. The job does without those that cannot be.
func (a *attempt) keepPlots(store *report.Store) []report.Place {
	places := make([]report.Place, len(a.tees))
	for i, tee := range a.tees {
		if tee == nil {
			continue
		}
		var err error
		if places[i], err = store.Keep(tee); err != nil {
			a.log.Warn("the report will lack plots", zap.String("table", a.making[i].table), zap.Error(err))
		}
	}
	return places
}

// report writes the page of a run that has ended. The states are those of each job's tables in turn.
func (n *run) report(result *Result, states []*outdir.State) error {
	index := report.Index{Timeline: n.record.Timeline}
	for job := range n.verdicts {
		for _, f := range n.verdicts[job].findings {
			index.Add(job, f.table, f.shared, states[0].Plots)
			states = states[1:]
		}
	}
	return result.writeReport(n.runner.FS, n.plots, index)
}

func (r *Result) writeReport(fs disk.FS, plots *report.Store, index report.Index) (err error) {
	defer fault.Survive(&err)
	page := report.New(r.Dir, r.Run, r.Jobs, index)
	if r.Counts[record.Done] == 0 {
		page.Plotted = func(string) bool { return false } // a night with nothing to do stays quick
	}
	path := filepath.Join(r.Dir, record.ReportFile)
	stored := plots.Close(index)
	if err = page.Save(fs, path); err == nil {
		r.Report = path
	}
	return cmp.Or(err, stored)
}
