package record

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"jobrunner/internal/flow"
	"jobrunner/internal/table"
)

// Status is how a job ended.
type Status string

// The ways in which a job ends.
const (
	Done       Status = "done"
	UpToDate   Status = "up_to_date"
	Incomplete Status = "incomplete"
	Failed     Status = "failed"
	Cancelled  Status = "cancelled"
)

// StatusOrder puts first what needs attention.
var StatusOrder = []Status{Failed, Incomplete, Cancelled, Done, UpToDate}

// Finished reports whether the job's tables are there.
func (s Status) Finished() bool { return s == Done || s == UpToDate }

// Job is a row of jobs.parquet.
type Job struct {
	Name   string `json:"job"`
	Source string `json:"source"`
	Status Status `json:"status"`
	Reason string `json:"reason"` // why it ran, or why it did not finish
	Account
}

// Urgency ranks jobs: failures, those that rejected something, the others that were done, and the rest.
func (job Job) Urgency() int {
	switch {
	case job.Status == Failed || job.Status == Incomplete:
		return 0
	case job.Status == Done && job.Rejected > 0:
		return 1
	case job.Status == Done:
		return 2
	}
	return 3
}

// Account says what became of a job's frames or events: Used and Rejected add up to Expected.
type Account struct {
	Expected int64   `json:"expected"`
	Used     int64   `json:"used"`
	Rejected int64   `json:"rejected"`
	Reasons  Tallies `json:"rejected_reasons,omitempty"`
	Counts   Tallies `json:"counts,omitempty"` // of other things, such as invalid pixels
}

// UsedNothing reports whether the job was done, but rejected all that it read.
func (job Job) UsedNothing() bool { return job.Status == Done && job.Used == 0 && job.Rejected > 0 }

// Tally is a count with its name.
type Tally struct {
	Name  string `json:"name"`
	Count int64  `json:"count"`
}

// Tallies are sorted by name.
type Tallies []Tally

func tallies(counts map[string]int64) (t Tallies) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		t = append(t, Tally{name, counts[name]})
	}
	return t
}

// NewAccount closes a job's account. A job that did not finish used nothing.
func NewAccount(totals flow.Totals, status Status) Account {
	reasons := maps.Clone(totals.Reasons)
	if rest := totals.Expected - totals.Rejected; !status.Finished() && rest > 0 {
		reasons = map[string]int64{"job " + string(status): rest}
		maps.Copy(reasons, totals.Reasons)
		totals.Rejected, totals.Counts = totals.Expected, nil
	}
	return Account{totals.Expected, totals.Expected - totals.Rejected, totals.Rejected, tallies(reasons), tallies(totals.Counts)}
}

// pixelCounts have columns of their own, which are null if no stage counted them.
var pixelCounts = []string{flow.InvalidPixels, flow.SaturatedPixels}

var jobsSchema = arrow.NewSchema(slices.Concat(
	fields(textField, "job", "source", "status", "reason"),
	fields(numberField, "expected", "used", "rejected"),
	fields(textField, "rejected_reasons", "counts"),
	fields(arrow.Field{Type: numberField.Type, Nullable: true}, pixelCounts...),
), nil)

func jobsRecord(jobs []Job) arrow.Record {
	b := array.NewRecordBuilder(memory.DefaultAllocator, jobsSchema)
	defer b.Release()
	b.Reserve(len(jobs))
	for _, job := range jobs {
		row := row{builder: b}
		row.text(job.Name, job.Source, string(job.Status), job.Reason)
		row.numbers(job.Expected, job.Used, job.Rejected)
		row.text(job.Reasons.object(nil), job.Counts.object(pixelCounts))
		for _, name := range pixelCounts {
			if i := slices.IndexFunc(job.Counts, func(t Tally) bool { return t.Name == name }); i >= 0 {
				row.numbers(job.Counts[i].Count)
			} else {
				row.next().AppendNull()
			}
		}
	}
	return b.NewRecord()
}

// object spells the tallies, less those named, as a JSON object.
func (t Tallies) object(without []string) string {
	var members []string
	for _, tally := range t {
		if !slices.Contains(without, tally.Name) {
			name, _ := json.Marshal(tally.Name) // a string always can be
			members = append(members, fmt.Sprintf("%s: %d", name, tally.Count))
		}
	}
	return "{" + strings.Join(members, ", ") + "}"
}

// ReadJobs reads jobs.parquet in a run's folder.
func ReadJobs(dir string) (jobs []Job, err error) {
	path := filepath.Join(dir, JobsFile)
	reader, err := table.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, reader.Close()) }()
	if !slices.EqualFunc(reader.Schema().Fields(), jobsSchema.Fields(), func(a, b arrow.Field) bool { return arrow.TypeEqual(a.Type, b.Type) }) {
		return nil, fmt.Errorf("%s does not have the columns of a run's jobs", path)
	}
	for {
		rows, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return jobs, nil
		} else if err != nil {
			return nil, err
		}
		for i := range int(rows.NumRows()) {
			job, err := readJob(rows, i)
			if err != nil {
				return nil, fmt.Errorf("%s: job %s: %w", path, job.Name, err)
			}
			jobs = append(jobs, job)
		}
	}
}

func readJob(rows arrow.Record, i int) (Job, error) {
	text := func(column int) string { return strings.Clone(rows.Column(column).(*array.String).Value(i)) }
	number := func(column int) int64 { return rows.Column(column).(*array.Int64).Value(i) }
	job := Job{Name: text(0), Source: text(1), Status: Status(text(2)), Reason: text(3)}
	var reasons, counts map[string]int64
	if err := cmp.Or(json.Unmarshal([]byte(text(7)), &reasons), json.Unmarshal([]byte(text(8)), &counts)); err != nil {
		return job, err
	}
	job.Account = Account{number(4), number(5), number(6), tallies(reasons), nil}
	pixels := map[string]int64{}
	for k, name := range pixelCounts {
		if rows.Column(9 + k).IsValid(i) {
			pixels[name] = number(9 + k)
		}
	}
	maps.Copy(pixels, counts)
	job.Counts = tallies(pixels)
	return job, nil
}
