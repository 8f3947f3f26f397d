package main

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"jobrunner/internal/disk"
	"jobrunner/internal/record"
	"jobrunner/internal/report"
)

func (a *app) reportCommand() *cobra.Command {
	cmd := a.withJSON(&cobra.Command{
		Use:   "report RUN_OR_OUTPUT_FOLDER",
		Short: "Write a run's report, with the plots of all its jobs",
		Long: `Report writes report.html in the folder given: one page that opens without a network, and can be mailed.
For an output folder it shows the latest run or, if that was a shard, the latest run of every shard.
It reads neither tables nor raw data. The more jobs a page plots, the coarser their plots are.`,
		Example: `  jobrunner report reduced
  jobrunner report reduced --job 'lyso*' --output lysozyme.html`,
		Args:              takes(cobra.ExactArgs(1)),
		ValidArgsFunction: completeFolders,
	})
	file := cmd.Flags().StringP("output", "o", "", "write the page to `FILE`")
	patterns := cmd.Flags().StringArray("job", nil, "plot only the jobs whose names match `PATTERN`")
	completeFlag(cmd, "output", completeFile("html"))
	completeFlag(cmd, "job", cobra.NoFileCompletions)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		sheet, err := report.Load(args[0])
		if err != nil {
			return err
		}
		if len(*patterns) > 0 {
			if sheet.Plotted, err = matchJobs(*patterns, sheet.Jobs); err != nil {
				return err
			}
		}
		to := cmp.Or(*file, filepath.Join(args[0], record.ReportFile))
		if err := checkReplaceable(*file, sheet.Runs()); err != nil {
			return err
		}
		if err := sheet.Save(disk.OS{}, to); err != nil {
			return fmt.Errorf("cannot write %s: %w; name another file with --output", to, err)
		}
		return a.answer(map[string]string{"report": to}, 0, func(p *page) { p.line("report: %s", nearby(to)) })
	}
	return cmd
}

// matchJobs tells the jobs that a pattern matches or names. Each pattern must find one.
func matchJobs(patterns []string, jobs []record.Job) (func(job string) bool, error) {
	matches := func(pattern, job string) bool {
		ok, _ := path.Match(pattern, job) // a malformed pattern may still be a name
		return ok || pattern == job
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(jobs, func(job record.Job) bool { return matches(pattern, job.Name) }) {
			return nil, fmt.Errorf("--job %q matches none of the run's %s", pattern, count(len(jobs), "jobs"))
		}
	}
	return func(job string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, job) })
	}, nil
}
