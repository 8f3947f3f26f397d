package main

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"jobrunner/internal/pyfai"
)

// imported is the answer of import-pyfai.
type imported struct {
	Pipeline string   `json:"pipeline"`
	Files    []string `json:"files"`
	*pyfai.Result
}

func (a *app) importCommand() *cobra.Command {
	cmd := a.withJSON(&cobra.Command{
		Use:   "import-pyfai CONFIG.json [INPUT...]",
		Short: "Write the pipeline that does what a pyFAI configuration does",
		Long: `Import-pyfai reads a configuration of pyFAI-integrate or of pyFAI's Worker, in any version, and writes
the equivalent pipeline with its PONI file beside it. Any INPUT becomes one of the pipeline's inputs.
It never overwrites a file. If it cannot honour a setting, it names it, here and in the pipeline, and exits with status 1.`,
		Example: `  jobrunner import-pyfai azimint.json 'raw/**/*_master.h5' --output night.yaml
  jobrunner check night.yaml`,
		Args:              takes(cobra.MinimumNArgs(1)),
		ValidArgsFunction: completeFile("json"),
	})
	output := cmd.Flags().StringP("output", "o", "", "the pipeline `FILE` to write, or a folder for it (default CONFIG.yaml, in the working folder)")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		target := *output
		if ending := filepath.Ext(target); ending != ".yaml" && ending != ".yml" {
			name := strings.TrimPrefix(filepath.Base(args[0]), ".") // pyFAI's own is .azimint.json
			target = filepath.Join(target, strings.TrimSuffix(name, filepath.Ext(name))+".yaml")
		}
		result, err := pyfai.Import(args[0], target, args[1:])
		if err != nil {
			return err
		}
		if err := createFiles(filepath.Dir(target), result.Files); err != nil {
			return err
		}
		done := imported{Pipeline: target, Result: result}
		for _, name := range slices.Sorted(maps.Keys(result.Files)) {
			done.Files = append(done.Files, filepath.Join(filepath.Dir(target), name))
		}
		return a.answer(done, failedIf(len(result.Unhonoured) > 0), done.describe)
	}
	return cmd
}

func (done imported) describe(p *page) {
	p.line("wrote %s", strings.Join(done.Files, ", "))
	for _, remark := range done.Notes {
		p.line("note: %s", remark)
	}
	for _, remark := range done.Unhonoured {
		p.styled(red, "not honoured: %s", remark)
	}
}
