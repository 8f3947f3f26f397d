package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"
	"go.uber.org/zap/zapcore"
	"go.yaml.in/yaml/v3"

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
	onFinish hook
	settle   time.Duration
	cluster  cluster
}

// useThreads holds the process to the threads that it may use, and gives their number.
func (m machine) useThreads() int {
	if m.Threads > 0 && m.Threads < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(m.Threads)
	}
	return cmp.Or(m.Threads, runtime.GOMAXPROCS(0))
}

// setting has a flag, an environment variable and a key in the settings file.
type setting struct {
	key, initial, help string
	complete           cobra.CompletionFunc
	parse              func(m *machine, text string) error
}

// flag leaves out the key's section.
func (s setting) flag() string {
	return strings.ReplaceAll(s.key[strings.IndexByte(s.key, '.')+1:], "_", "-")
}

func (s setting) variable() string {
	return envPrefix + "_" + strings.ToUpper(strings.ReplaceAll(s.key, ".", "_"))
}

func allSettings() []setting {
	return slices.Concat(commonSettings(), watchSettings(), clusterSettings())
}

func finishSettings() []setting {
	return []setting{
		{"on_finish", "", "after each run, give its summary as JSON to this command: a `LIST` such as '[notify, --beamline, p21]'", cobra.NoFileCompletions,
			func(m *machine, text string) (err error) {
				m.onFinish.words, err = parseList(text)
				return err
			}},
		{"on_finish_timeout", "60s", "stop that command after this `TIME`", cobra.NoFileCompletions,
			func(m *machine, text string) error { return parseTime(&m.onFinish.limit, text) }},
	}
}

func watchSettings() []setting {
	return append(finishSettings(), setting{
		"settle", "60s", "take a scan that declares no length once it has been unchanged for this `TIME`", cobra.NoFileCompletions,
		func(m *machine, text string) error { return parseTime(&m.settle, text) },
	})
}

// anyCase is for a setting whose values are words of our own.
func anyCase(parse func(*machine, string) error) func(*machine, string) error {
	return func(m *machine, text string) error { return parse(m, strings.ToLower(text)) }
}

func commonSettings() []setting {
	levels, formats := []string{"debug", "info", "warn", "error"}, []string{"text", "json"}
	settings := []setting{
		{"device", automatic, "the `DEVICE`: auto, cpu, cuda[:N,...|:all] or hip[:N,...|:all]", completeDevices, parseDevice},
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
	for i := range settings {
		settings[i].parse = anyCase(settings[i].parse)
	}
	return settings
}

// parseList reads a list of arguments as YAML spells it. One word stands for a list of itself.
func parseList(text string) (words []string, _ error) {
	if words = strings.Fields(text); len(words) < 2 && !strings.HasPrefix(text, "[") {
		return words, nil
	}
	var items []yaml.Node
	if yaml.Unmarshal([]byte(text), &items) != nil || slices.ContainsFunc(items, func(n yaml.Node) bool { return n.Kind != yaml.ScalarNode }) {
		return nil, fmt.Errorf(`%q is not a list of arguments such as [first, "the second"]; no shell splits it`, text)
	}
	words = nil
	for _, item := range items {
		words = append(words, item.Value)
	}
	return words, nil
}

// parseTime takes a bare number as seconds.
func parseTime(into *time.Duration, text string) (err error) {
	clean := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if _, err := strconv.ParseFloat(clean, 64); err == nil {
		clean += "s"
	}
	if *into, err = time.ParseDuration(clean); err != nil || *into <= 0 {
		return fmt.Errorf("%q is not a time above zero, such as 30s or 5m", text)
	}
	return nil
}

func oneOf(text string, choices []string) error {
	if !slices.Contains(choices, text) {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
	}
	return nil
}

func parseDevice(m *machine, text string) error {
	if cards, err := parseList(text); err == nil { // a list in the settings file
		text = strings.Join(cards, ",")
	}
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

func addMachineFlags(cmd *cobra.Command, extra []setting) {
	for _, s := range slices.Concat(commonSettings(), extra) {
		cmd.Flags().String(s.flag(), s.initial, s.help)
		completeFlag(cmd, s.flag(), s.complete)
	}
	cmd.Flags().String("settings", "", "read machine settings from `FILE` (default ~/.config/jobrunner/settings.yaml)")
}

// readMachine takes each setting from its flag, or else the environment, or else the settings file.
func readMachine(flags *pflag.FlagSet) (m machine, err error) {
	v := viper.New()
	v.SetEnvPrefix(envPrefix)
	v.SetEnvKeyReplacer(strings.NewReplacer(".", "_"))
	v.AutomaticEnv()
	if err := v.BindPFlag("settings", flags.Lookup("settings")); err != nil {
		return m, err
	}
	file, err := readSettingsFile(cmp.Or(v.GetString("settings"), findSettingsFile()))
	if err != nil {
		return m, err
	}
	mistakes := []error{v.MergeConfigMap(file)}
	for _, s := range allSettings() {
		flag := flags.Lookup(s.flag())
		if flag == nil {
			continue // it is another command's
		}
		source := s.variable()
		if flag.Changed {
			source = "--" + flag.Name
		}
		mistakes = append(mistakes, v.BindPFlag(s.key, flag), s.read(&m, v.Get(s.key), source))
	}
	return m, errors.Join(mistakes...)
}

func (s setting) read(m *machine, value any, source string) error {
	text := fmt.Sprint(value)
	if list, ok := value.([]any); ok {
		spelt, err := json.Marshal(list)
		if err != nil {
			return fmt.Errorf("%s: %v is not a list of words", source, list)
		}
		text = string(spelt)
	}
	if err := s.parse(m, strings.TrimSpace(text)); err != nil {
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
	for _, s := range allSettings() {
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
