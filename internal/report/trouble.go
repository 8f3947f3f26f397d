package report

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"jobrunner/internal/record"
)

const maxTroubles, maxNamed = 20, 8

// trouble is the jobs that did not finish for one kind of reason. Cause and remedy are those of the first.
type trouble struct {
	Status        record.Status
	Cause, Remedy string
	Named         []string
	Jobs          int
}

// troubles puts failures before cancellations, and the commonest first.
func troubles(jobs []record.Job) (list []*trouble) {
	kinds := map[string]*trouble{}
	for _, job := range jobs {
		if job.Status.Finished() {
			continue
		}
		kind := string(job.Status) + gist(job.Reason)
		t := kinds[kind]
		if t == nil {
			t = &trouble{Status: job.Status}
			t.Cause, t.Remedy = advise(job)
			kinds[kind], list = t, append(list, t)
		}
		if t.Jobs++; len(t.Named) < maxNamed {
			t.Named = append(t.Named, job.Name)
		}
	}
	slices.SortStableFunc(list, func(a, b *trouble) int {
		return cmp.Or(slices.Index(record.StatusOrder, a.Status)-slices.Index(record.StatusOrder, b.Status), b.Jobs-a.Jobs)
	})
	return list
}

// gist is a reason without its numbers and file names.
func gist(reason string) string {
	particular := func(r rune) bool { return unicode.IsDigit(r) || r == '/' || r == '.' }
	return strings.Join(slices.DeleteFunc(strings.Fields(reason), func(word string) bool { return strings.ContainsFunc(word, particular) }), " ")
}

// imperatives open the clause in which a message says what to do.
var imperatives = strings.Fields("add check choose convert exclude give if install jobrunner leave lower name pick raise remove rename restore run set use")

// remedies are for messages that come from the system or from us without one.
var remedies = []struct{ sign, remedy string }{
	{"no space left", "Free space in the output folder, and run again."},
	{"quota exceeded", "Free space in the output folder or have the quota raised, and run again."},
	{"permission denied", "Give the account that runs the pipeline access to that path, and run again."},
	{"internal error", "Send this page and the run's log.jsonl to the maintainers."},
}

// advise splits a job's reason into cause and remedy.
func advise(job record.Job) (cause, remedy string) {
	clauses := strings.Split(job.Reason, "; ")
	for i := 1; i < len(clauses); i++ {
		if verb, _, _ := strings.Cut(clauses[i], " "); slices.Contains(imperatives, verb) {
			cause, remedy = strings.Join(clauses[:i], "; "), strings.Join(clauses[i:], "; ")+"."
			if job.Status == record.Incomplete && verb == "set" {
				return cause, "Run again when the missing data are there, or " + remedy
			} else if verb == "jobrunner" {
				return cause, remedy
			}
			return cause, strings.ToUpper(remedy[:1]) + remedy[1:]
		}
	}
	for _, known := range remedies {
		if strings.Contains(job.Reason, known.sign) {
			return job.Reason, known.remedy
		}
	}
	switch job.Status {
	case record.Incomplete:
		return job.Reason, "Run again when the missing data are there."
	case record.Cancelled:
		return job.Reason, "Give the same command again; it resumes."
	}
	return job.Reason, "Correct or exclude the input, or change the pipeline, and run again. jobrunner inspect shows what a file holds."
}
