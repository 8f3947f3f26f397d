package pyfai

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"jobrunner/internal/yamldoc"
)

// config is settings that are taken out one by one, so that those which nothing understood are left.
type config struct {
	values   map[string]any
	mistakes *[]error
}

// readConfig reads JSON as YAML, which unlike encoding/json lets Python's Infinity and NaN through.
func readConfig(path string) (config, error) {
	c := config{mistakes: new([]error)}
	content, err := yamldoc.ReadFile(path)
	if err != nil {
		return c, err
	}
	if err := yaml.Unmarshal(content, &c.values); err != nil {
		return c, fmt.Errorf("%s is not a JSON configuration as pyFAI saves it: %w", path, err)
	}
	return c, nil
}

// take removes the keys, which are one setting's names in different versions, and gives the first value.
func (c config) take(keys ...string) (value any) {
	for _, key := range keys {
		if found := c.values[key]; value == nil && found != "" {
			value = found
		}
		delete(c.values, key)
	}
	return value
}

func (c config) wrong(key string, value any, want string) {
	*c.mistakes = append(*c.mistakes, fmt.Errorf("%s is %.60s, but must be %s", key, fmt.Sprint(value), want))
}

func (c config) text(keys ...string) string {
	if value := c.take(keys...); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

// toNumber gives NaN for nothing. Early versions kept numbers as text.
func (c config) toNumber(key string, value any) float64 {
	if value == nil {
		return math.NaN()
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(value)), 64)
	if err != nil {
		c.wrong(key, value, "a number")
		return math.NaN()
	}
	return number
}

func (c config) number(keys ...string) float64 { return c.toNumber(keys[0], c.take(keys...)) }

// pair gives two NaNs for nothing. A lone number is the first of the two.
func (c config) pair(keys ...string) (first, second float64) {
	value := c.take(keys...)
	list, isList := value.([]any)
	if !isList || len(list) != 2 {
		list = []any{value, nil}
	}
	return c.toNumber(keys[0], list[0]), c.toNumber(keys[0], list[1])
}

func (c config) flag(absent bool, keys ...string) bool {
	text := c.text(keys...)
	if text == "" {
		return absent
	}
	on, err := strconv.ParseBool(text)
	if err != nil {
		c.wrong(keys[0], text, "true or false")
	}
	return on
}

// object takes a map, or else leaves the key and gives an empty one.
func (c config) object(key string) (_ config, ok bool) {
	values, ok := c.values[key].(map[string]any)
	if ok {
		delete(c.values, key)
	}
	return config{values, c.mistakes}, ok
}

// switches are the check boxes of pyFAI's window, which keeps the values behind those that are off.
var switches = map[string][]string{
	"do_mask":            {"mask_file", "mask_image"},
	"do_dark":            {"dark_current", "dark_current_image"},
	"do_flat":            {"flat_field", "flat_field_image"},
	"do_dummy":           {"val_dummy", "dummy", "delta_dummy"},
	"do_2D":              {"nbpt_azim"},
	"do_polarization":    {"polarization_description", "polarization_factor", "polarization_offset"},
	"do_radial_range":    {"radial_range", "radial_range_min", "radial_range_max"},
	"do_azimuthal_range": azimuthKeys,
	"do_azimuth_range":   azimuthKeys,
}

var azimuthKeys = []string{"azimuth_range", "azimuth_range_min", "azimuth_range_max", "azimuthal_range_min", "azimuthal_range_max"}

func (c config) dropSwitchedOff() {
	for name, keys := range switches {
		if !c.flag(true, name) {
			c.take(keys...)
		}
	}
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// or gives the first number unless it is NaN.
func or(x, otherwise float64) float64 {
	if math.IsNaN(x) {
		return otherwise
	}
	return x
}
