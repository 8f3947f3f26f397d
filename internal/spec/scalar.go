package spec

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"jobrunner/internal/flow"
	"jobrunner/internal/yamldoc"
)

func (d *Decoder) scalar(t Type, n *yamldoc.Node) (any, error) {
	switch t.kind {
	case KindBool:
		value, _ := truth(n)
		return value, nil
	case KindInt:
		return t.whole(n)
	case KindFloat:
		return t.number(n)
	case KindFile:
		return d.file(t, n)
	case KindDataFile:
		return d.jobFile(n), nil
	case KindChoice:
		if !slices.Contains(t.choices, n.Text) {
			return nil, fmt.Errorf("unknown choice %q; %s", n.Text, yamldoc.Suggest(n.Text, t.choices))
		}
	default:
		if t.pattern != nil && !t.pattern.MatchString(n.Text) {
			return nil, fmt.Errorf("%q must be %s", n.Text, t.patternHelp)
		}
	}
	return n.Text, nil
}

func (d *Decoder) file(t Type, n *yamldoc.Node) (flow.File, error) {
	locate := FindFile
	if d.Locate != nil {
		locate = d.Locate
	}
	file, err := locate(n)
	if err == nil && t.companion != nil && file.Companion == "" {
		file.Companion = t.companion(file.Path)
	}
	return file, err
}

// truth also takes the words of YAML 1.1, which Python users write, but only where a bool is expected.
func truth(n *yamldoc.Node) (value, ok bool) {
	switch strings.ToLower(n.Text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// number reads 010 as ten, not as octal, and -0 as 0.
func (t Type) number(n *yamldoc.Node) (float64, error) {
	text := strings.ReplaceAll(n.Text, "_", "")
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		var prefixed int64
		prefixed, err = strconv.ParseInt(text, 0, 64)
		x = float64(prefixed)
	}
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, fmt.Errorf("%s is not a finite number", n)
	}
	if !t.allows(x) {
		return 0, fmt.Errorf("%s is out of bounds: it must be %s", n, t.bounds())
	}
	if x == 0 {
		return 0, nil
	}
	return x, nil
}

func (t Type) whole(n *yamldoc.Node) (int, error) {
	x, err := t.number(n)
	switch {
	case err != nil:
		return 0, err
	case x != math.Floor(x):
		return 0, fmt.Errorf("%s is not a whole number", n)
	case math.Abs(x) >= 1<<53:
		return 0, fmt.Errorf("%s is too large", n)
	}
	return int(x), nil
}

func (t Type) allows(x float64) bool {
	return (t.min == nil || x >= *t.min) && (t.above == nil || x > *t.above) && (t.max == nil || x <= *t.max)
}

func (t Type) checkLength(n int) error {
	if !t.allows(float64(n)) {
		return fmt.Errorf("it has %d items, and must have %s", n, t.bounds())
	}
	return nil
}

var decimalComma = regexp.MustCompile(`^[-+]?\d+,\d+$`)

// advice names the likely cause when text stands where a number belongs.
func (t Type) advice(n *yamldoc.Node) string {
	switch {
	case n.Kind != yamldoc.Text || t.kind != KindInt && t.kind != KindFloat:
	case yamldoc.KindOf(n.Text) == yamldoc.Number:
		return "; remove the quotes"
	case decimalComma.MatchString(n.Text):
		return "; numbers have a decimal point and no commas"
	}
	return ""
}

// jobFile keeps a path made from ${job.dir} relative, so that it survives moving the data.
func (d *Decoder) jobFile(n *yamldoc.Node) JobFile {
	if relative, err := filepath.Rel(d.JobDir, n.Text); err == nil && n.Template != "" && strings.HasPrefix(n.Text, d.JobDir+"/") {
		return JobFile(relative)
	}
	return JobFile(filepath.Clean(n.Text))
}

// FindFile finds the existing file that a node names.
func FindFile(name *yamldoc.Node) (flow.File, error) {
	file := flow.File{Path: name.Path(), Name: name.Text}
	info, err := os.Stat(file.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return file, fmt.Errorf("the file %s does not exist%s", file.Path, nearestFile(file.Path))
	case err != nil:
		return file, err
	case !info.Mode().IsRegular():
		return file, fmt.Errorf("%s is not a file", file.Path)
	}
	return file, nil
}

func nearestFile(path string) string {
	const most = 200 // beside raw data there may be millions
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return ""
	}
	names, _ := folder.Readdirnames(most)
	_ = folder.Close()
	slices.Sort(names)
	if name, ok := yamldoc.Nearest(filepath.Base(path), names); ok && name != filepath.Base(path) {
		return fmt.Sprintf("; did you mean %q?", name)
	}
	return ""
}
