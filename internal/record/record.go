// Package record writes and reads the record of a run, in OUTPUT/_runs/<run>.
package record

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"jobrunner/internal/device"
	"jobrunner/internal/disk"
)

// Folder holds an output folder's records, and OldFolder what each run displaced.
const (
	Folder    = "_runs"
	OldFolder = "_old"
)

// The files of a record.
const (
	RunFile     = "run.json"
	JobsFile    = "jobs.parquet"
	TimingsFile = "timings.parquet"
	LogFile     = "log.jsonl"
	TraceFile   = "trace.json"
	ReportFile  = "report.html"
)

// Run is the content of run.json. Until the run ends, and for ever if it is killed, End and ExitStatus are absent.
type Run struct {
	Name       string    `json:"name"`
	Start      time.Time `json:"start"`
	End        time.Time `json:"end,omitzero"`
	ExitStatus *int      `json:"exit_status,omitempty"`
	Error      string    `json:"error,omitempty"` // a failure that is not one job's

	Version     string            `json:"version"`
	Host        string            `json:"host"`
	PID         int               `json:"pid"`
	Command     []string          `json:"command"`
	Pipeline    string            `json:"pipeline"` // the file, or what was rerun
	Output      string            `json:"output"`
	Calibration map[string]string `json:"calibration,omitempty"` // from each file's path to the name of its stored copy
	Shard       string            `json:"shard,omitempty"`
	Watch       bool              `json:"watch,omitempty"` // it is one of the runs of a watch

	Devices []device.Info `json:"devices,omitempty"` // none if no job needed one
	WhyCPU  string        `json:"why_cpu,omitempty"`
	Threads int           `json:"threads"`
	Memory  int64         `json:"memory,omitempty"`

	Counts map[Status]int `json:"jobs,omitempty"`
	// Records is the frames or events of the jobs that were done, in the time from the first read to the last table synced.
	Records       int64       `json:"records"`
	Unit          string      `json:"unit,omitempty"` // frames or events
	SteadySeconds float64     `json:"steady_seconds"`
	Phases        []PhaseTime `json:"phases,omitempty"`
}

// PhaseTime is all the time that one stage spent in one phase. Tiles overlap, so the times may add up to more than the run's.
type PhaseTime struct {
	Stage   string  `json:"stage"`
	Phase   string  `json:"phase"`
	Seconds float64 `json:"seconds"`
	Bytes   int64   `json:"bytes"`
}

// AddPhase adds t to the total of its stage and phase.
func AddPhase(totals []PhaseTime, t PhaseTime) []PhaseTime {
	i := slices.IndexFunc(totals, func(p PhaseTime) bool { return p.Stage == t.Stage && p.Phase == t.Phase })
	if i < 0 {
		return append(totals, t)
	}
	totals[i].Seconds += t.Seconds
	totals[i].Bytes += t.Bytes
	return totals
}

// Folder is the path of the run's record.
func (r *Run) Folder() string { return filepath.Join(r.Output, Folder, r.Name) }

// Rate is the steady rate in records a second, or 0 if nothing was read.
func (r *Run) Rate() float64 {
	if r.SteadySeconds == 0 {
		return 0
	}
	return float64(r.Records) / r.SteadySeconds
}

// NewName makes a name that sorts by time, and that no other run has.
func NewName(start time.Time) string {
	return start.UTC().Format("20060102T150405.000000Z-") + strings.ToLower(rand.Text()[:6])
}

// ReadRun reads run.json in a run's folder.
func ReadRun(dir string) (run Run, err error) {
	err = disk.ReadJSON(filepath.Join(dir, RunFile), &run)
	return run, err
}

// List gives the folders of an output folder's runs, the oldest first.
func List(output string) ([]string, error) { return ListIn(filepath.Join(output, Folder)) }

// ListIn is List for any folder of records.
func ListIn(folder string) (dirs []string, err error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		dir := filepath.Join(folder, entry.Name())
		if _, err := os.Stat(filepath.Join(dir, RunFile)); err == nil {
			dirs = append(dirs, dir)
		}
	}
	return dirs, err
}
