package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// Submit queues the job with these further variables in its environment, and gives its id.
func (j Job) Submit(ctx context.Context, env ...string) (id string, err error) {
	said, err := j.sbatch(ctx, env, "--parsable")
	if err != nil {
		return "", err
	}
	match := jobID.FindStringSubmatch(said)
	if match == nil {
		return "", fmt.Errorf("sbatch gave no job id, but %q", said)
	}
	return match[1], nil
}

// A site's wrapper may print lines of its own, and a cluster's name may follow the id.
var jobID = regexp.MustCompile(`(?m)^(\d+)(;.*)?$`)

// Try asks whether Slurm would accept the job.
func (j Job) Try(ctx context.Context) error {
	_, err := j.sbatch(ctx, nil, "--test-only")
	return err
}

func (j Job) sbatch(ctx context.Context, env []string, mode string) (string, error) {
	cmd := exec.CommandContext(ctx, "sbatch", mode, "--output="+j.logPattern(), "--open-mode=append")
	cmd.Stdin, cmd.Env = strings.NewReader(j.Script()), append(os.Environ(), env...)
	return output(cmd)
}

// Cancel takes a job, or a whole array, out of the queue.
func Cancel(ctx context.Context, id string) error {
	_, err := output(exec.CommandContext(ctx, "scancel", id))
	return err
}

// Queued reports whether any of the user's jobs with these ids is still waiting, running or ending.
func Queued(ctx context.Context, ids ...string) (bool, error) {
	// Asked for by id, a job that Slurm has forgotten would be an error.
	cmd := exec.CommandContext(ctx, "squeue", "--noheader", "--all", "--format=%F", fmt.Sprint("--user=", os.Getuid()))
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SQUEUE_") }) // they filter the list
	said, err := output(cmd)
	return slices.ContainsFunc(strings.Fields(said), func(id string) bool { return slices.Contains(ids, id) }), err
}

func output(cmd *exec.Cmd) (string, error) {
	said, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("%s failed (%w): %s", cmd.Args[0], err, bytes.TrimSpace(exit.Stderr))
	}
	if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("%s is not on the PATH; give the command on a login node of a Slurm cluster", cmd.Args[0])
	}
	return string(said), err
}

// LastWords is the last line of a task's output. That is where Slurm names a time limit or a lack of memory.
func (j Job) LastWords(task int) string {
	text, err := os.ReadFile(j.Log(task))
	if err != nil || task > 0 && j.sharesLog() {
		return ""
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	last := lines[len(lines)-1]
	for _, line := range lines {
		if strings.HasPrefix(line, "slurmstepd") {
			last = line
		}
	}
	return fmt.Sprintf("%.300s", last)
}
