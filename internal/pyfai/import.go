// Package pyfai turns a configuration of pyFAI-integrate or of pyFAI's Worker, in any version, into a pipeline.
package pyfai

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const newestVersion = 5

// Result is a pipeline that has yet to be written.
type Result struct {
	// Files are the pipeline and its calibration, by their names in the pipeline's folder.
	Files map[string][]byte `json:"-"`
	// Unhonoured are the settings that the pipeline does not follow, and Notes how it follows others.
	Unhonoured []Remark `json:"unhonoured"`
	Notes      []Remark `json:"notes"`
}

// Remark is about one of pyFAI's settings.
type Remark struct {
	Key  string `json:"key"`
	Text string `json:"text"`
}

func (r Remark) String() string { return r.Key + ": " + r.Text }

type importer struct {
	config
	Result
	from, to string // the folders of the configuration and of the pipeline
	stem     string // of the files to write
	stages   []byte
}

// Import translates a configuration into the pipeline that is to be saved as target, with the given inputs.
func Import(path, target string, inputs []string) (*Result, error) {
	c, err := readConfig(path)
	if err != nil {
		return nil, err
	}
	if c.values["nbpt_rad"] == nil {
		return nil, fmt.Errorf("%s has no nbpt_rad, so it does not configure an azimuthal integration", path)
	}
	name := filepath.Base(target)
	m := &importer{
		config: c, Result: Result{Files: map[string][]byte{}, Unhonoured: []Remark{}, Notes: []Remark{}},
		from: filepath.Dir(path), stem: strings.TrimSuffix(name, filepath.Ext(name)),
	}
	if m.to, err = filepath.Abs(filepath.Dir(target)); err != nil {
		return nil, err
	}
	m.translate()
	m.Files[name] = m.pipeline(filepath.Base(path), inputs)
	if err := errors.Join(*c.mistakes...); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &m.Result, nil
}

func (m *importer) translate() {
	if version := m.number("version"); version > newestVersion {
		m.refuse("version", "%g is newer than %d, the last that is known; check the pipeline", version, newestVersion)
	}
	if class := m.text("integrator_class"); class != "" && class != "AzimuthalIntegrator" {
		m.refuse("integrator_class", "there is nothing like %s; the pipeline integrates by azimuth", class)
	}
	m.dropSwitchedOff()
	var carry, normalize []field
	if monitor := m.text("monitor_name"); monitor != "" {
		carry, normalize = []field{{"carry", "{monitor: " + quote(monitor) + "}"}}, []field{{"monitor", "monitor"}}
	}
	if divisor := m.number("normalization_factor"); finite(divisor) && divisor != 0 && divisor != 1 {
		normalize = append(normalize, field{"factor", 1 / divisor})
	}
	m.stage("load_frames", carry...)
	m.stageIfNeeded("mask", append(m.mask(), m.dummy()...))
	m.stageIfNeeded("correct", append(m.image("dark", "dark_current"), m.image("flat", "flat_field")...))
	m.stage("integrate", m.integration()...)
	m.stageIfNeeded("normalize", normalize)
	m.stage("write", field{"table", "curves"})
	m.take("application", "opencl_device", "shape") // none of these decides a value
	m.refuseTheRest(m.config, "")
}

func (m *importer) refuse(key, format string, args ...any) {
	m.Unhonoured = append(m.Unhonoured, Remark{key, fmt.Sprintf(format, args...)})
}

func (m *importer) note(key, format string, args ...any) {
	m.Notes = append(m.Notes, Remark{key, fmt.Sprintf(format, args...)})
}

func (m *importer) refuseTheRest(c config, prefix string) {
	for _, key := range slices.Sorted(maps.Keys(c.values)) {
		if value := c.text(key); value != "" {
			m.refuse(prefix+key, "this setting (%.60s) is not known", value)
		}
	}
}

// dummy masks from the marker outwards, which is the same wherever the marker lies beyond all measurements.
func (m *importer) dummy() []field {
	const margin, leastTypeMaximum = 1.0 / 1024, math.MaxInt16
	value, delta := m.number("val_dummy", "dummy"), math.Abs(or(m.number("delta_dummy"), 0))
	switch {
	case !finite(value): // NaN and infinity are never valid
		return nil
	case value <= 0:
		m.note("val_dummy", "every value up to %g is masked, not only those near %g", value+delta, value)
		return []field{{"below", value + delta + margin}}
	case value >= leastTypeMaximum:
		m.note("val_dummy", "every value from %.10g is masked, not only those near %.10g", value-delta, value)
		return []field{{"above", value - delta - margin}}
	}
	m.refuse("val_dummy", "%g lies among measured values, and mask leaves out only those below or above a limit", value)
	return nil
}

// field is a line of a stage. A string is YAML already.
type field struct {
	name  string
	value any
}

func (m *importer) stage(use string, fields ...field) {
	m.stages = fmt.Appendf(m.stages, "  - use: %s\n", use)
	for _, f := range fields {
		m.stages = fmt.Appendf(m.stages, "    %s: %v\n", f.name, f.value)
	}
}

func (m *importer) stageIfNeeded(use string, fields []field) {
	if len(fields) > 0 {
		m.stage(use, fields...)
	}
}

// quote keeps text from being read as YAML or as a variable.
func quote(text string) string { return strconv.Quote(strings.ReplaceAll(text, "${", "$${")) }

func (m *importer) pipeline(source string, inputs []string) (text []byte) {
	comment := func(line string) {
		quoted := strconv.Quote(line)
		text = fmt.Appendf(text, "# %s\n", strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`))
	}
	comment("Imported from pyFAI's " + source + ".")
	for _, remark := range m.Unhonoured {
		comment("NOT HONOURED " + remark.String())
	}
	for _, remark := range m.Notes {
		comment(remark.String())
	}
	text = append(text, "version: 1\n"...)
	if len(inputs) == 0 {
		comment("inputs: [raw/*.h5]    or name them after the pipeline, on the command line")
	} else {
		text = append(text, "inputs:\n"...)
	}
	for _, input := range inputs {
		text = fmt.Appendf(text, "  - %s\n", m.spell(input))
	}
	return fmt.Appendf(text, "output: reduced\nstages:\n%s", m.stages)
}

// spell gives a path from the working folder as the pipeline has to name it.
func (m *importer) spell(path string) string {
	if absolute, err := filepath.Abs(path); err == nil && !filepath.IsAbs(path) {
		path, _ = filepath.Rel(m.to, absolute) // it cannot fail between absolute paths
	}
	return quote(path)
}
