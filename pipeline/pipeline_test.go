package pipeline_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/provenance"
	"jobrunner/internal/testscan"
	"jobrunner/pipeline"
	"jobrunner/stages"
)

func writeRamp(dir string, frames int) {
	_, err := testscan.Write(dir, "ramp", testscan.Scan{Height: 8, Width: 8, Frames: frames, FramesPerFile: 2, Pixels: func(frame int, pixels []float64) {
		for i := range pixels {
			pixels[i] = float64(frame)
		}
	}})
	must(err)
}

func folderWithScan() string {
	dir, err := os.MkdirTemp("", "example")
	must(err)
	writeRamp(dir, 5)
	return dir
}

// run runs the stages on the scans in dir, and expects the one job to end as its status and reason begin.
func run(t *testing.T, dir string, registry pipeline.Registry, stages, want string) pipeline.Job {
	t.Helper()
	path := filepath.Join(dir, "pipeline.yaml")
	must(os.WriteFile(path, []byte("inputs: ['*_master.h5']\noutput: out\nstages: ["+stages+"]"), 0o666))
	p, err := pipeline.Load(path, registry, pipeline.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	runner, err := pipeline.NewRunner(pipeline.Machine{Device: "cpu"})
	must(err)
	result, err := runner.Run(t.Context(), p, pipeline.Options{})
	if must(runner.Close()); err != nil {
		t.Fatal(err)
	}
	job := result.Jobs[0]
	if got := string(job.Status) + ": " + job.Reason; !strings.HasPrefix(got, want) {
		t.Fatalf("the job is %q, want %q", got, want)
	}
	return job
}

func TestAnEigerScanWithALateDataFile(t *testing.T) {
	dir := t.TempDir()
	writeRamp(dir, 5)
	late := filepath.Join(dir, testscan.DataFile("ramp", 2))
	must(os.Rename(late, late+".away"))
	const rest = ", {use: frame_stats}, {use: write, table: stats}"
	run(t, dir, stages.Registry(), "{use: load_frames}"+rest, "incomplete")

	const partial = "{use: load_frames, allow_partial: true}" + rest
	if job := run(t, dir, stages.Registry(), partial, "done"); job.Expected != 5 || job.Used != 3 || job.Rejected != 2 {
		t.Errorf("the account is %+v", job.Account)
	}
	if made, err := provenance.Read(filepath.Join(dir, "out/stats/ramp.parquet")); err != nil || len(made.Partial) == 0 || len(made.Files) != 3 {
		t.Errorf("the metadata are %+v, %v", made, err)
	}
	must(os.Rename(late+".away", late))
	run(t, dir, stages.Registry(), partial, "done: input arrived: "+filepath.Base(late))
	must(os.Remove(late))
	if job := run(t, dir, stages.Registry(), partial, "up_to_date"); job.Used != 5 {
		t.Errorf("the account is %+v", job.Account)
	}
}

func TestAFolderOfFilesIsReplacedWhole(t *testing.T) {
	dir := t.TempDir()
	const pictures = "{use: load_frames}, {use: write, table: frames, format: png}"
	count := func(pattern string, want int) {
		t.Helper()
		if files, _ := filepath.Glob(filepath.Join(dir, "out", pattern)); len(files) != want {
			t.Fatalf("%s matches %q, want %d files", pattern, files, want)
		}
	}
	writeRamp(dir, 5)
	run(t, dir, stages.Registry(), pictures, "done: new input")
	run(t, dir, stages.Registry(), pictures, "up_to_date")
	writeRamp(dir, 3)
	run(t, dir, stages.Registry(), pictures, "done: input changed")
	count("frames/*", 1)
	count("frames/ramp/*.png", 3)
	count("_old/*/frames/ramp/*.png", 5)

	files, _ := filepath.Glob(filepath.Join(dir, "out/frames/ramp/*"))
	must(os.Remove(files[0]))
	run(t, dir, stages.Registry(), pictures, "done: table file changed")
}

func TestAHostStageIsPartOfTheRecipeAndFailsOnlyItsJob(t *testing.T) {
	dir := t.TempDir()
	writeRamp(dir, 5)
	registry, liar := stages.Registry(), brightFrames
	liar.Name, liar.Start = "liar", func(map[string]any, *arrow.Schema) (pipeline.Transform, error) {
		return pipeline.Transform{
			Schema: arrow.NewSchema(nil, nil),
			Write:  func(record arrow.Record, emit func(arrow.Record) error) error { return emit(record) },
		}, nil
	}
	must(pipeline.Register(&registry, brightFrames))
	must(pipeline.Register(&registry, liar))
	with := func(stage string) string {
		return "{use: load_frames}, {use: frame_stats}, " + stage + ", {use: write, table: t}"
	}
	run(t, dir, registry, with("{use: bright_frames}"), "done")
	run(t, dir, registry, with("{use: bright_frames, level: 2}"), "done: bright_frames.level 1 -> 2")
	run(t, dir, registry, with("{use: bright_frames}, {use: bright_frames, id: again}"), "failed: again: it needs the column mean")
	if job := run(t, dir, registry, with("{use: liar}"), "failed"); !strings.Contains(job.Reason, "not the one that it declared") {
		t.Errorf("the reason is %q", job.Reason)
	}

	odd := brightFrames
	odd.Name, odd.Fields = "odd", map[string]pipeline.Field{"list": {Default: []int{1}}}
	for _, stage := range []pipeline.HostStage{brightFrames, odd, {Name: "idle"}} {
		if pipeline.Register(&registry, stage) == nil {
			t.Errorf("%s was accepted", stage.Name)
		}
	}
}
