package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"
	"go.uber.org/zap/zapcore"

	"jobrunner/internal/device/backend"
	"jobrunner/internal/yamldoc"
	"jobrunner/pipeline"
)

const (
	envPrefix  = "JOBRUNNER"
	automatic  = "auto"
	maxThreads = 4096
)

// machine is how this computer is to be used. None of it changes a table.
type machine struct {
	pipeline.Machine
	logLevel zapcore.Level
	logJSON  bool
}

// setting has a flag, an environment variable and a key in the settings file.
type setting struct {
	key, initial, help string
	complete           cobra.CompletionFunc
	parse              func(m *machine, text string) error
}

func (s setting) flag() string { return strings.ReplaceAll(s.key, "_", "-") }

func settings() []setting {
	levels, formats := []string{"debug", "info", "warn", "error"}, []string{"text", "json"}
	return []setting{
		{"device", automatic, "the `DEVICE`: auto, cpu, cuda[:N|:all] or hip[:N|:all]", completeDevices, parseDevice},
		{"memory", automatic, "use at most `SIZE`, such as 256MiB or 2GB, on the host and on the device each", cobra.NoFileCompletions, parseMemory},
		{"threads", automatic, "use at most `N` cores", cobra.NoFileCompletions, parseThreads},
		{"log_level", "warn", "log to standard error from this `LEVEL`: debug, info, warn or error", completeWords(levels...),
			func(m *machine, text string) error { return cmp.Or(oneOf(text, levels), m.logLevel.Set(text)) }},
		{"log_format", "text", "the `FORMAT` of that log: text or json", completeWords(formats...),
			func(m *machine, text string) error {
				m.logJSON = text == "json"
				return oneOf(text, formats)
			}},
	}
}

func oneOf(text string, choices []string) error {
	if !slices.Contains(choices, text) {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
	}
	return nil
}

func parseDevice(m *machine, text string) error {
	m.Device = text
	_, err := backend.Parse(text)
	return err
}

func parseMemory(m *machine, text string) error {
	if text == automatic {
		return nil
	}
	bytes, err := humanize.ParseBytes(text)
	// ParseBytes would read 1,5GB as 15GB.
	if err != nil || bytes > math.MaxInt64 || strings.Contains(text, ",") {
		return fmt.Errorf("%q is not a size such as 256MiB or 1.5GB", text)
	}
	m.Memory = int64(bytes)
	return nil
}

func parseThreads(m *machine, text string) (err error) {
	if text == automatic {
		return nil
	}
	if m.Threads, err = strconv.Atoi(text); err != nil || m.Threads < 0 || m.Threads > maxThreads {
		return fmt.Errorf("%q is not auto or a whole number up to %d", text, maxThreads)
	}
	return nil
}

func addMachineFlags(cmd *cobra.Command) {
	for _, s := range settings() {
		cmd.Flags().String(s.flag(), s.initial, s.help)
		completeFlag(cmd, s.flag(), s.complete)
	}
	cmd.Flags().String("settings", "", "read machine settings from `FILE` (default ~/.config/jobrunner/settings.yaml)")
}

// readMachine takes each setting from its flag, or else the environment, or else the settings file.
func readMachine(flags *pflag.FlagSet) (m machine, err error) {
	v := viper.New()
	v.SetEnvPrefix(envPrefix)
	v.AutomaticEnv()
	if err := v.BindPFlag("settings", flags.Lookup("settings")); err != nil {
		return m, err
	}
	file, err := readSettingsFile(cmp.Or(v.GetString("settings"), findSettingsFile()))
	if err != nil {
		return m, err
	}
	mistakes := []error{v.MergeConfigMap(file)}
	for _, s := range settings() {
		flag := flags.Lookup(s.flag())
		source := envPrefix + "_" + strings.ToUpper(s.key)
		if flag.Changed {
			source = "--" + flag.Name
		}
		mistakes = append(mistakes, v.BindPFlag(s.key, flag), s.read(&m, v.Get(s.key), source))
	}
	return m, errors.Join(mistakes...)
}

func (s setting) read(m *machine, value any, source string) error {
	if err := s.parse(m, strings.ToLower(strings.TrimSpace(fmt.Sprint(value)))); err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	return nil
}

// findSettingsFile gives the user's file, or else the site's, or else "".
func findSettingsFile() string {
	folders := []string{"/etc"}
	if own, err := os.UserConfigDir(); err == nil {
		folders = []string{own, "/etc"}
	}
	for _, folder := range folders {
		path := filepath.Join(folder, "jobrunner", "settings.yaml")
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

// readSettingsFile checks every entry, so that a mistake cannot hide behind a flag until the night when that is left out.
func readSettingsFile(path string) (map[string]any, error) {
	if path == "" {
		return nil, nil
	}
	v := viper.New()
	v.SetConfigFile(path)
	v.SetConfigType("yaml")
	if err := v.ReadInConfig(); err != nil {
		return nil, fmt.Errorf("the settings file %s: %w", path, err)
	}
	var keys []string
	var mistakes []error
	for _, s := range settings() {
		if keys = append(keys, s.key); v.IsSet(s.key) {
			mistakes = append(mistakes, s.read(&machine{}, v.Get(s.key), path+": "+s.key))
		}
	}
	for _, key := range slices.Sorted(slices.Values(v.AllKeys())) {
		if !slices.Contains(keys, key) {
			mistakes = append(mistakes, fmt.Errorf("%s: unknown setting %q; %s", path, key, yamldoc.Suggest(key, keys)))
		}
	}
	return v.AllSettings(), errors.Join(mistakes...)
}
