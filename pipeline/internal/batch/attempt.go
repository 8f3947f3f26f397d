package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"
	"go.uber.org/zap"

	"jobrunner/internal/fault"
	"jobrunner/internal/flow"
	"jobrunner/internal/provenance"
	"jobrunner/internal/record"
	"jobrunner/internal/report"
	"jobrunner/internal/table"
	"jobrunner/pipeline/internal/outdir"
	"jobrunner/pipeline/internal/plan"
)

// attempt is a job on its way from headers to committed tables. It makes only the tables that are due.
type attempt struct {
	*survey
	*verdict
	cache    *flow.Cache
	log      *zap.Logger
	making   []*product
	evidence *evidence
	account  flow.Account
	checking bool
	onHost   bool // see flow.ErrDecodeOnHost

	main  *reading
	graph *plan.Graph
	tees  []*report.Tee // by product
	// nested takes a reference through its stages, on the job's device.
	nested func(context.Context, *plan.Graph) error

	mu     sync.Mutex
	drafts []*outdir.Draft // by product
}

func (s *survey) attempt(v *verdict, cache *flow.Cache, log *zap.Logger) *attempt {
	a := &attempt{survey: s, verdict: v, cache: cache, log: log.With(zap.String("job", v.name)), evidence: newEvidence()}
	for _, f := range v.due() {
		a.making = append(a.making, f.product)
	}
	a.main, a.tees = &reading{attempt: a, input: v.input}, make([]*report.Tee, len(a.making))
	return a
}

// dryAttempt is for asking the stages of one table about the job's headers.
func (j *job) dryAttempt(p *product) *attempt {
	return (&survey{}).attempt(&verdict{job: j, findings: []finding{{product: p, reason: "asked"}}}, flow.NewCache(0), zap.NewNop())
}

// plan reads the job's headers.
func (a *attempt) plan() (err error) {
	defer fault.Survive(&err)
	var lists [][]plan.Node
	for _, p := range a.making {
		lists = append(lists, p.nodes)
	}
	users := func(node plan.Node) []*product {
		return slices.DeleteFunc(slices.Clone(a.making), func(p *product) bool { return find(p.nodes, node.Recipe) < 0 })
	}
	a.graph, err = a.main.build(merge(lists...), &a.account, a.making, users)
	return err
}

// admit checks the job's columns against its formats and folders, before anything is computed.
func (a *attempt) admit() error {
	for _, p := range a.making {
		i := slices.IndexFunc(a.graph.Tables, func(t plan.Table) bool { return t.Name == p.table })
		if i < 0 {
			return fmt.Errorf("internal error, please report it: no stage writes the table %s", p.table)
		}
		schema := a.graph.Tables[i].Schema
		if err := p.format.Check(schema); err != nil {
			return fmt.Errorf("%s: %w", p.nodes[len(p.nodes)-1].ID, err)
		}
		draft, err := a.tables[p.table].Draft(a.name, p.format, schema)
		if err != nil {
			return err
		}
		a.mu.Lock()
		a.drafts = append(a.drafts, draft)
		a.mu.Unlock()
	}
	return nil
}

func (a *attempt) root() string { return a.making[0].origin.Root }

func (a *attempt) createTable(name string, schema *arrow.Schema) (flow.Consumer, error) {
	i := slices.IndexFunc(a.making, func(p *product) bool { return p.table == name })
	p := a.making[i]
	made := provenance.Table{Job: provenance.NewJob(a.name, a.input, a.root()), Recipe: p.origin.Recipe}
	made.Files, made.Partial = a.evidence.of(p, false)
	schema, err := made.Attach(schema)
	if err != nil {
		return nil, err
	}
	writer, err := table.NewWriter(p.format, a.drafts[i], schema)
	if err != nil {
		return nil, err
	}
	a.tees[i] = report.NewTee(writer, schema)
	return a.tees[i], nil
}

// conclude gives the truer cause of a failure, or fails a job that only seemed to succeed.
func (a *attempt) conclude(failure error) error {
	changed := a.evidence.verify()
	if _, incomplete := errors.AsType[flow.Incomplete](failure); incomplete {
		return failure
	}
	if changed != nil && failure != nil {
		return fmt.Errorf("%w (%w)", changed, failure)
	}
	for _, p := range a.making {
		changed = cmp.Or(changed, a.calibration.verify(p.calibration))
	}
	return cmp.Or(changed, failure)
}

func (a *attempt) commit(account record.Account, plots []report.Place) error {
	if err := a.folder.Sync(a.drafts); err != nil {
		return err
	}
	for i, p := range a.making {
		state := &outdir.State{Job: provenance.NewJob(a.name, a.input, a.root()), Account: account, Plots: plots[i], Origin: p.origin}
		state.Files, _ = a.evidence.of(p, true)
		a.drafts[i].State = state
	}
	return a.folder.Commit(a.drafts)
}

// discard removes what has not been committed. It may be called while the job still works.
func (a *attempt) discard() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, draft := range a.drafts {
		if err := draft.Discard(); err != nil {
			a.log.Warn("a temporary file stays until the next run", zap.Error(err))
		}
	}
}
