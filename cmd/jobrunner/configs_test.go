package main

import (
	"path/filepath"
	"regexp"
	"testing"

	"jobrunner/internal/device/backend"
	"jobrunner/internal/device/standin"
	"jobrunner/internal/testenv"
	"jobrunner/kernels"
)

var needs = regexp.MustCompile(`needs (\d+) bytes`)

// runWith gives a pipeline's tables. If it is refused for want of memory, it is given just what it asks for.
func runWith(t *testing.T, config, env, memory string, flags ...string) map[string]string {
	output := t.TempDir()
	for range 10 {
		cmd := command(t, append([]string{"run", config, "--output", output, "--memory", memory}, flags...)...)
		cmd.Env = append(cmd.Env, env)
		said, err := cmd.CombinedOutput()
		if err == nil {
			return tables(t, output)
		}
		need := needs.FindSubmatch(said)
		if need == nil || memory == automatic {
			t.Fatalf("%v: %v\n%s", cmd.Args, err, said)
		}
		memory = string(need[1])
	}
	t.Fatalf("%s bytes are still too few", memory)
	return nil
}

func TestConfigsGiveTheSameBytesEverywhere(t *testing.T) {
	const least = "1"
	want := map[string]map[string]string{}
	for _, config := range testenv.Must(filepath.Glob("../../configs/*.yaml"))(t) {
		want[config] = runWith(t, config, "", automatic, "--device", "cpu")
	}
	if len(want) == 0 {
		t.Fatal("there are no pipelines in configs")
	}
	compare := func(t *testing.T, env, memory string, flags ...string) {
		for config := range want {
			t.Run(filepath.Base(config)+" with memory "+memory, func(t *testing.T) {
				t.Parallel()
				sameTables(t, runWith(t, config, env, memory, flags...), want[config])
			})
		}
	}
	t.Run("cpu", func(t *testing.T) {
		compare(t, "", least, "--device", "cpu", "--threads", "1")
		compare(t, "", "12MiB", "--device", "cpu", "--threads", "7")
	})
	for _, kind := range standin.Kinds {
		t.Run("emulated-"+kind.Name, func(t *testing.T) {
			library := standin.New(t, kind, kernels.Code(), standin.Options{})
			// Finding the least takes several starts, and HIP tests itself at each.
			compare(t, library.Env(), map[string]string{"cuda": least, "hip": automatic}[kind.Name], "--device", kind.Name)
		})
	}
	for _, card := range backend.List()[1:] {
		t.Run("real-"+card.Name, func(t *testing.T) {
			if card.Absent != "" {
				t.Skip(card.Absent)
			}
			compare(t, "", automatic, "--device", card.Name)
			compare(t, "", least, "--device", card.Name)
		})
	}
}
