// Package slurm writes batch scripts, and submits and follows them with Slurm's own commands.
package slurm

import (
	"fmt"
	"regexp"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Job is a batch job that runs one command.
type Job struct {
	// Directives are options of sbatch, such as --time=10. Each must pass CheckDirective.
	Directives []string
	// Folder and Name say where the job's output goes. In an array, the name gains each task's number.
	Folder, Name string
	Tasks        int // of an array, or 0
	Command      []string
}

// TaskNumber is the word of an array's command that stands for the task's number. No path can be mistaken for it.
const TaskNumber = "\x00"

var directivePattern = regexp.MustCompile(`^--[a-z][a-z-]*(=[^\s"'\\#[:cntrl:]]+)?$`)

// CheckDirective refuses what sbatch would not read as one option.
func CheckDirective(directive string) error {
	if !directivePattern.MatchString(directive) {
		return fmt.Errorf("%q is not one long option of sbatch, such as --qos=high, without spaces, quotes or #", directive)
	}
	return nil
}

// Script is the job as sbatch takes it. Paths appear only in the command, where the shell's quotes can protect them.
func (j Job) Script() string {
	var b strings.Builder
	b.WriteString("#!/bin/sh\n")
	if j.Tasks > 0 {
		fmt.Fprintf(&b, "#SBATCH --array=1-%d\n", j.Tasks)
	}
	for _, directive := range j.Directives {
		fmt.Fprintln(&b, "#SBATCH", directive)
	}
	b.WriteString("exec") // so that Slurm's signals reach the command
	for _, word := range j.Command {
		if word == TaskNumber {
			b.WriteString(` "$SLURM_ARRAY_TASK_ID"`)
		} else {
			b.WriteString(" " + shellescape.Quote(word))
		}
	}
	return b.String() + "\n"
}

// Log is the file with the output of a task, or with 0 of a job that is no array.
func (j Job) Log(task int) string {
	if task == 0 || j.sharesLog() {
		return j.Folder + "/" + j.Name + ".log"
	}
	return fmt.Sprintf("%s/%s-%d.log", j.Folder, j.Name, task)
}

// sharesLog is true where a backslash in the path keeps Slurm from filling in the task's number.
func (j Job) sharesLog() bool { return strings.Contains(j.Folder, `\`) }

// logPattern is Log as sbatch's --output spells it.
func (j Job) logPattern() string {
	if j.sharesLog() {
		return strings.ReplaceAll(j.Log(0), `\`, `\\`)
	}
	pattern := strings.ReplaceAll(j.Log(0), "%", "%%")
	if j.Tasks > 0 {
		return strings.TrimSuffix(pattern, ".log") + "-%a.log"
	}
	return pattern
}
