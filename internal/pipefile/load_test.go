package pipefile

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"jobrunner/internal/testenv"
)

func TestEveryMistakeAtOnce(t *testing.T) {
	dir := workIn(t, "raw/a.h5", "det.poni")
	_, err := load(t, `vars: {night: 1}
inputs: [raw/*.h5, raw/*.nxs]
ouput: out
stages:
  - use: load
  - use: integrate
    bnis: 5
    poni: dte.poni
    scale: ${nihgt}
  - use: mask
  - use: wirte
  - {use: write, table: curves, from: integrat}
  - {use: write, table: Curves, from: last}
  - {use: write, table: curves, from: integrate, id: last}
  - {use: write, table: ../x}
`, Overrides{Vars: []string{"nigt=2"}, Sets: []string{"integrate.bins=0", "lod.x=1", "bins=3"}})
	want := `--set bins=3: expected ID.FIELD=VALUE, such as integrate.bins=2000
--set integrate.bins=0: bins: 0 is out of bounds: it must be at least 1
--set lod.x=1: no stage has the id "lod"; did you mean "load"?
--var nigt=2: the pipeline's vars have no "nigt"; did you mean "night"?
p.yaml:2:20: no file matches DIR/raw/*.nxs
p.yaml:3:1: unknown field "ouput"; did you mean "output"?
p.yaml:7:5: unknown field "bnis"; did you mean "bins"?
p.yaml:8:11: poni: the file DIR/dte.poni does not exist; did you mean "det.poni"?
p.yaml:9:12: unknown variable "nihgt"; did you mean "night"?
p.yaml:10:5: mask takes frames, but "integrate" gives curves; name another stage with "from"
p.yaml:11:10: unknown stage "wirte"; did you mean "write"?
p.yaml:12:39: from: no stage has the id "integrat"; did you mean "integrate"?
p.yaml:13:25: the tables "Curves" and "curves" (line 12) differ only by case, and would share a folder on some file systems
p.yaml:13:39: from: "last" does not come before this stage
p.yaml:14:25: the table "curves" is already written on line 12
p.yaml:15:25: table: "../x" must be at most 60 letters, digits, _ and -, starting with a letter`
	if got := strings.ReplaceAll(fmt.Sprint(err), dir, "DIR"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func mistakes() map[string]string {
	doubling := "vars:\n  a0: x\n"
	for i := range 40 {
		doubling += fmt.Sprintf("  a%d: ['${a%d}', '${a%[2]d}']\n", i+1, i)
	}
	const write = "{use: write, table: t}]"
	return map[string]string{
		"":                                 "not a pipeline",
		head:                               `"stages" is missing`,
		head + "stages: [{Use: Load}]":     "small letters",
		"inputs: raw/a.h5\n" + tail:        "no output folder",
		"output: out\n" + tail:             "no inputs",
		head + "version: 2\n" + tail:       "it must be 1",
		head + "root: rwa\n" + tail:        "rwa is not a folder",
		head + "root: ${job.dir}\n" + tail: "only be used in a stage",
		head + "exclude: '*'\n" + tail:     "no input is left",
		head + doubling + tail:             "too many values",
		head + "vars: {a: '${b}', b: 'x${a}'}\n" + tail:                                                 "in terms of itself",
		head + "vars: {a: '${b'}\n" + tail:                                                              "never closed",
		head + "stages: [load]":                                                                         "a stage is a map",
		head + "stages: [{use: load}, {use: mask}]":                                                     "nothing is written",
		head + "stages: [{use: integrate}, " + write:                                                    "first stage must load",
		head + "stages: [{use: load}, {use: mask}, {use: integrate, from: load}, " + write:              `"mask" is never written`,
		head + "stages: [{use: load}, {use: mask}, {use: mask}, {use: integrate, from: mask}, " + write: "several stages are called",
		head + "stages: [{use: load}, {use: mask}, {use: integrate, from: [mask, load]}, " + write:      "takes one stage",
		head + "stages: [{use: load, id: a}, {use: integrate, id: a}, " + write:                         "already that of",
		head + "stages: [{use: load}, {use: integrate}, {use: subtract, reference: no.h5}, " + write:    "reference: no file matches",
		head + "stages: [{use: load}, {use: integrate}, {use: write, table: '${job.name}'}]":            "same for every job",
	}
}

func TestMistakes(t *testing.T) {
	workIn(t, "raw/a.h5")
	for text, want := range mistakes() {
		_, err := load(t, text, Overrides{})
		if got := fmt.Sprint(err); !strings.Contains(got, want) {
			t.Errorf("%.200s\ngot %.500s, want %q", text, got, want)
		}
	}
}

func TestVarsAndOverrides(t *testing.T) {
	dir := workIn(t, "raw/2026-12-25/a.h5", "here/new.poni", "here/b.h5")
	put(t, "p.yaml", `vars: {night: 2026-12-24, folder: "raw/${night}", n: 5, span: [1, 2], run: 007, det: x.poni}
inputs: ${folder}/*.h5
output: out/${night}-${run}
stages:
  - {use: load, carry: {a: "$${kept}"}}
  - {use: mask}
  - {use: mask}
  - {use: integrate, bins: "${n}", range: "${span}", poni: "${det}"}
  - {use: write, table: curves}
`)
	t.Chdir("here")
	vars := []string{"night=2026-12-25", "n=1e3", "span=[3, 4]"}
	for _, o := range []Overrides{
		{Vars: vars, Sets: []string{"integrate.poni=new.poni", "integrate.range.1=9", `load.carry."I.0"=/x`}},
		{Vars: append(vars, "det=./new.poni"), Sets: []string{"integrate.range=[3, 9]", `load.carry={a: "$${kept}", I.0: /x}`}},
	} {
		p, err := Load("../p.yaml", testRegistry(t), o)
		must(t, err)
		if p.Output != filepath.Join(dir, "out/2026-12-25-007") || !p.UsesSet || p.Jobs[0].Name != "raw__2026-12-25__a" {
			t.Errorf("got %+v, %+v", p, p.Jobs[0])
		}
		contains(t, settingsText(t, stagesOf(t, p.Jobs[0]), p.Root), "integrate.bins=1000\n", "integrate.range=[3, 9]\n",
			"integrate.poni=<here/new.poni>\n", "load.carry.a=${kept}\n", `load.carry."I.0"=/x`, "integrate.from=mask_2\n")

		o.Inputs, o.Output = []string{"b.h5"}, "trial"
		p, err = Load("../p.yaml", testRegistry(t), o)
		must(t, err)
		if p.Output != filepath.Join(dir, "here/trial") || p.Jobs[0].Source != "here/b.h5" {
			t.Errorf("got %+v, %+v", p, p.Jobs[0])
		}
	}
}

func FuzzLoad(f *testing.F) {
	for text := range mistakes() {
		if len(text) < 500 {
			f.Add(text, "integrate.range.0=1")
		}
	}
	f.Add(branching, "load.carry.x=[")
	dir, registry := f.TempDir(), testRegistry(f)
	put(f, filepath.Join(dir, "raw/a.h5"), "")
	f.Fuzz(func(t *testing.T, text, set string) {
		if strings.Contains(text+set, "**") || strings.Contains(text+set, "reference") {
			t.Skip("it could search the whole machine")
		}
		defer testenv.Frugal(t, 256<<20)()
		put(t, filepath.Join(dir, "p.yaml"), text)
		p, err := Load(filepath.Join(dir, "p.yaml"), registry, Overrides{Sets: strings.Fields(set), Inputs: []string{filepath.Join(dir, "raw/a.h5")}})
		if err != nil {
			return
		}
		for _, job := range p.Jobs {
			stages, _ := job.Stages()
			for _, s := range stages {
				if s.Stage == nil {
					t.Fatalf("%s was not built, and there is no error", s.ID)
				}
			}
		}
	})
}
