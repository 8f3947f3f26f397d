package main

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"jobrunner/internal/record"
	"jobrunner/internal/testenv"
	"jobrunner/internal/testscan"
	"jobrunner/pipeline"
)

// With a settle of a day, only the declared length of a scan can start it.
func TestWatchTakesScansAsTheyArriveAndResumes(t *testing.T) {
	dir := t.TempDir()
	path, raw := beamtime(t, dir, 0), filepath.Join(dir, "raw")
	writeScan(t, raw, 3)
	late := filepath.Join(raw, testscan.DataFile("scan3", 2))
	move := func(from, to string) {
		if err := os.Rename(from, to); err != nil {
			t.Fatal(err)
		}
	}
	move(late, late+".part")
	session := func(arrivals ...func() string) {
		cmd := command(t, "watch", path, "--device", "cpu", "--settle", "24h", "--json", "--on-finish", "[tee, -a, heard]")
		cmd.Dir, cmd.Stderr = dir, os.Stderr
		lines := bufio.NewScanner(testenv.Must(cmd.StdoutPipe())(t))
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
		for _, arrive := range arrivals {
			var result pipeline.Result
			if job := arrive(); !lines.Scan() || json.Unmarshal(lines.Bytes(), &result) != nil ||
				len(result.Jobs) != 1 || result.Jobs[0].Name != job || result.Jobs[0].Status != pipeline.Done {
				t.Fatalf("expected %s, and got %s", job, lines.Text())
			}
		}
		if status := stop(t, cmd, syscall.SIGTERM); status != 143 {
			t.Fatalf("exit status %d", status)
		}
	}
	session(func() string { writeScan(t, raw, 0); return "scan0" }, func() string { move(late+".part", late); return "scan3" })
	session(func() string { writeScan(t, raw, 1); return "scan1" })

	output := filepath.Join(dir, "out")
	sameTables(t, tables(t, output), oneRun(t, path))
	heard := string(testenv.Must(os.ReadFile(filepath.Join(dir, "heard")))(t))
	if runs := testenv.Must(record.List(output))(t); len(runs) != 3 || strings.Count(heard, `"exit_status":0`) != 3 {
		t.Errorf("there are %d runs, and on_finish heard %s", len(runs), heard)
	}
	for _, writer := range []string{"the watch", "report"} {
		if page := string(testenv.Must(os.ReadFile(filepath.Join(output, record.ReportFile)))(t)); !strings.Contains(page, "3 jobs finished") {
			t.Errorf("the page that %s wrote lacks jobs", writer)
		}
		succeed(t, command(t, "report", output))
	}
}

func TestTheReportShowsAStalledWatch(t *testing.T) {
	dir := t.TempDir()
	path := beamtime(t, dir, 1)
	cmd := command(t, "watch", path, "--device", "cpu", "--quiet")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer stop(t, cmd, syscall.SIGTERM)
	await := func(words string) {
		t.Helper()
		for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
			if page, _ := os.ReadFile(filepath.Join(dir, "out", record.ReportFile)); strings.Contains(string(page), words) {
				return
			}
		}
		t.Fatalf("the page never said %q", words)
	}
	await("<h1>1 job finished")
	write(t, path, beamtimePipeline+"  - use: integrat\n")
	await("<h1>Nothing runs")
	await("integrat&#34;")
	write(t, path, beamtimePipeline)
	await("<h1>1 job finished")
}
