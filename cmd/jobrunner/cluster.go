package main

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"jobrunner/internal/slurm"
)

// cluster is what submit asks of Slurm. What is empty is left to the site's defaults.
type cluster struct {
	partition, account, time, gpus, cpus, mem, mergePartition string
	tasks                                                     int
	options                                                   []string
}

// maxTasks is the largest array that Slurm takes unless a site allows more.
const maxTasks = 1000

func clusterSettings() []setting {
	word := func(key, help, pattern, example string, field func(*cluster) *string) setting {
		return setting{"slurm." + key, "", help, cobra.NoFileCompletions, func(m *machine, text string) error {
			if *field(&m.cluster) = text; text != "" && !regexp.MustCompile(`^(?:`+pattern+`)$`).MatchString(text) {
				return fmt.Errorf("%q is not %s", text, example)
			}
			return nil
		}}
	}
	const name, aName = `[\w.,+@:/-]+`, "a name as Slurm takes it, without spaces or quotes"
	return []setting{
		{"slurm.tasks", "8", "divide the jobs among at most `N` tasks", cobra.NoFileCompletions, func(m *machine, text string) (err error) {
			if m.cluster.tasks, err = strconv.Atoi(text); err != nil || m.cluster.tasks < 1 || m.cluster.tasks > maxTasks {
				return fmt.Errorf("%q is not a whole number from 1 to %d", text, maxTasks)
			}
			return nil
		}},
		word("partition", "submit to the partition `NAME`", name, aName, func(c *cluster) *string { return &c.partition }),
		word("account", "charge the account `NAME`", name, aName, func(c *cluster) *string { return &c.account }),
		word("time", "limit each task to `TIME`, as Slurm spells it", `(\d+-)?\d+(:\d+){0,2}`, "a time such as 30 (minutes), 2:00:00 or 1-12",
			func(c *cluster) *string { return &c.time }),
		word("gpus", "give each task `[TYPE:]N` GPUs", `([\w.-]+:)?\d+`, "a number, or a type and a number such as a100:2", func(c *cluster) *string { return &c.gpus }),
		word("cpus", "give each task `N` cores", `[1-9]\d*`, "a whole number from 1", func(c *cluster) *string { return &c.cpus }),
		word("mem", "give each task `SIZE` of memory, as Slurm spells it", `\d+[KMGTkmgt]?`, "a size such as 16G", func(c *cluster) *string { return &c.mem }),
		word("merge_partition", "run the merge, which needs no GPU, in the partition `NAME`", name, aName, func(c *cluster) *string { return &c.mergePartition }),
		{"slurm.options", "", "give sbatch further options: a `LIST` such as '[--qos=high]'", cobra.NoFileCompletions, func(m *machine, text string) (err error) {
			m.cluster.options, err = parseList(text)
			for _, option := range m.cluster.options {
				err = cmp.Or(err, slurm.CheckDirective(option))
			}
			return err
		}},
	}
}

// directives spells options and their values in turn, less those without a value, and adds what every job gets.
func (c cluster) directives(pairs ...string) (directives []string) {
	pairs = append(pairs, "account", c.account, "time", c.time, "nodes", "1", "ntasks", "1", "export", "ALL")
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			directives = append(directives, "--"+pairs[i]+"="+pairs[i+1])
		}
	}
	return append(directives, c.options...)
}

func (c cluster) gres() string {
	if strings.TrimLeft(c.gpus, "0") == "" {
		return ""
	}
	return "gpu:" + c.gpus
}

// taskLogs and mergeLog are the two steps with only what it takes to find their output.
func taskLogs(dir string) slurm.Job { return slurm.Job{Folder: dir, Name: "task"} }
func mergeLog(dir string) slurm.Job { return slurm.Job{Folder: dir, Name: "merge"} }

// array is the job whose tasks run the submitted run in dir. They get this command's settings, not their node's.
func (m *machine) array(program, dir string, tasks int) slurm.Job {
	c, job := m.cluster, taskLogs(dir)
	job.Tasks = tasks
	job.Directives = c.directives("job-name", "jobrunner", "partition", c.partition, "gres", c.gres(), "cpus-per-task", c.cpus, "mem", c.mem)
	threads := cmp.Or(c.cpus, automatic) // not every cluster confines a job to its cores
	if m.Threads > 0 {
		threads = strconv.Itoa(m.Threads)
	}
	job.Command = []string{program, "task", dir, slurm.TaskNumber, "--settings=/dev/null", "--device=" + m.Device, "--threads=" + threads}
	if m.Memory > 0 {
		job.Command = append(job.Command, fmt.Sprint("--memory=", m.Memory))
	}
	job.Command = append(job.Command, "--log-level="+m.logLevel.String())
	return job
}

// merge is the job that follows the array, however its tasks end.
func (m *machine) merge(program, dir, arrayID string) slurm.Job {
	c, job := m.cluster, mergeLog(dir)
	job.Directives = c.directives("job-name", "jobrunner-merge", "dependency", "afterany:"+arrayID, "partition", cmp.Or(c.mergePartition, c.partition))
	job.Command = []string{program, "merge", dir, "--settings=/dev/null"}
	return job
}
