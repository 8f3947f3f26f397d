package batch

import (
	"context"
	"slices"

	"jobrunner/internal/device"
	"jobrunner/internal/fault"
	"jobrunner/internal/record"
	"jobrunner/pipeline/internal/plan"
)

// Forecast is what a run would do, as far as headers tell.
type Forecast struct {
	Output     string        `json:"output"`
	Device     *device.Info  `json:"device,omitempty"` // nil if no job would need one
	WhyCPU     string        `json:"why_cpu,omitempty"`
	Replaces   []string      `json:"replaces,omitempty"` // tables that would move to _old
	Jobs       []JobForecast `json:"jobs"`
	ExitStatus int           `json:"exit_status"`
}

// JobForecast is one job's part. Its status is the one that a run would give it, so Done means that it would run.
type JobForecast struct {
	record.Job
	Unit   string          `json:"unit,omitempty"` // frames or events
	Passes []PassForecast  `json:"passes,omitempty"`
	Tables []TableForecast `json:"tables,omitempty"` // those that are due
}

// PassForecast is how one sweep over a job would be cut up.
type PassForecast struct {
	Stages      []string `json:"stages"`
	Tiles       int64    `json:"tiles"`
	TileRecords int64    `json:"tile_records"`
	BandRows    int      `json:"band_rows,omitempty"` // if a tile is a band of one frame
	Slots       int      `json:"slots"`
	HostBytes   int64    `json:"host_bytes"`
	DeviceBytes int64    `json:"device_bytes"`
}

// TableForecast is the size of a job's table. Bytes is that of its values, before they are encoded.
type TableForecast struct {
	Name   string `json:"name"`
	Format string `json:"format"`
	Rows   int64  `json:"rows"`
	Bytes  int64  `json:"bytes"`
	// Unknown is set if the rows are found in the data, as hits are. Rows and Bytes are then 0.
	Unknown bool `json:"unknown,omitempty"`
}

// Check plans the jobs that are due, and writes nothing. It fails where Run would.
func (r *Runner) Check(ctx context.Context, work *Work, options Options) (*Forecast, error) {
	s, err := r.survey(ctx, work, options, "")
	if err != nil {
		return nil, err
	}
	for _, warning := range s.warnings() {
		r.machine.Log.Warn(warning)
	}
	forecast := &Forecast{Output: work.Output, Jobs: make([]JobForecast, len(s.verdicts))}
	var failure error
	if !r.await(ctx, func() { failure = r.foresee(ctx, s, forecast) }) || ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if failure != nil {
		return nil, failure
	}
	forecast.Replaces = s.replaced()
	if slices.ContainsFunc(forecast.Jobs, func(j JobForecast) bool { return !j.Status.Finished() }) {
		forecast.ExitStatus = 1
	}
	return forecast, nil
}

func (r *Runner) foresee(ctx context.Context, s *survey, forecast *Forecast) error {
	var due []int
	for i := range s.verdicts {
		var settled bool
		if forecast.Jobs[i].Job, settled = s.verdicts[i].settled(); !settled {
			due = append(due, i)
		}
	}
	if len(due) == 0 || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	e, err := r.start()
	if err != nil {
		return err
	}
	info := e.lanes[0].device.Info()
	forecast.Device, forecast.WhyCPU = &info, e.whyCPU
	r.queue(ctx, len(due), func(k int, p place) {
		a, job := s.attempt(&s.verdicts[due[k]], r.cache, r.machine.Log), &forecast.Jobs[due[k]]
		defer a.main.release()
		a.checking, a.nested = true, prepare
		err := a.plan()
		if err == nil {
			err = prepare(ctx, a.graph)
		}
		if err == nil {
			err = job.size(a.graph, e.lanes[0].limits)
		}
		if <-p.turn; err == nil {
			err = a.admit()
		}
		if job.Status, job.Reason = record.Done, a.reason(); err != nil {
			job.Status, job.Reason = failure(err)
			a.discard()
		}
		job.Account = record.NewAccount(a.account.Totals(), job.Status)
	})
	return nil
}

// prepare has the stages look at the headers of their references.
func prepare(ctx context.Context, graph *plan.Graph) (err error) {
	defer fault.Survive(&err)
	for _, step := range graph.Prepare {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (j *JobForecast) size(graph *plan.Graph, limits plan.Limits) (err error) {
	defer fault.Survive(&err)
	j.Unit = unit(graph)
	for _, t := range graph.Tables {
		j.Tables = append(j.Tables, TableForecast{t.Name, t.Format, t.Rows, t.Rows * t.RowBytes, t.Found})
	}
	for _, pass := range graph.Passes {
		layout, err := pass.Size(limits)
		if err != nil {
			return err
		}
		p := PassForecast{Stages: pass.Stages(), Tiles: pass.TileCount(layout), TileRecords: layout.Records, BandRows: layout.BandRows, Slots: layout.Slots}
		p.HostBytes, p.DeviceBytes = limits.Totals(layout.Bytes, layout.Slots)
		j.Passes = append(j.Passes, p)
	}
	return nil
}

// unit is what the job's input is counted in.
func unit(graph *plan.Graph) string { return graph.Passes[0].Vertices[0].Step.Out.Kind.String() }
