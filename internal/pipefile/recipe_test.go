package pipefile

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"jobrunner/internal/flow"
)

const sampled = head + `per_job: samples.csv
vars: {mm: 1}
stages:
  - {use: load, log: "${job.dir}/${job.stem}.csv"}
  - {use: integrate, poni: "${poni}", scale: "${mm}"}
  - {use: write, table: curves}
`

func TestSampleSheet(t *testing.T) {
	workIn(t, "near.poni", "raw/a1.h5", "raw/a2.h5", "raw/b.h5", "raw/c.h5", "raw/d.h5", "raw/e.h5", "raw/f.h5")
	put(t, "samples.csv", "\ufeffMay run;;\r\n\r\nJob;mm;poni\r\na*;1,50;near.poni\r\nraw__b;;near.poni\r\nc.h5;2;far.poni\r\nraw/d.h5;2;x\r\n[d];2;x\r\nf;2;\r\n")
	p := mustLoad(t, sampled, Overrides{})
	a1, a2, b := stagesOf(t, p.Jobs[0]), stagesOf(t, p.Jobs[1]), stagesOf(t, p.Jobs[2])
	contains(t, settingsText(t, a1, p.Root), "load.log=a1.csv ${job.dir}/${job.stem}.csv\n", "integrate.scale=1.5 ${mm}\n", "integrate.poni=<near.poni> ${poni}\n", "integrate.bins=100\n")
	contains(t, settingsText(t, b, p.Root), "integrate.scale=1 ${mm}\n")
	if a1[1].Stage != a2[1].Stage || a1[1].Stage == b[1].Stage || a1[2].Stage != b[2].Stage {
		t.Error("exactly the stages with equal settings must be shared")
	}
	if got := a2[0].Values.DataFile("log").Path(p.Jobs[1].Input); got != filepath.Join(p.Dir, "raw/a2.csv") {
		t.Errorf("got %s", got)
	}
	if c := p.Jobs[0].Columns(); len(c) != 2 || c[0].Label().Float(0) != 1.5 || c[1].Label().Text(0) != "near.poni" || !math.IsNaN(p.Jobs[2].Columns()[0].Label().Float(0)) {
		t.Errorf("got %+v", c)
	}
	for i, want := range []string{"(with line 6 of samples.csv)", "lines 7 (raw/d.h5) and 8 ([d]) both match", `no row matches the job "raw__e"`, `column "poni" is empty`} {
		_, err := p.Jobs[3+i].Stages()
		contains(t, fmt.Sprint(err), want)
	}
	_, err := load(t, sampled, Overrides{Vars: []string{"mm=2"}})
	contains(t, fmt.Sprint(err), `"mm" is a column of samples.csv`)
}

const branching = head + `stages:
  - {use: load, carry: {z: /z, a: "$${a}"}, log: "${job.name}.csv"}
  - {use: integrate, id: coarse}
  - {use: write, table: coarse}
  - {use: integrate, from: load, poni: det.poni, bins: 1e3, range: [1, 2.50]}
  - {use: write, table: plain}
  - {use: subtract, reference: buffers/*.h5}
  - {use: write, table: net}
`

const netSettings = `load.use=load v1
load.carry.a=${a}
load.carry.z=/z
load.log=raw__a.csv ${job.name}.csv
integrate.use=integrate v2
integrate.from=load
integrate.bins=1000
integrate.poni=<det.poni>
integrate.range=[1, 2.5]
subtract.use=subtract v1
subtract.from=integrate
subtract.reference=buffers/b2.h5, buffers/b10.h5
write_net.use=write v1
write_net.from=subtract
write_net.table=net
`

func TestRebuildAfterMovingAndDeleting(t *testing.T) {
	dir := workIn(t, "raw/a.h5", "det.poni", "new.poni", "buffers/b10.h5", "buffers/b2.h5")
	p := mustLoad(t, branching, Overrides{})
	stages := Upstream(stagesOf(t, p.Jobs[0]), "write_net")
	if got := settingsText(t, stages, p.Root); got != netSettings {
		t.Fatalf("got\n%s", got)
	}
	descriptions, err := Describe(stages, p.Root, byContent)
	must(t, err)
	record, err := json.Marshal(descriptions)
	must(t, err)
	if strings.Contains(string(record), dir) {
		t.Errorf("an absolute path is in %s", record)
	}

	root := dir + "-moved"
	must(t, os.Rename(dir, root))
	t.Chdir(root)
	must(t, os.Rename("det.poni", "kept<det.poni>"))
	must(t, os.Remove("p.yaml"))
	put(t, "buffers/later.h5", "")
	locate := func(name string) (flow.File, error) { return flow.File{Path: filepath.Join(root, "kept"+name)}, nil }
	var read []Description
	must(t, json.Unmarshal(record, &read))

	again, err := Rebuild(read, testRegistry(t), root, locate, nil)
	must(t, err)
	if got := settingsText(t, again, root); got != netSettings || again[0].Values.Map("carry")[0].Name != "z" {
		t.Errorf("got\n%s", got)
	}
	changed, err := Rebuild(read, testRegistry(t), root, locate, []string{"integrate.poni=new.poni", "load.log=x.csv"})
	must(t, err)
	contains(t, settingsText(t, changed, root), "integrate.poni=<new.poni>\n", "load.log=x.csv\n")
}

func TestAStageThatAFieldNamesIsInTheRecipe(t *testing.T) {
	workIn(t, "raw/a.h5")
	pipeline := func(like string) string {
		return head + "stages: [{use: load}, {use: mask}, {use: integrate, from: load, like: " + like + "}, {use: write, table: t}]\n"
	}
	p := mustLoad(t, pipeline("mask"), Overrides{})
	described, err := Describe(Upstream(stagesOf(t, p.Jobs[0]), "write_t"), p.Root, byContent)
	must(t, err)
	rebuilt, err := Rebuild(described, testRegistry(t), p.Root, nil, nil)
	must(t, err)
	contains(t, settingsText(t, rebuilt, p.Root), "mask.use=mask v1\n", "integrate.from=load\n", "integrate.like=mask\n")
	contains(t, fmt.Sprint(rebuilt[2].Inputs()), "[load mask]")
	for like, want := range map[string]string{
		"maks": `did you mean "mask"`, "load": "is not a mask stage", "write_t": "does not come before", `"${job.name}"`: "the same for every job",
	} {
		_, err := load(t, pipeline(like), Overrides{})
		contains(t, fmt.Sprint(err), want)
	}
}
