package stages_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"jobrunner/internal/testenv"
	"jobrunner/pipeline"
)

func TestTypoInTheSheetMovesNoTable(t *testing.T) {
	for _, use := range []string{"use: normalize, thickness: mm", "use: derive, columns: {cm: mm / 10}"} {
		l := newLab(t)
		l.exact("scan_a", 100, 1)
		path, output := l.pipeline([]string{"use: load_frames", binRadially, use, writeResult}), l.TempDir()
		l.file("pipeline.yaml", append(testenv.Must(os.ReadFile(path))(t), "per_job: sheet.csv\n"...))
		run := func(row string) (*pipeline.Result, error) {
			l.file("sheet.csv", []byte("job,mm,note\nscan_a,1.5,1\n"+row))
			return runPipeline(path, output, pipeline.Machine{Device: "cpu"})
		}
		testenv.Must(run(""))(t)
		l.exact("scan_b", 100, 1)
		if _, err := run("scan_b,1.0mm,2\n"); err == nil || !strings.Contains(err.Error(), `sheet.csv, line 3 has "1.0mm"`) {
			t.Errorf("with %q, the error is %v", use, err)
		}
		testenv.Must(os.Stat(filepath.Join(output, "result/scan_a.parquet")))(t)
		if result := testenv.Must(run("scan_b,1.0,2b\n"))(t); *result.ExitStatus != 0 {
			t.Errorf("a column that no stage uses may become text, but the jobs are %v", result.Jobs)
		}
	}
}

func TestEditedFileInAJobsFolderIsMadeAgain(t *testing.T) {
	l := newLab(t)
	l.exact("scan", 100, 1, 1)
	path, output := l.pipeline([]string{"use: load_frames", binRadially, "use: write, table: text, format: xye"}), l.TempDir()
	expect := func(want string) {
		t.Helper()
		job := testenv.Must(runPipeline(path, output, pipeline.Machine{Device: "cpu"}))(t).Jobs[0]
		if got := string(job.Status) + ": " + job.Reason; got != want {
			t.Fatalf("the job is %q, want %q", got, want)
		}
	}
	expect("done: new input")
	expect("up_to_date: ")
	if err := os.Truncate(filepath.Join(output, "text/scan/scan_000001.xye"), 0); err != nil {
		t.Fatal(err)
	}
	expect("done: table file changed")
	expect("up_to_date: ")
}
