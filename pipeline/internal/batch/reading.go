package batch

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"jobrunner/internal/fault"
	"jobrunner/internal/flow"
	"jobrunner/internal/pipefile"
	"jobrunner/pipeline/internal/plan"
)

// reading is one input going through stages: the job's own, or a reference.
type reading struct {
	*attempt
	input   flow.Input
	parent  *reading // whose reference it is
	planned atomic.Bool
	lacks   []string // what a reference does without

	mu       sync.Mutex
	releases []func()
	touched  []string // kept for a reference
}

// build plans the nodes. What a stage touches counts for the products that use its node, and the input for all.
func (r *reading) build(nodes []plan.Node, account *flow.Account, all []*product, users func(plan.Node) []*product) (*plan.Graph, error) {
	defer r.planned.Store(true)
	r.evidence.touchInput(all, r.input)
	r.note(r.input.Paths...)
	bound := slices.Clone(nodes)
	for i, node := range nodes {
		if _, writes := node.Stage.(flow.TableWriter); !writes {
			bound[i].Stage = boundStage{node.Stage, r.view(nodes, account, users(node))}
		}
	}
	return plan.Build(r.view(nodes, account, all), bound)
}

// probe plans a load stage only for what it touches.
func (r *reading) probe(load plan.Node) (err error) {
	defer fault.Survive(&err)
	_, err = load.Stage.Plan(r.view(nil, &r.account, r.making), nil)
	return err
}

// boundStage plans with a view of the job that is its own.
type boundStage struct {
	flow.Stage
	job *flow.Job
}

func (b boundStage) Plan(_ *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	return b.Stage.Plan(b.job, in)
}

func (r *reading) view(nodes []plan.Node, account *flow.Account, products []*product) *flow.Job {
	job := &flow.Job{
		Name: r.name, Source: pipefile.Source(r.root(), r.input.Paths[0]), Input: r.input, Account: account, Cache: r.cache, Log: r.log,
		Checking: r.checking, Memory: r.memory, DecodeOnHost: r.onHost,
		SourceOf: func(path string) string { return pipefile.Source(r.root(), path) },
		Touch: func(path string) {
			r.evidence.touch(products, r.input, path, !r.planned.Load())
			r.note(path)
		},
		Touched:     r.files,
		Partial:     func(what string) { r.evidence.lacks(products, what) },
		Defer:       r.keep,
		CreateTable: r.createTable,
		Through: func(ctx context.Context, in *flow.Desc, inputs []flow.Input, last flow.Stage) error {
			path := above(nodes, find(nodes, in.Recipe))
			if p := products[0]; r.parent == nil {
				path = above(p.referenceNodes, find(p.nodes, in.Recipe))
			}
			end := len(path) - 1
			path = append(path, plan.Node{ID: "reference", Stage: last, From: []int{end}, Recipe: path[end].Recipe + " reference"})
			return r.through(ctx, path, inputs, products)
		},
	}
	if r.parent != nil {
		job.Lacks = func(what string) { r.lacks = append(r.lacks, what) }
	}
	for _, column := range r.making[0].origin.Columns {
		job.Labels = append(job.Labels, column.Label())
	}
	return job
}

func (r *reading) through(ctx context.Context, nodes []plan.Node, inputs []flow.Input, products []*product) error {
	for _, input := range inputs {
		reference := &reading{attempt: r.attempt, input: input, parent: r}
		r.keep(reference.release) // in case of a panic
		graph, err := reference.build(nodes, &flow.Account{}, products, func(plan.Node) []*product { return products })
		if err == nil {
			err = r.nested(ctx, graph)
		}
		if reference.release(); err != nil {
			if len(reference.lacks) > 0 {
				err = fmt.Errorf("%s: %w", shortList(reference.lacks), err)
			}
			return fmt.Errorf("the reference %s: %w", pipefile.Source(r.root(), input.Paths[0]), err)
		}
	}
	return nil
}

func (r *reading) note(paths ...string) {
	for ; r.parent != nil; r = r.parent {
		r.mu.Lock()
		r.touched = append(r.touched, paths...)
		r.mu.Unlock()
	}
}

func (r *reading) files() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(r.touched)))
}

func (r *reading) keep(release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.releases = append(r.releases, release)
}

func (r *reading) release() {
	r.mu.Lock()
	releases := r.releases
	r.releases = nil
	r.mu.Unlock()
	for _, release := range slices.Backward(releases) {
		release()
	}
}
