package batch

import (
	"path/filepath"
	"sync"

	"go.uber.org/zap"

	"jobrunner/internal/fault"
	"jobrunner/internal/flow"
	"jobrunner/internal/pipefile"
	"jobrunner/internal/provenance"
	"jobrunner/pipeline/internal/plan"
)

// extent is what the headers of a job's input show, without a plan and without a look at its data.
type extent struct {
	files    map[string]provenance.Stamp // by path, with those that are missing
	readable bool
	whole    bool // the input declares its length, and has all of it
}

// probe asks the job's load stages. Each file is stamped before they open it.
func (j *job) probe(stat func(path string) provenance.Stamp) extent {
	e := extent{files: map[string]provenance.Stamp{}, readable: true, whole: j.mistake == nil}
	var mu sync.Mutex
	touch := func(path string) {
		mu.Lock()
		defer mu.Unlock()
		path = filepath.Clean(path)
		if _, seen := e.files[path]; !seen {
			e.files[path] = stat(path)
		}
	}
	for _, path := range j.input.Paths {
		touch(path)
	}
	var lists [][]plan.Node
	for _, p := range j.products {
		lists = append(lists, p.nodes)
	}
	for _, node := range merge(lists...) {
		if len(node.From) == 0 {
			whole, err := j.ask(node.Stage, touch)
			e.readable, e.whole = e.readable && err == nil, e.whole && whole && err == nil
		}
	}
	return e
}

func (j *job) ask(load flow.Stage, touch func(path string)) (whole bool, err error) {
	prober, ok := load.(flow.Prober)
	if !ok {
		return false, nil
	}
	var held reading
	defer fault.Survive(&err)
	defer held.release()
	return prober.Probe(&flow.Job{
		Name: j.name, Source: j.source, Input: j.input, Account: &flow.Account{}, Cache: flow.NewCache(0), Log: zap.NewNop(),
		SourceOf: func(path string) string { return pipefile.Source(j.products[0].origin.Root, path) },
		Touch:    touch, Partial: func(string) {}, Defer: held.keep,
	})
}
