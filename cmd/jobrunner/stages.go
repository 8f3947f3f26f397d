package main

import (
	"github.com/spf13/cobra"

	"jobrunner/stages"
)

//go:generate sh -c "go run . stages --markdown > ../../docs/stages.md"

func (a *app) stagesCommand() *cobra.Command {
	var schema, markdown bool
	cmd := a.withJSON(&cobra.Command{
		Use:               "stages [NAME...]",
		Short:             "List the stages, or describe their fields",
		Example:           "  jobrunner stages\n  jobrunner stages integrate\n  jobrunner stages --schema > pipeline.schema.json",
		ValidArgsFunction: completeStages,
		RunE: func(_ *cobra.Command, names []string) error {
			registry := stages.Registry()
			docs, err := registry.Docs(names...)
			if err != nil {
				return err
			}
			var text []byte
			switch {
			case schema:
				text, err = registry.Schema()
			case markdown:
				text = []byte(registry.Markdown())
			case len(names) == 0:
				text = []byte(registry.Overview())
			default:
				for _, doc := range docs {
					text = append(text, doc.Text()+"\n"...)
				}
				text = text[:len(text)-1]
			}
			if err != nil {
				return err
			}
			return a.answer(docs, 0, func(p *page) { p.lines("", string(text)) })
		},
	})
	cmd.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of pipeline files, for editors")
	cmd.Flags().BoolVar(&markdown, "markdown", false, "print the reference of all stages")
	cmd.MarkFlagsMutuallyExclusive("json", "schema", "markdown")
	return cmd
}
