package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/array"

	"jobrunner/internal/device/backend"
	"jobrunner/internal/device/standin"
	"jobrunner/internal/record"
	"jobrunner/internal/table"
	"jobrunner/internal/testenv"
	"jobrunner/internal/testscan"
	"jobrunner/kernels"
	"jobrunner/pipeline"
)

const beamtimePipeline = `root: raw
inputs: raw/*_master.h5
output: out
stages:
  - use: load_frames
  - {use: integrate, poni: detector.poni, bins: 20}
  - {use: write, table: curves}
  - {use: frame_stats, from: load_frames}
  - {use: write, table: stats, format: csv}
`

const beamtimePONI = `poni_version: 2
Detector: Detector
Detector_config: {"pixel1": 7.5e-05, "pixel2": 7.5e-05}
Distance: 0.1
Poni1: 0.001
Poni2: 0.002
Rot1: 0
Rot2: 0
Rot3: 0
Wavelength: 1e-10
`

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
}

// beamtime fills dir with a pipeline, whose path it gives, and scans that differ in length and counts.
// It needs no file of the project's, so the test binary can be taken to a machine with a GPU.
func beamtime(t *testing.T, dir string, scans int) string {
	for n := range scans {
		writeScan(t, filepath.Join(dir, "raw"), n)
	}
	write(t, filepath.Join(dir, "detector.poni"), beamtimePONI)
	write(t, filepath.Join(dir, "pipeline.yaml"), beamtimePipeline)
	return filepath.Join(dir, "pipeline.yaml")
}

func writeScan(t *testing.T, dir string, n int) {
	testenv.Must(testscan.Write(dir, fmt.Sprint("scan", n), testscan.Scan{Height: 32, Width: 64, Frames: 2 + n%7, FramesPerFile: 2, Pixels: func(frame int, pixels []float64) {
		for i := range pixels {
			pixels[i] = float64((i*i + 31*frame + 17*n) % 1000)
		}
	}}))(t)
}

// summaryOf runs a command with --json, and expects an exit status.
func summaryOf(t *testing.T, cmd *exec.Cmd, status int) (result pipeline.Result) {
	t.Helper()
	var said strings.Builder
	cmd.Args, cmd.Stderr = append(cmd.Args, "--json"), &said
	output, _ := cmd.Output()
	if err := json.Unmarshal(output, &result); err != nil || cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%q: exit status %d, want %d\n%s%s", cmd.Args, cmd.ProcessState.ExitCode(), status, output, &said)
	}
	return result
}

// oneRun is the tables that a plain run on the CPU gives.
func oneRun(t *testing.T, path string) map[string]string {
	output := t.TempDir()
	succeed(t, command(t, "run", path, "--output", output, "--device", "cpu"))
	return tables(t, output)
}

// computers lists the devices that have computed something in a run.
func computers(t *testing.T, run string) (devices []string) {
	reader := testenv.Must(table.Open(filepath.Join(run, record.TimingsFile)))(t)
	defer func() { _ = reader.Close() }()
	for rows, err := reader.Read(); err == nil; rows, err = reader.Read() {
		text := func(name string, row int) string {
			return rows.Column(rows.Schema().FieldIndices(name)[0]).(*array.String).Value(row)
		}
		for row := range int(rows.NumRows()) {
			if text("phase", row) == "compute" && !slices.Contains(devices, text("device", row)) {
				devices = append(devices, strings.Clone(text("device", row)))
			}
		}
	}
	slices.Sort(devices)
	return devices
}

// shareOut expects just these devices to take jobs, and to give the bytes of the CPU.
func shareOut(t *testing.T, scans int, env, choice string, devices ...string) {
	path := beamtime(t, t.TempDir(), scans)
	cmd := command(t, "run", path, "--device", choice)
	cmd.Env = append(cmd.Env, env)
	result := summaryOf(t, cmd, 0)
	if got := computers(t, result.Dir); !slices.Equal(got, devices) {
		t.Errorf("the jobs ran on %q, want %q", got, devices)
	}
	sameTables(t, tables(t, result.Output), oneRun(t, path))
}

func TestSeveralEmulatedCardsGiveTheBytesOfOne(t *testing.T) {
	for _, c := range []struct {
		kind    standin.Kind
		cards   int
		choice  string
		devices []string
	}{
		{standin.CUDA, 2, "cuda:all", []string{"cuda:0", "cuda:1"}},
		{standin.CUDA, 3, "cuda:2,0", []string{"cuda:0", "cuda:2"}},
		{standin.CUDA, 1, "cuda:0,0", []string{"cuda:0", "cuda:0#2"}},
		{standin.HIP, 2, "hip:all", []string{"hip:0", "hip:1"}},
	} {
		t.Run(c.choice, func(t *testing.T) {
			t.Parallel()
			shareOut(t, 4, standin.New(t, c.kind, kernels.Code(), standin.Options{Cards: c.cards}).Env(), c.choice, c.devices...)
		})
	}
}

func TestTwoContextsOnOneRealCard(t *testing.T) {
	if card := backend.List()[1]; card.Absent != "" {
		t.Skip(card.Absent)
	}
	const scans = 60
	shareOut(t, scans, "", "cuda:0", "cuda:0")
	shareOut(t, scans, "", "cuda:0,0", "cuda:0", "cuda:0#2")

	hidden := command(t, "run", beamtime(t, t.TempDir(), 1), "--device", "cuda:all")
	hidden.Env = append(hidden.Env, "CUDA_VISIBLE_DEVICES=-1")
	if said, _ := hidden.CombinedOutput(); hidden.ProcessState.ExitCode() != 2 || !strings.Contains(string(said), "CUDA_VISIBLE_DEVICES") {
		t.Errorf("with every card hidden, it said %s", said)
	}
}

func TestThreadsFollowTheAffinity(t *testing.T) {
	status, err := os.ReadFile("/proc/self/status")
	_, allowed, found := strings.Cut(string(status), "Cpus_allowed_list:")
	var core int
	if _, bad := fmt.Sscan(strings.NewReplacer("-", " ", ",", " ").Replace(allowed), &core); err != nil || bad != nil || !found {
		t.Skip("the system does not say which cores are allowed")
	}
	cmd := command(t, "run", beamtime(t, t.TempDir(), 1), "--device", "cpu")
	cmd.Path, cmd.Args = testenv.Program(t, "taskset"), append([]string{"taskset", "--cpu-list", fmt.Sprint(core)}, cmd.Args...)
	cmd.Env = append(cmd.Env, "GOMAXPROCS=")
	if result := summaryOf(t, cmd, 0); result.Threads != 1 {
		t.Errorf("on one core, the run took %d threads", result.Threads)
	}
}

func TestFourShardsGiveTheBytesOfOneRun(t *testing.T) {
	const scans = 24
	dir := t.TempDir()
	path, done := beamtime(t, dir, scans), make(chan int, 4)
	t.Run("at once", func(t *testing.T) {
		for _, shard := range []string{"1/4", "2/4", "3/4", "4/4"} {
			t.Run(shard, func(t *testing.T) {
				t.Parallel()
				done <- summaryOf(t, command(t, "run", path, "--device", "cpu", "--shard", shard), 0).Counts[pipeline.Done]
			})
		}
	})
	if len(done) < cap(done) { // a shard has failed, or -run has left it out
		return
	}
	if counts := []int{<-done, <-done, <-done, <-done}; counts[0]+counts[1]+counts[2]+counts[3] != scans || slices.Min(counts) == 0 {
		t.Errorf("the shards did %v of %d jobs", counts, scans)
	}
	sameTables(t, tables(t, filepath.Join(dir, "out")), oneRun(t, path))
}
