package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"jobrunner/samples"
	"jobrunner/stages"
)

// The files of a new pipeline's folder.
const (
	pipelineFile = "pipeline.yaml"
	schemaFile   = "pipeline.schema.json"
)

func (a *app) initCommand() *cobra.Command {
	var events bool
	cmd := &cobra.Command{
		Use:               "init DIR",
		Short:             "Write a working pipeline, with sample data, to start from",
		Long:              "Init writes DIR/pipeline.yaml, its JSON Schema for editors, and two small powder scans with their calibration,\nor two runs of neutron events. It never overwrites a file.",
		Example:           "  jobrunner init demo\n  jobrunner run demo/pipeline.yaml",
		Args:              takes(cobra.ExactArgs(1)),
		ValidArgsFunction: completeFolders,
		RunE: func(_ *cobra.Command, args []string) error {
			starter := samples.Starter
			if events {
				starter = samples.EventStarter
			}
			files, err := starter()
			if err != nil {
				return err
			}
			if files[schemaFile], err = stages.Registry().Schema(); err != nil {
				return err
			}
			if err := createFiles(args[0], files); err != nil {
				return err
			}
			path := filepath.Join(args[0], pipelineFile)
			return a.answer(nil, 0, func(p *page) { p.line("wrote %s and its data; next: jobrunner run %s", path, shellescape.Quote(path)) })
		},
	}
	cmd.Flags().BoolVar(&events, "events", false, "start from two runs of neutron events instead of frames")
	return cmd
}

// createFiles writes nothing if any of the files exists.
func createFiles(dir string, files map[string][]byte) error {
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s exists already, so nothing was written; choose another place", filepath.Join(dir, name))
		}
	}
	for _, name := range names {
		if err := createFile(filepath.Join(dir, name), files[name]); err != nil {
			return err
		}
	}
	return nil
}

func createFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return cmp.Or(err, file.Close())
}
