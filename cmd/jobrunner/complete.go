package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"jobrunner/internal/device/backend"
	"jobrunner/stages"
)

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, complete)) // it fails only for a flag that was never declared
}

func completeWords(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

func completeFolders(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

// completeFile offers files with these endings for the first argument, and any file after it.
func completeFile(endings ...string) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return endings, cobra.ShellCompDirectiveFilterFileExt
	}
}

func completeDevices(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	words := []string{automatic}
	for _, entry := range backend.List() {
		if entry.Absent != "" {
			continue
		}
		if kind, _, isCard := strings.Cut(entry.Name, ":"); isCard && !slices.Contains(words, kind) {
			words = append(words, kind, kind+":all")
		}
		words = append(words, cobra.CompletionWithDesc(entry.Name, entry.Model))
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}

func completeStages(*cobra.Command, []string, string) (words []string, _ cobra.ShellCompDirective) {
	registry := stages.Registry()
	for _, name := range registry.Names() {
		words = append(words, cobra.CompletionWithDesc(name, registry.Lookup(name).Summary))
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}

// completeSet offers each stage's name, which is its id by default, and then its fields.
func completeSet(_ *cobra.Command, _ []string, typed string) (words []string, _ cobra.ShellCompDirective) {
	const unfinished = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	registry := stages.Registry()
	id, _, dotted := strings.Cut(typed, ".")
	if !dotted {
		for _, name := range registry.Names() {
			words = append(words, name+".")
		}
		return words, unfinished
	}
	docs, _ := registry.Docs(id) // an id of the user's own has nothing to offer
	for _, doc := range docs {
		for _, field := range doc.Fields {
			if !strings.Contains(field.Name, "*") {
				words = append(words, id+"."+field.Name+"=")
			}
		}
	}
	return words, unfinished
}
