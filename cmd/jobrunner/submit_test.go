package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"jobrunner/internal/record"
	"jobrunner/internal/slurm/slurmtest"
	"jobrunner/internal/testenv"
	"jobrunner/pipeline"
)

// awkward is a folder's name that a shell or sbatch would take apart, unless it stays text.
const awkward = "it's \"50%j\" $(touch pwned) `x`;\n#SBATCH --hold"

func TestDryRunBalancesByBytesAndWritesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), awkward)
	path, settings := beamtime(t, dir, 14), filepath.Join(t.TempDir(), "settings.yaml")
	write(t, settings, "slurm: {partition: GPU, account: p21, time: 1:30:00, gpus: 2, tasks: 3, options: [--qos=high]}")
	dry := func(flags ...string) []byte {
		return testenv.Must(command(t, append([]string{"submit", path, "--dry-run", "--settings", settings}, flags...)...).Output())(t)
	}
	array, merge, _ := strings.Cut(string(dry()), "\n\n#!/bin/sh")
	for _, option := range []string{"array=1-3", "partition=GPU", "account=p21", "time=1:30:00", "gres=gpu:2", "qos=high"} {
		if !strings.Contains(array, "\n#SBATCH --"+option+"\n") {
			t.Errorf("the script lacks %s:\n%s", option, array)
		}
	}
	if !strings.Contains(merge, "--dependency=afterany:") || strings.Contains(merge, "gres") {
		t.Errorf("the merge step is\n%s", merge)
	}

	var s submission
	if err := json.Unmarshal(dry("--json"), &s); err != nil {
		t.Fatal(err)
	}
	var total, shared int64
	for _, file := range testenv.Must(os.ReadDir(filepath.Join(dir, "raw")))(t) {
		total += testenv.Must(file.Info())(t).Size()
	}
	for _, task := range s.Tasks {
		if shared += task.Bytes; task.Bytes < total*30/100 || task.Bytes > total*37/100 {
			t.Errorf("a task has %d of %d bytes", task.Bytes, total)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "out")); shared != total || err == nil {
		t.Errorf("the tasks have %d of %d bytes; looking for an output folder gave %v", shared, total, err)
	}
}

// onSlurm is a beamtime in an awkward folder, and a cluster for it.
type onSlurm struct {
	*testing.T
	*slurmtest.Cluster
	dir, path string
}

func (s onSlurm) submit(flags ...string) *exec.Cmd {
	cmd := command(s.T, append([]string{"submit", s.path, "--partition", slurmtest.Partition, "--device", "cpu"}, flags...)...)
	cmd.Dir = s.dir
	return s.Enter(cmd)
}

// hold submits a run whose tasks wait to be released.
func (s onSlurm) hold(flags ...string) (held submission) {
	s.Cluster.Run("scontrol", "update", "PartitionName="+slurmtest.Partition, "State=DOWN")
	if err := json.Unmarshal([]byte(succeed(s.T, s.submit(append(flags, "--json")...))), &held); err != nil {
		s.Fatal(err)
	}
	return held
}

func (s onSlurm) release() {
	s.Cluster.Run("scontrol", "update", "PartitionName="+slurmtest.Partition, "State=UP")
}

func (s onSlurm) expect(result pipeline.Result, want map[pipeline.Status]int) {
	s.Helper()
	if !maps.Equal(result.Counts, want) {
		s.Fatalf("the run had %v, want %v: %+v", result.Counts, want, result.Jobs)
	}
}

func TestOnARealSlurm(t *testing.T) {
	cluster := slurmtest.Start(t)
	for name, test := range map[string]func(onSlurm){
		"a frozen run": aFrozenRun, "a refusal and a new recipe": aRefusal,
		"a killed task": func(s onSlurm) { anEndedTask(s, "was killed on", s.kill) },
		"a cancelled task": func(s onSlurm) {
			anEndedTask(s, "CANCELLED AT", func(held submission) { s.Cluster.Run("scancel", held.ArrayID) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), awkward)
			if strings.Contains(name, "refusal") {
				dir += `\`
			}
			test(onSlurm{t, cluster, dir, beamtime(t, dir, 12)})
			if _, err := os.Stat(filepath.Join(dir, "pwned")); err == nil {
				t.Error("a path was run as a command")
			}
		})
	}
}

func aFrozenRun(s onSlurm) {
	want := summaryOf(s.T, command(s.T, "run", s.path, "--output", s.TempDir(), "--device", "cpu"), 0)
	held := s.hold("--tasks", "4", "--gpus", "1", "--time", "7", "--account", "p21", "--on-finish", "[tee, heard.json]")
	if got := s.Cluster.Run("squeue", "--noheader", "--jobs", held.ArrayID, "--format=%P %a %l %b"); strings.TrimSpace(got) != "beam p21 7:00 gres:gpu:1" &&
		strings.TrimSpace(got) != "beam p21 7:00 gres/gpu:1" {
		s.Errorf("Slurm has the array as %s", got)
	}
	write(s.T, s.path, "spoilt")
	write(s.T, filepath.Join(s.dir, "detector.poni"), "spoilt")
	writeScan(s.T, filepath.Join(s.dir, "raw"), 99)
	s.release()
	s.Idle()

	var heard pipeline.Result
	testenv.ReadJSON(s.T, filepath.Join(s.dir, "heard.json"), &heard)
	s.expect(heard, map[pipeline.Status]int{pipeline.Done: 12})
	sameTables(s.T, tables(s.T, heard.Output), tables(s.T, want.Output))
	if runs := testenv.Must(record.List(heard.Output))(s.T); !slices.Equal(runs, []string{held.Dir}) {
		s.Errorf("the runs are %q", runs)
	}
	if got := computers(s.T, held.Dir); len(got) != 4 {
		s.Errorf("the merged timings are of %q", got)
	}
	plots := func(page string) string {
		_, after, _ := strings.Cut(string(testenv.Must(os.ReadFile(page))(s.T)), "id=sketches>")
		return after
	}
	if got := plots(heard.Report); got != plots(want.Report) || strings.Count(got, "\n") < 2*12 {
		s.Error("the report lacks the plots of a plain run")
	}
	for _, log := range []string{"task-1.log", "task-4.log", "merge.log"} {
		testenv.Must(os.Stat(filepath.Join(held.Dir, log)))(s.T)
	}
}

// kill does to the tasks that are still running what the kernel does when memory runs out.
func (s onSlurm) kill(held submission) {
	for _, dir := range testenv.Must(record.ListIn(filepath.Join(held.Dir, "tasks")))(s.T) {
		if task := testenv.Must(record.ReadRun(dir))(s.T); task.ExitStatus == nil {
			_ = syscall.Kill(task.PID, syscall.SIGKILL) // it may have just ended
		}
	}
}

// anEndedTask keeps the last scan from being opened, so that its task is stuck there until end is called.
func anEndedTask(s onSlurm, reason string, end func(submission)) {
	want, last := oneRun(s.T, s.path), filepath.Join(s.dir, "raw", "scan11_master.h5")
	held := s.hold("--tasks", "2")
	unblock := block(s.T, last)
	s.release()
	s.Await("every other job", func() bool { return len(endedJobs(held.Dir)) == 11 })
	end(held)
	s.Idle()

	merged := summaryOf(s.T, command(s.T, "merge", held.Dir), 1)
	s.expect(merged, map[pipeline.Status]int{pipeline.Done: 11, pipeline.Failed: 1})
	if job := merged.Jobs[11]; job.Status != pipeline.Failed || !strings.Contains(job.Reason, reason) {
		s.Errorf("the last job is %+v", job)
	}
	if page := string(testenv.Must(os.ReadFile(merged.Report))(s.T)); !strings.Contains(page, "1 of 12 jobs did not finish") {
		s.Error("the report does not say so")
	}
	unblock()
	s.expect(summaryOf(s.T, s.submit("--wait"), 0), map[pipeline.Status]int{pipeline.Done: 1, pipeline.UpToDate: 11})
	sameTables(s.T, tables(s.T, merged.Output), want)
	s.expect(summaryOf(s.T, s.submit("--partition", "none"), 0), map[pipeline.Status]int{pipeline.UpToDate: 12})
}

// block takes a lease on a file, which makes whoever opens it wait.
func block(t *testing.T, path string) (unblock func()) {
	file := testenv.Must(os.OpenFile(path, os.O_WRONLY, 0))(t)
	const setLease = 1024
	if _, _, errno := syscall.Syscall(syscall.SYS_FCNTL, file.Fd(), setLease, syscall.F_WRLCK); errno != 0 {
		t.Skip("the file system has no leases: ", errno)
	}
	return func() { _ = file.Close() }
}

func endedJobs(run string) (jobs []record.Job) {
	tasks, _ := record.ListIn(filepath.Join(run, "tasks"))
	for _, task := range tasks {
		ended, _ := record.ReadEnded(task)
		jobs = append(jobs, ended...)
	}
	return jobs
}

func aRefusal(s onSlurm) {
	first := summaryOf(s.T, command(s.T, "run", s.path, "--device", "cpu"), 0)
	before := tables(s.T, first.Output)
	write(s.T, s.path, strings.Replace(beamtimePipeline, "bins: 20", "bins: 30", 1))
	refused := s.submit("--gpus", fmt.Sprint(slurmtest.GPUs+1))
	if said, _ := refused.CombinedOutput(); refused.ProcessState.ExitCode() != 2 || !strings.Contains(string(said), "sbatch failed") {
		s.Errorf("with too many GPUs, it said %s", said)
	}
	sameTables(s.T, tables(s.T, first.Output), before)

	write(s.T, filepath.Join(s.dir, "raw", "broken_master.h5"), "no scan")
	waiting := s.submit("--wait", "--tasks", "3", "--on-finish", "false")
	result := summaryOf(s.T, waiting, 1)
	if said := fmt.Sprint(waiting.Stderr); !strings.Contains(said, hookFailed) {
		s.Errorf("of a failing on_finish, it said %s", said)
	}
	s.expect(result, map[pipeline.Status]int{pipeline.Done: 12, pipeline.Failed: 1})
	if runs := testenv.Must(record.List(first.Output))(s.T); len(runs) != 2 || !strings.HasPrefix(result.Jobs[1].Reason, "integrate.bins 20 -> 30") {
		s.Errorf("there are %d runs, and a job ran for the reason %q", len(runs), result.Jobs[1].Reason)
	}
	testenv.Must(os.Stat(filepath.Join(result.Dir, "task.log")))(s.T)
	if err := os.Remove(filepath.Join(s.dir, "raw", "broken_master.h5")); err != nil {
		s.Fatal(err)
	}
	sameTables(s.T, tables(s.T, first.Output), oneRun(s.T, s.path))
}
