package main

import (
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

//go:generate sh -c "go run . manual > ../../docs/flags.md"

const flagsPreamble = `# Commands and their flags

This page is generated from the program, as are its man pages and ` + "`jobrunner COMMAND --help`" + `.
[Commands](commands.md) explains exit statuses and machine settings.
`

// manualCommand is for the docs and the packages, so it is hidden.
func (a *app) manualCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "manual", Short: "Print the reference of all commands", Hidden: true, Args: takes(cobra.NoArgs)}
	man := cmd.Flags().String("man", "", "write man pages to the folder `DIR` instead")
	cmd.RunE = func(*cobra.Command, []string) error {
		root := cmd.Root()
		root.DisableAutoGenTag = true
		if *man != "" {
			return doc.GenManTree(root, &doc.GenManHeader{Source: "jobrunner " + readBuild().Version, Manual: "Jobrunner Manual"}, *man)
		}
		return writeReference(os.Stdout, root)
	}
	return cmd
}

// writeReference gives every command a section of one Markdown page.
func writeReference(w io.Writer, root *cobra.Command) error {
	anchor := strings.NewReplacer("jobrunner", "#jobrunner", "_", "-", ".md", "").Replace
	page := flagsPreamble
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		if !cmd.IsAvailableCommand() {
			continue
		}
		var section strings.Builder
		if err := doc.GenMarkdownCustom(cmd, &section, anchor); err != nil {
			return err
		}
		text := section.String()
		if cmd != root { // its links would only lead back to the top
			text, _, _ = strings.Cut(text, "### SEE ALSO")
		}
		page += "\n" + strings.TrimSpace(text) + "\n"
	}
	_, err := io.WriteString(w, page)
	return err
}
