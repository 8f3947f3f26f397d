package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/npy"
	"jobrunner/internal/record"
	"jobrunner/internal/testenv"
	"jobrunner/pipeline"
)

const (
	nightJobs = 40
	shortScan = 3
	longScan  = 2_000_000 // a minute's work
	stopTime  = 2 * time.Second
)

// night is a folder with a pipeline of many jobs. It can be made too long to end before it is stopped.
type night string

func newNight(t *testing.T) night {
	n := night(t.TempDir())
	for i := range nightJobs {
		n.scan(t, i, shortScan)
	}
	poni := filepath.Join(testenv.Root(t), "samples", "map", "detector.poni")
	write(t, n.pipeline(), fmt.Sprintf(`{inputs: "*.npy", stages: [{use: load_frames, series: false}, {use: integrate, poni: %q, bins: 50}, {use: write, table: curves}]}`, poni))
	return n
}

func (n night) pipeline() string { return filepath.Join(string(n), "night.yaml") }

// scan writes a scan whose frames after the first are a hole in the file.
func (n night) scan(t *testing.T, number, frames int) {
	const side = 64
	path, head := filepath.Join(string(n), fmt.Sprintf("scan%03d.npy", number)), npy.Preamble(dtype.Uint8, frames, side, side)
	write(t, path, string(head)+strings.Repeat(string(rune(number)), side*side))
	if err := os.Truncate(path, int64(len(head)+frames*side*side)); err != nil {
		t.Fatal(err)
	}
}

// start makes the middle scan a long one, and returns once the first job is done.
func (n night) start(t *testing.T, output string, stdout io.Writer) *exec.Cmd {
	n.scan(t, nightJobs/2, longScan)
	cmd := command(t, "run", n.pipeline(), "--output", output, "--device", "cpu", "--threads", "1", "--log-level", "info")
	cmd.Stdout = stdout
	log := bufio.NewScanner(testenv.Must(cmd.StderrPipe())(t))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for log.Scan() {
		if strings.Contains(log.Text(), "job done") {
			go func() {
				for log.Scan() {
				}
			}()
			return cmd
		}
	}
	t.Fatal("no job was done")
	return nil
}

// stop signals a run, and gives its exit status.
func stop(t *testing.T, cmd *exec.Cmd, signal syscall.Signal) int {
	if err := cmd.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
	overdue := time.AfterFunc(stopTime, func() { _ = cmd.Process.Kill() })
	if _ = cmd.Wait(); !overdue.Stop() {
		t.Fatalf("the run outlived %v by %v", signal, stopTime)
	}
	return cmd.ProcessState.ExitCode()
}

func TestStoppedRunResumes(t *testing.T) {
	n, clean := newNight(t), t.TempDir()
	succeed(t, command(t, "run", n.pipeline(), "--output", clean, "--device", "cpu"))
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			output := t.TempDir()
			if got := stop(t, n.start(t, output, nil), signal); got != status {
				t.Fatalf("exit status %d, want %d", got, status)
			}
			stopped := testenv.Must(record.ReadRun(testenv.Must(record.List(output))(t)[0]))(t)
			n.scan(t, nightJobs/2, shortScan)
			var resumed pipeline.Result
			if err := json.Unmarshal([]byte(succeed(t, command(t, "run", n.pipeline(), "--output", output, "--device", "cpu", "--json"))), &resumed); err != nil {
				t.Fatal(err)
			}
			if resumed.Counts[pipeline.UpToDate] == 0 || resumed.Counts[pipeline.Done] == 0 {
				t.Errorf("the second run had %v", resumed.Counts)
			}
			complete := stopped.ExitStatus != nil && *stopped.ExitStatus == status &&
				stopped.Counts[pipeline.Done]+stopped.Counts[pipeline.Cancelled] == nightJobs &&
				stopped.Counts[pipeline.Done] <= resumed.Counts[pipeline.UpToDate]
			if complete == (signal == syscall.SIGKILL) {
				t.Errorf("the first run's record is %+v", stopped)
			}
			sameTables(t, tables(t, output), tables(t, clean))
		})
	}
}

// The run cannot end by itself, since its summary has to go into a full pipe.
func TestSecondInterruptEndsAtOnce(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = reader.Close(), writer.Close() }()
	if err := writer.SetWriteDeadline(time.Now().Add(100 * time.Millisecond)); err != nil {
		t.Fatal(err)
	}
	for err == nil {
		_, err = writer.Write(make([]byte, 1<<20))
	}
	output := t.TempDir()
	cmd := newNight(t).start(t, output, writer)
	if err := cmd.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	// On a busy machine the first signal may be seen late, and the second would then pass for its echo.
	for run := testenv.Must(record.List(output))(t)[0]; testenv.Must(record.ReadRun(run))(t).ExitStatus == nil; {
		time.Sleep(echoTime)
	}
	time.Sleep(5 * echoTime)
	if status := stop(t, cmd, syscall.SIGINT); status != 130 {
		t.Errorf("exit status %d", status)
	}
}
