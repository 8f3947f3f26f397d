package batch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"jobrunner/internal/provenance"
	"jobrunner/internal/record"
	"jobrunner/pipeline/internal/outdir"
)

// verdict says which of a job's tables are due, and why.
type verdict struct {
	*job
	findings []finding // by product
	refusal  error     // the job fails without being tried
}

// finding is what the survey found of one job's file of one table.
type finding struct {
	*product
	state   *outdir.State
	reason  string // why it is due; empty if it is up to date
	stale   bool   // the file is known to be wrong, so it goes even if the job fails
	refresh bool   // the state has taken new stamps, which will spare the next run a look inside the files
}

func (v *verdict) due() (due []*finding) {
	for i := range v.findings {
		if v.findings[i].reason != "" {
			due = append(due, &v.findings[i])
		}
	}
	return due
}

func (v *verdict) reason() string {
	var reasons []string
	for _, f := range v.findings {
		if f.reason != "" && !slices.Contains(reasons, f.reason) {
			reasons = append(reasons, f.reason)
		}
	}
	return strings.Join(reasons, "; ")
}

// settled is the job's row if it does not have to run.
func (v *verdict) settled() (row record.Job, ok bool) {
	row = record.Job{Name: v.name, Source: v.source, Status: record.UpToDate}
	if v.refusal != nil {
		row.Status, row.Reason = failure(v.refusal)
		return row, true
	}
	for _, f := range v.findings {
		if f.reason != "" {
			return record.Job{Name: v.name, Source: v.source}, false
		}
		if f.state.Account.Rejected >= row.Rejected {
			row.Account = f.state.Account
		}
	}
	return row, true
}

func (s *survey) judge(j *job) verdict {
	v := verdict{job: j, refusal: j.mistake, findings: make([]finding, len(j.products))}
	var stamps stamps
	if len(j.products) > 1 {
		stamps = map[string]provenance.Stamp{}
	}
	for i, p := range j.products {
		t, f := s.tables[p.table], &v.findings[i]
		*f = finding{product: p, state: t.State(j.name)}
		switch {
		case t.replace && t.Has(j.name):
			f.reason = t.changes()
		case f.state == nil && t.Has(j.name):
			f.reason = "table file has no state"
		case f.state == nil && slices.ContainsFunc(j.products, func(other *product) bool { return s.tables[other.table].Has(j.name) }):
			f.reason = "new table " + p.table
		case f.state == nil:
			f.reason = "new input"
		case !s.Force && t.Has(j.name) && !sameScan(f.state.Job.Sources[0], j.source):
			v.refusal = fmt.Errorf("%s and the earlier %s would both be the job %q; rename one, or give --force to replace its tables",
				j.source, f.state.Job.Sources[0], j.name)
		default:
			if f.compare(j, t, stamps); f.reason != "" && !f.stale && !s.Force && t.Has(j.name) {
				v.refusal = cmp.Or(v.refusal, f.shrunk(j))
			}
		}
		if s.Force {
			f.reason = cmp.Or(f.reason, "forced")
		}
	}
	return v
}

// sameScan allows for a series' having gained or lost its first file.
func sameScan(a, b string) bool {
	return a == b || filepath.Dir(a) == filepath.Dir(b) && filepath.Ext(a) == filepath.Ext(b)
}

// stamps remembers the files that several of a job's tables depend on. Nil remembers nothing.
type stamps map[string]provenance.Stamp

func (s stamps) of(path string) provenance.Stamp {
	stamp, ok := s[path]
	if !ok {
		if stamp = provenance.Stat(path); s != nil {
			s[path] = stamp
		}
	}
	return stamp
}

func (f *finding) compare(j *job, t *target, stamps stamps) {
	if old := f.state.Origin; old.Digest != f.origin.Digest {
		f.reason, f.stale = spellChanges(f.origin.Settings.Changes(old.Settings)), true
		return
	}
	if f.compareInputs(j, stamps); f.reason != "" {
		return
	}
	if !t.Has(j.name) {
		f.reason = "table file missing"
		return
	}
	path := t.Path(j.name)
	now := provenance.Stat(path)
	switch f.state.Table.TableFate(path, now) {
	case provenance.Same:
	case provenance.Shifted, provenance.Restamped:
		f.state.Table.Stamp, f.refresh = now, true
	case provenance.Gone:
		f.reason = "table file unreadable"
	default:
		f.reason = "table file changed"
	}
}
