package batch

import (
	"sync"
	"time"

	"jobrunner/internal/record"
	"jobrunner/pipeline/internal/outdir"
)

// Progress is how far a run has come. It counts only the jobs that have to run.
type Progress struct {
	Jobs, Ended int
	// Records is the frames or events behind the run, and Expected an estimate of them all, or 0 while there is none.
	Records, Expected int64
	Unit              string      // frames or events, once a job has been planned
	Job               *record.Job // the job that has just ended, if one has
}

// ledger is what has become of a run's jobs. Once it is sealed, stragglers cannot change it.
type ledger struct {
	mu     sync.Mutex
	sealed bool
	survey *survey
	rows   []record.Job // by verdict; without a status until the job ends
	due    []int
	active map[int]*entry
	made   map[int]map[*product]*outdir.State
	engine *engine

	progress  Progress
	planned   struct{ jobs, records int64 }
	firstRead time.Time
}

// entry is a job in flight.
type entry struct {
	*attempt
	left int64 // records
}

func newLedger(s *survey) *ledger {
	l := &ledger{survey: s, rows: make([]record.Job, len(s.verdicts)), active: map[int]*entry{}, made: map[int]map[*product]*outdir.State{}}
	for i := range s.verdicts {
		var settled bool
		if l.rows[i], settled = s.verdicts[i].settled(); !settled {
			l.due = append(l.due, i)
		}
	}
	l.progress.Jobs = len(l.due)
	return l
}

func (l *ledger) change(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.sealed {
		change()
	}
}

func (l *ledger) report(ended *record.Job) {
	if p := l.progress; l.survey.Progress != nil {
		if p.Job = ended; l.planned.jobs > 0 {
			p.Expected = l.planned.records + l.planned.records/l.planned.jobs*max(0, int64(p.Jobs)-l.planned.jobs)
		}
		l.survey.Progress(p)
	}
}

func (l *ledger) use(e *engine) { l.change(func() { l.engine = e }) }

func (l *ledger) begin(i int, a *attempt) { l.change(func() { l.active[i] = &entry{attempt: a} }) }

func (l *ledger) plan(i int, records int64, unit string) {
	l.change(func() {
		l.active[i].left, l.progress.Unit = records, unit
		l.planned.jobs++
		l.planned.records += records
	})
}

func (l *ledger) read(start time.Time) {
	l.change(func() {
		if l.firstRead.IsZero() || start.Before(l.firstRead) {
			l.firstRead = start
		}
	})
}

func (l *ledger) advance(i int, records int64) {
	l.change(func() {
		l.active[i].left -= records
		l.progress.Records += records
		l.report(nil)
	})
}

func (l *ledger) end(i int, row record.Job, made map[*product]*outdir.State) {
	l.change(func() {
		l.rows[i], l.made[i] = row, made
		l.progress.Ended++
		l.progress.Records += l.active[i].left
		delete(l.active, i)
		l.report(&row)
	})
}

// seal fills in the result, in which every job that has not ended is cancelled, and gives the states of all.
func (l *ledger) seal(result *Result, cause error) (states []*outdir.State) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sealed = true
	for i, e := range l.active {
		e.discard()
		l.rows[i].Account = record.NewAccount(e.account.Totals(), record.Cancelled)
	}
	for i := range l.rows {
		switch row := &l.rows[i]; row.Status {
		case "":
			row.Status, row.Reason = record.Cancelled, cause.Error()
		case record.Done:
			result.Records += row.Expected
		}
		states = l.survey.verdicts[i].states(states, l.made[i])
	}
	result.Jobs, result.Unit = l.rows, l.progress.Unit
	if l.engine != nil {
		result.WhyCPU = l.engine.whyCPU
		for _, lane := range l.engine.lanes {
			result.Devices = append(result.Devices, lane.device.Info())
		}
	}
	return states
}
