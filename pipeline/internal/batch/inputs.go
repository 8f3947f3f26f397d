package batch

import (
	"fmt"
	"slices"

	"jobrunner/internal/fault"
	"jobrunner/internal/flow"
	"jobrunner/internal/pipefile"
	"jobrunner/internal/provenance"
)

// compareInputs decides whether the raw files in the state make the table due.
func (f *finding) compareInputs(j *job, stamps stamps) {
	var sources [provenance.Changed + 1][]string
	search := false
	for i := range f.state.Files {
		file := &f.state.Files[i]
		path := provenance.Path(f.origin.Root, file.Source)
		now := stamps.of(path)
		if file.Folder {
			if now != file.Stamp && now.Folder {
				file.Stamp, f.refresh, search = now, true, true
			}
			continue
		}
		switch fate := file.Fate(now, func() (string, error) { return f.sample(path, file.Entry) }); fate {
		case provenance.Same:
		case provenance.Shifted:
			file.Stamp, f.refresh = now, true
		default:
			sources[fate] = append(sources[fate], file.Source)
		}
	}
	arrived := slices.Concat(sources[provenance.Appeared], f.newSources(j))
	if search {
		arrived = append(arrived, f.search(j)...)
	}
	switch slices.Sort(arrived); {
	case len(sources[provenance.Changed]) > 0:
		f.reason, f.stale = "input changed: "+shortList(sources[provenance.Changed]), true
	case len(arrived) > 0:
		f.reason = "input arrived: " + shortList(slices.Compact(arrived))
	case len(sources[provenance.Restamped]) > 0 && len(sources[provenance.Gone]) == 0:
		// With files on tape the job could not run, and a stamp alone is no ground to give its tables up.
		f.reason = "input changed (time stamp): " + shortList(sources[provenance.Restamped])
	}
}

// newSources are the files of a series that were not matched before.
func (f *finding) newSources(j *job) (added []string) {
	old := f.state.Job.Sources
	if len(j.input.Paths) == 1 && old[0] == j.source {
		return nil
	}
	known := make(map[string]bool, len(old))
	for _, source := range old {
		known[source] = true
	}
	for _, path := range j.input.Paths {
		if source := pipefile.Source(f.origin.Root, path); !known[source] {
			added = append(added, source)
		}
	}
	return added
}

// shrunk fails a series that has lost files since its table was made: another run would drop their rows, and renumber the rest.
func (f *finding) shrunk(j *job) error {
	matched := make(map[string]bool, len(j.input.Paths))
	for _, path := range j.input.Paths {
		matched[pipefile.Source(f.origin.Root, path)] = true
	}
	lost := slices.DeleteFunc(slices.Clone(f.state.Job.Sources), func(source string) bool { return matched[source] })
	if len(lost) == 0 {
		return nil
	}
	return flow.Incomplete{Cause: fmt.Errorf("%s, but the inputs no longer hold %s, so the table %s stays as it is; restore them, or give --force to do without",
		f.reason, shortList(lost), f.table)}
}

// search has the load stages look through their folders again, and gives the files that are new to the job.
// Other scans keep arriving in those folders, so a change to one says nothing by itself.
func (f *finding) search(j *job) (added []string) {
	a := j.dryAttempt(f.product)
	defer a.main.release()
	for _, node := range f.nodes {
		if len(node.From) == 0 {
			_ = a.main.probe(node) // what it has touched counts, even if the rest is on tape
		}
	}
	known := map[string]bool{}
	for _, file := range f.state.Files {
		known[file.Source] = true
	}
	files, _ := a.evidence.of(f.product, true)
	for _, file := range files {
		if !known[file.Source] && !file.Missing {
			added = append(added, file.Source)
		}
	}
	return added
}

func (p *product) fingerprinters() (stages []flow.Fingerprinter) {
	for _, node := range p.nodes {
		if stage, ok := node.Stage.(flow.Fingerprinter); ok {
			stages = append(stages, stage)
		}
	}
	return stages
}

// sample hashes a raw file's ends, or with an entry has the load stages fingerprint it.
func (p *product) sample(path, entry string) (sample string, err error) {
	if entry == "" {
		return provenance.Sample(path)
	}
	defer fault.Survive(&err)
	for _, stage := range p.fingerprinters() {
		part, err := stage.Fingerprint(flow.Input{Paths: []string{path}, Entry: entry})
		if err != nil {
			return "", err
		}
		sample += part
	}
	return sample, nil
}
