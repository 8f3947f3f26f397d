// Package provenance says how a table was made: by which recipe, and from which files.
package provenance

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/zeebo/xxh3"

	"jobrunner/internal/pipefile"
	"jobrunner/internal/spec"
)

// Recipe is all that decides a table's values, apart from the raw data. It does not change once it is made.
type Recipe struct {
	Root     string                 `json:"root"` // as seen from the pipeline file
	Settings Settings               `json:"settings"`
	Stages   []pipefile.Description `json:"stages"`
	Columns  []pipefile.Column      `json:"columns,omitempty"` // the job's row of the sample sheet
}

// Settings is a recipe as a flat list, in which calibration files are named by their content.
type Settings []spec.Setting

// NewRecipe describes the stages above a table. Raw files lie under rootPath, for which root stands.
func NewRecipe(stages []pipefile.Stage, columns []pipefile.Column, root, rootPath string, file pipefile.FileNamer) (*Recipe, error) {
	settings, err := pipefile.Settings(stages, rootPath, file)
	if err != nil {
		return nil, err
	}
	r := &Recipe{Root: root, Columns: columns, Settings: append(Settings{{Key: "root", Value: root}}, settings...)}
	for _, c := range columns {
		r.Settings = append(r.Settings, cellSetting(c))
	}
	r.Stages, err = pipefile.Describe(stages, rootPath, file)
	return r, err
}

func cellSetting(c pipefile.Column) spec.Setting {
	kind := "text"
	if c.Numeric {
		kind = "a number"
	}
	return spec.Setting{Key: "per_job." + spec.QuoteKey(c.Name), Value: c.Value, PerJob: kind + " from the sheet"}
}

// HasNumbers reports whether Shared settings have a numeric column of the sample sheet with this name.
func (s Settings) HasNumbers(column string) bool {
	cell := cellSetting(pipefile.Column{Name: column, Numeric: true})
	return s.byKey()[cell.Key] == cell.PerJob
}

// Shared is what the jobs of one table folder have in common: a value that differs from job to job gives way to its source.
func (s Settings) Shared() Settings {
	shared := make(Settings, len(s))
	for i, setting := range s {
		shared[i] = spec.Setting{Key: setting.Key, Value: cmp.Or(setting.PerJob, setting.Value)}
	}
	return shared
}

// Digest is equal for equal keys and values, in whatever order.
func (s Settings) Digest() string {
	var sum xxh3.Uint128
	for _, setting := range s {
		h := xxh3.HashString128(setting.Key + "\x00" + setting.Value)
		sum.Hi, sum.Lo = sum.Hi+h.Hi, sum.Lo+h.Lo
	}
	return fmt.Sprintf("%x", sum.Bytes())
}

// Change is a setting that differs between two recipes. A side that lacks it is empty.
type Change struct {
	Key string `json:"key"`
	Old string `json:"old"`
	New string `json:"new"`
}

// Changes lists how s differs from old. A stage that only one of them has counts once, not once for each field.
func (s Settings) Changes(old Settings) (changes []Change) {
	before, after := old.byKey(), s.byKey()
	speaks := func(key string, own, other map[string]string) bool {
		id, _, _ := strings.Cut(key, ".")
		return key == id+".use" || own[id+".use"] == "" || other[id+".use"] != ""
	}
	for _, setting := range s {
		if was, ok := before[setting.Key]; (!ok || was != setting.Value) && speaks(setting.Key, after, before) {
			changes = append(changes, Change{setting.Key, was, setting.Value})
		}
	}
	for _, setting := range old {
		if _, ok := after[setting.Key]; !ok && speaks(setting.Key, before, after) {
			changes = append(changes, Change{Key: setting.Key, Old: setting.Value})
		}
	}
	return changes
}

func (s Settings) byKey() map[string]string {
	values := make(map[string]string, len(s))
	for _, setting := range s {
		values[setting.Key] = setting.Value
	}
	return values
}

var calibrationName = regexp.MustCompile(`^[0-9a-f]{64}(\.[^/]*)?$`)

// IsCalibration reports whether a value names a calibration file: the SHA-256 of its content, then its extension.
func IsCalibration(value string) bool { return calibrationName.MatchString(value) }

// CompanionMark parts a calibration file's name from that of its companion. No file's name can hold it.
const CompanionMark = "/"

// Spell shortens a setting's value for people.
func Spell(value string) string {
	names := strings.Split(value, CompanionMark)
	for i, name := range names {
		if !IsCalibration(name) {
			return cmp.Or(value, "(none)")
		}
		names[i] = name[:8]
	}
	return "sha256:" + strings.Join(names, "+")
}

func (c Change) String() string {
	before, _, _ := strings.Cut(c.Old, CompanionMark)
	after, _, _ := strings.Cut(c.New, CompanionMark)
	if IsCalibration(before) && IsCalibration(after) {
		return fmt.Sprintf("%s content changed (%s -> %s)", c.Key, Spell(c.Old), Spell(c.New))
	}
	return fmt.Sprintf("%s %s -> %s", c.Key, Spell(c.Old), Spell(c.New))
}
