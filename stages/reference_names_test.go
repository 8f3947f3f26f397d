package stages_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"jobrunner/internal/testenv"
	"jobrunner/pipeline"
	"jobrunner/stages"
)

// monitored is a lab whose scan has 100 counts for a monitor of 10, and whose buffer 40 for 20.
func monitored(t *testing.T) *lab {
	l := newLab(t)
	l.exact("scan", 100, 1)
	l.exact("buffer", 40, 1)
	l.file("scan.csv", []byte("mon\n10\n"))
	l.file("buffer.csv", []byte("mon\n20\n"))
	return l
}

const lessBuffer = "use: subtract, reference: buffer_master.h5"

func normalisedBy(carry string) []string {
	return []string{"use: load_frames, carry: {mon: " + carry + "}", binRadially, "use: normalize, monitor: mon", lessBuffer, writeResult}
}

// runWith runs stages under more lines of a pipeline's header, and reruns the result.
func (l *lab) runWith(header string, uses []string) (first, again outcome) {
	l.Helper()
	path, output := l.pipeline(uses), l.TempDir()
	l.file("pipeline.yaml", append(testenv.Must(os.ReadFile(path))(l.T), header...))
	result := testenv.Must(runPipeline(path, output, pipeline.Machine{Device: "cpu"}))(l.T)
	runner := testenv.Must(pipeline.NewRunner(pipeline.Machine{Device: "cpu"}))(l.T)
	defer func() { _ = runner.Close() }()
	recalled := testenv.Must(pipeline.Rerun(output, stages.Registry(), pipeline.RerunOptions{Output: l.TempDir()}))(l.T)
	second := testenv.Must(runner.Run(l.Context(), recalled, pipeline.Options{}))(l.T)
	if *result.ExitStatus != 0 || *second.ExitStatus != 0 {
		l.Fatal(result.Jobs, second.Jobs)
	}
	return outcome{Result: result, t: l.T}, outcome{Result: second, t: l.T}
}

func TestReferenceCarriesItsOwnMonitor(t *testing.T) {
	l := monitored(t)
	l.file("all.csv", []byte("scan,buffer\n10,20\n"))
	l.file("sheet.csv", []byte("job,ending\nscan,csv\n"))
	for _, carry := range []string{
		`{file: "${job.stem}.csv"}`, `{file: "${job.dir}/${job.name}.csv"}`, `{file: "${log}"}`, `{file: "${job.stem}.${ending}"}`,
		`{file: "` + l.dir + `/${job.stem}.csv"}`, `{file: all.csv, column: "${job.stem}"}`,
	} {
		first, again := l.runWith("per_job: sheet.csv\nvars: {log: '${job.stem}.csv'}\n", normalisedBy(carry))
		flatAt(t, first.table("result")[0].list("intensity"), 8)
		const file = "result/scan.parquet"
		if !slices.Equal(testenv.Must(os.ReadFile(filepath.Join(first.Output, file)))(t), testenv.Must(os.ReadFile(filepath.Join(again.Output, file)))(t)) {
			t.Errorf("with %s, a rerun gives other bytes", carry)
		}
	}
}

func TestReferencesMonitorFileIsAnInputOfTheJob(t *testing.T) {
	l := monitored(t)
	path, output := l.pipeline(normalisedBy(`{file: "${job.stem}.csv"}`)), l.TempDir()
	for _, c := range []struct {
		monitor string
		want    float64
	}{{"20", 8}, {"8", 5}} {
		l.file("buffer.csv", []byte("mon\n"+c.monitor+"\n"))
		result := testenv.Must(runPipeline(path, output, pipeline.Machine{Device: "cpu"}))(t)
		flatAt(t, outcome{Result: result, t: t}.table("result")[0].list("intensity"), c.want)
	}
}

func TestReferenceNeedsOnlyTheCarriedFilesThatAreUsed(t *testing.T) {
	l := monitored(t)
	if err := os.Remove(filepath.Join(l.dir, "buffer.csv")); err != nil {
		t.Fatal(err)
	}
	uses := normalisedBy(`{file: "${job.stem}.csv"}`)
	l.refuses([]string{"buffer.csv", "carries no mon"}, uses...)
	flatAt(t, l.run(slices.Delete(uses, 2, 3)...).table("result")[0].list("intensity"), 60)
}

func TestFileThatOnlyTheSheetNamesIsWarnedOf(t *testing.T) {
	l := monitored(t)
	l.file("sheet.csv", []byte("job,log\nscan,scan.csv\n"))
	for file, want := range map[string]bool{"${log}": true, "${job.dir}/${log}": true, "${job.dir}/scan.csv": false, "${job.stem}.csv": false} {
		first, _ := l.runWith("per_job: sheet.csv\n", normalisedBy(`{file: "`+file+`"}`))
		log := testenv.Must(os.ReadFile(filepath.Join(first.Dir, "log.jsonl")))(t)
		if bytes.Contains(log, []byte("comes from the sample sheet")) != want {
			t.Errorf("with %s, the log is\n%s", file, log)
		}
	}
}

func TestReferenceHasItsOwnSecondDetectorAndFirstReference(t *testing.T) {
	l := monitored(t)
	l.exact("waxs_scan", 70, 1)
	l.exact("waxs_buffer", 30, 1)
	l.exact("empty", 1, 1)
	l.exact("waxs_empty", 10, 1)
	uses := []string{
		"use: load_frames", "use: frame_stats", "use: write, table: saxs", `use: load_frames, file: "waxs_${job.stem}_master.h5"`, binRadially,
		"use: subtract, reference: empty_master.h5", "use: divide, reference: buffer_master.h5", writeResult,
	}
	flatAt(t, l.run(uses...).table("result")[0].list("intensity"), (70-10)/(30-10))
	uses[6] = "use: divide, reference: waxs_buffer_master.h5"
	l.refuses([]string{"waxs_waxs_buffer_master.h5", "stands for the reference"}, uses...)
}
