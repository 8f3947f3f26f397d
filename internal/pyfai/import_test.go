package pyfai_test

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/array"

	"jobrunner/internal/pyfai"
	"jobrunner/internal/table"
	"jobrunner/internal/testenv"
	"jobrunner/internal/yamldoc"
	"jobrunner/pipeline"
	"jobrunner/stages"
)

func write(t testing.TB, path string, content []byte) string {
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestImportedPipelinesGiveTheWorkersCurves(t *testing.T) {
	dir := t.TempDir()
	if said, err := exec.Command(testenv.Python(t), "testdata/peer.py", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	var answers map[string]struct {
		Frame     string
		Azimuthal bool
		Columns   map[string][]float64
	}
	if testenv.ReadJSON(t, filepath.Join(dir, "answers.json"), &answers); len(answers) == 0 {
		t.Fatal("pyFAI gave no curves")
	}
	for name, answer := range answers {
		t.Run(name, func(t *testing.T) {
			reader := testenv.Must(table.Open(importAndRun(t, filepath.Join(dir, name+".json"), filepath.Join(dir, answer.Frame))))(t)
			defer func() { _ = reader.Close() }()
			rows := testenv.Must(reader.Read())(t)
			for column, want := range answer.Columns {
				got := table.Floats(rows.Column(rows.Schema().FieldIndices(column)[0]).(*array.List), 0)
				if len(got) != len(want) {
					t.Fatalf("%s has %d values, and pyFAI's %d", column, len(got), len(want))
				}
				tolerance := 2e-4 // pyFAI places pixels in float32
				if column == "sigma" && answer.Azimuthal {
					tolerance = 0.01 // and takes this variance in one pass, so that it depends on their order
				}
				for i := range want {
					// pyFAI writes 0 in an empty bin.
					if near := math.Abs(got[i]-want[i]) <= tolerance*math.Abs(want[i]); !near && (want[i] != 0 || !math.IsNaN(got[i])) {
						t.Fatalf("%s[%d] is %g, and pyFAI's %g", column, i, got[i], want[i])
					}
				}
			}
		})
	}
}

func importAndRun(t *testing.T, config, frame string) (curves string) {
	dir := t.TempDir()
	result := testenv.Must(pyfai.Import(config, filepath.Join(dir, "p.yaml"), []string{frame}))(t)
	if len(result.Unhonoured) > 0 {
		t.Errorf("not honoured: %v", result.Unhonoured)
	}
	for name, content := range result.Files {
		write(t, filepath.Join(dir, name), content)
	}
	loaded := testenv.Must(pipeline.Load(filepath.Join(dir, "p.yaml"), stages.Registry(), pipeline.Overrides{}))(t)
	runner := testenv.Must(pipeline.NewRunner(pipeline.Machine{Device: "cpu"}))(t)
	defer func() { _ = runner.Close() }()
	job := testenv.Must(runner.Run(t.Context(), loaded, pipeline.Options{}))(t).Jobs[0]
	if job.Status != pipeline.Done {
		t.Fatal(job.Reason)
	}
	return filepath.Join(loaded.Output(), "curves", job.Name+".parquet")
}

const base = `"nbpt_rad": 10, "dist": 0.1, "poni1": 0, "poni2": 0, "detector": "pilatus1m"`

// cases give, for settings added to base, the key that is not honoured or else a line of the pipeline.
var cases = map[string]struct{ refused, line string }{
	`"splineFile": "frelon.spline"`:                         {refused: "poni"},
	`"parallax": true`:                                      {refused: "poni"},
	`"version": 6`:                                          {refused: "version"},
	`"integrator_class": "FiberIntegrator"`:                 {refused: "integrator_class"},
	`"polarization_description": [0.9, 0.5]`:                {refused: "polarization_offset"},
	`"error_model": 4`:                                      {refused: "error_model"},
	`"val_dummy": 7`:                                        {refused: "val_dummy"},
	`"radial_range": [1, Infinity]`:                         {refused: "radial_range"},
	`"mask_file": "absent.edf"`:                             {refused: "mask_file"},
	`"dark_current": ["a.edf", "b.edf"]`:                    {refused: "dark_current"},
	`"method": ["pseudo", "lut", "cython"], "nbpt_azim": 9`: {refused: "method"},
	`"integrator_name": "medfilt1d"`:                        {refused: "integrator_method"},
	`"extra_options": {"absorption": 2}`:                    {refused: "extra_options.absorption"},
	`"new\nline": 1`:                                        {refused: "new\nline"},

	`"radial_range": [-Infinity, Infinity], "val_dummy": NaN`:                  {line: "split: bbox"},
	`"do_2D": false, "nbpt_azim": 360`:                                         {line: "unit: 2th_deg\n    split"},
	`"nbpt_azim": "36", "chi_discontinuity_at_0": true`:                        {line: "azimuth_bins: 36\n    azimuth_range: [0, 360]"},
	`"do_solid_angle": false`:                                                  {line: "solid_angle: false"},
	`"val_dummy": 65535`:                                                       {line: "above: 65534.99"},
	`"monitor_name": "counter/${i0}"`:                                          {line: `carry: {monitor: "counter/$${i0}"}`},
	`"integrator_method": "medfilt1d_ng", "extra_options": {"percentile": 30}`: {line: "percentile: 30"},
}

func importText(t testing.TB, text string) (*pyfai.Result, error) {
	dir := t.TempDir()
	return pyfai.Import(write(t, filepath.Join(dir, "c.json"), []byte(text)), filepath.Join(dir, "p.yaml"), nil)
}

func TestEverySettingIsHonouredOrNamed(t *testing.T) {
	for settings, want := range cases {
		result := testenv.Must(importText(t, "\ufeff{\r\n\t"+base+",\r\n\t"+settings+"}"))(t)
		var refused []string
		for _, remark := range result.Unhonoured {
			refused = append(refused, remark.Key)
		}
		if strings.Join(refused, " ") != want.refused || !strings.Contains(string(result.Files["p.yaml"]), want.line) {
			t.Errorf("%s gives\n%s", settings, result.Files["p.yaml"])
		}
	}
}

func TestMalformedSettingsAreErrors(t *testing.T) {
	for text, want := range map[string]string{
		`{"nbpt_rad": "many"}`:                  "nbpt_rad is many",
		`{` + base + `, "do_mask": "perhaps"}`:  "do_mask is perhaps",
		`{` + base + `, "radial_range": [1]}`:   "radial_range is [1]",
		`[1, 2]`:                                "not a JSON configuration",
		`{"npt_ip": 100, "unit_ip": "qip_nm"}`:  "no nbpt_rad",
		`{"nbpt_rad": 10, "unit": "q_nm^-1", "`: "not a JSON configuration",
	} {
		if _, err := importText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}

func FuzzImport(f *testing.F) {
	for settings := range cases {
		f.Add("{" + base + ", " + settings + "}")
	}
	f.Fuzz(func(t *testing.T, text string) {
		result, err := importText(t, text)
		if err != nil {
			return
		}
		root, problems := yamldoc.Parse(result.Files["p.yaml"], "p.yaml", ".")
		if len(problems) > 0 || !slices.EqualFunc(root.Entries, []string{"version", "output", "stages"}, func(e yamldoc.Entry, key string) bool { return e.Key == key }) {
			t.Errorf("%v in\n%s", problems, result.Files["p.yaml"])
		}
	})
}
