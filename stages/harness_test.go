package stages_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/array"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"jobrunner/internal/device/backend"
	"jobrunner/internal/device/standin"
	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/npy"
	"jobrunner/internal/table"
	"jobrunner/internal/testenv"
	"jobrunner/internal/testscan"
	"jobrunner/kernels"
	"jobrunner/pipeline"
	"jobrunner/stages"
)

// A stand-in for a GPU's driver is found through the environment, so such runs are made by a copy of the test binary.
var (
	childDevice = flag.String("child.device", "", "run the pipeline that the arguments name on this device, and no tests")
	childMemory = flag.Int64("child.memory", 0, "the child's budget")
)

func TestMain(m *testing.M) {
	if flag.Parse(); *childDevice == "" {
		os.Exit(m.Run())
	}
	result, err := runPipeline(flag.Arg(0), flag.Arg(1), pipeline.Machine{Device: *childDevice, Memory: *childMemory})
	if err = errors.Join(err, failures(result)); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func runPipeline(path, output string, machine pipeline.Machine) (*pipeline.Result, error) {
	p, err := pipeline.Load(path, stages.Registry(), pipeline.Overrides{Output: output})
	if err != nil {
		return nil, err
	}
	runner, err := pipeline.NewRunner(machine)
	if err != nil {
		return nil, err
	}
	result, err := runner.Run(context.Background(), p, pipeline.Options{})
	return result, errors.Join(err, runner.Close())
}

func failures(result *pipeline.Result) (err error) {
	if result == nil {
		return nil
	}
	for _, job := range result.Jobs {
		if !job.Status.Finished() {
			err = errors.Join(err, fmt.Errorf("%s is %s: %s", job.Name, job.Status, job.Reason))
		}
	}
	return err
}

// lab is a folder in which a test makes inputs and runs pipelines.
type lab struct {
	*testing.T
	dir    string
	inputs string // the pattern in its pipelines
}

func newLab(t *testing.T) *lab { return &lab{T: t, dir: t.TempDir(), inputs: "scan*_master.h5"} }

func (l *lab) file(name string, content []byte) string {
	l.Helper()
	path := filepath.Join(l.dir, name)
	if err := os.WriteFile(path, content, 0o644); err != nil {
		l.Fatal(err)
	}
	return path
}

// The lab's detector ends within a patch, and the beam meets it between four pixels.
const (
	height, width = 60, 100
	beamY, beamX  = 30, 50
	pixelMM       = 0.1
	distanceMM    = 20
)

// scan writes NAME_master.h5, of the lab's detector unless it has a shape of its own, and detector.poni.
func (l *lab) scan(name string, s testscan.Scan) {
	l.Helper()
	if s.Height == 0 {
		s.Height, s.Width = height, width
	}
	testenv.Must(testscan.Write(l.dir, name, s))(l.T)
	l.file("detector.poni", fmt.Appendf(nil, "PixelSize1: %[1]g\nPixelSize2: %[1]g\nDistance: %g\nPoni1: %g\nPoni2: %g\nRot1: 0\nRot2: 0\nRot3: 0\nWavelength: 1e-10\n",
		pixelMM/1e3, distanceMM/1e3, beamY*pixelMM/1e3, beamX*pixelMM/1e3))
}

// image writes a .npy file of the detector's shape.
func (l *lab) image(name string, value func(y, x int) float64) {
	pixels := make([]float64, height*width)
	paint(func(_, y, x int) float64 { return value(y, x) })(0, pixels)
	l.file(name, append(npy.Preamble(dtype.Float64, height, width), dtype.Bytes(pixels)...))
}

// paint makes the frames of a scan of the lab's detector.
func paint(value func(frame, y, x int) float64) func(int, []float64) {
	return func(frame int, pixels []float64) {
		for i := range pixels {
			pixels[i] = value(frame, i/width, i%width)
		}
	}
}

// radiusMM is how far a pixel's centre is from the beam.
func radiusMM(y, x int) float64 {
	return pixelMM * math.Hypot(float64(y)+0.5-beamY, float64(x)+0.5-beamX)
}

// counts draws from a Poisson distribution.
func counts(random *rand.Rand, mean float64) (n float64) {
	for wait := random.ExpFloat64(); wait < mean; wait += random.ExpFloat64() {
		n++
	}
	return n
}

// pipeline writes a pipeline file. Each stage is the inside of a YAML map, such as "use: mask, file: m.npy".
func (l *lab) pipeline(stages []string) string {
	return l.file("pipeline.yaml", fmt.Appendf(nil, "version: 1\ninputs: [%q]\noutput: out\nstages:\n- {%s}\n", l.inputs, strings.Join(stages, "}\n- {")))
}

// outcome is a run into a fresh output folder.
type outcome struct {
	*pipeline.Result
	t   *testing.T
	log *observer.ObservedLogs // the warnings
}

func (l *lab) try(machine pipeline.Machine, stages ...string) (outcome, error) {
	core, log := observer.New(zap.WarnLevel)
	machine.Device, machine.Log = "cpu", zap.New(core)
	result, err := runPipeline(l.pipeline(stages), l.TempDir(), machine)
	return outcome{result, l.T, log}, errors.Join(err, failures(result))
}

// warns demands a warning with each of the phrases or, without any, that there is none.
func (o outcome) warns(phrases ...string) {
	o.t.Helper()
	for _, phrase := range phrases {
		if o.log.FilterMessageSnippet(phrase).Len() == 0 {
			o.t.Errorf("the warnings are %v, want one with %q", o.log.All(), phrase)
		}
	}
	if len(phrases) == 0 && o.log.Len() > 0 {
		o.t.Errorf("the warnings are %v, want none", o.log.All())
	}
}

// run runs stages on the CPU, and every job must finish.
func (l *lab) run(stages ...string) outcome {
	l.Helper()
	return testenv.Must(l.try(pipeline.Machine{}, stages...))(l.T)
}

// rows runs load_frames and the stages, and gives the table that the last one makes.
func (l *lab) rows(stages ...string) []row {
	l.Helper()
	return l.run(slices.Concat([]string{"use: load_frames"}, stages, []string{"use: write, table: result"})...).table("result")
}

// refuses demands that the pipeline or a job fails with a message that holds all the words.
func (l *lab) refuses(words []string, stages ...string) {
	l.Helper()
	_, err := l.try(pipeline.Machine{}, stages...)
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			l.Errorf("the error is %v, want one with %q", err, word)
		}
	}
}

// row holds numbers as float64 (NaN for null), lists as []float64, text as string, and truth as bool.
type row map[string]any

func (r row) number(column string) float64 { return r[column].(float64) }
func (r row) list(column string) []float64 { return r[column].([]float64) }

// table reads the rows of all jobs, in the order of their names.
func (o outcome) table(name string) (rows []row) {
	o.t.Helper()
	for _, path := range testenv.Must(filepath.Glob(filepath.Join(o.Output, name, "*")))(o.t) {
		reader := testenv.Must(table.Open(path))(o.t)
		for record, err := reader.Read(); !errors.Is(err, io.EOF); record, err = reader.Read() {
			for i := range int(testenv.Must(record, err)(o.t).NumRows()) {
				r := row{}
				for c, column := range record.Columns() {
					r[record.ColumnName(c)] = cell(column, i)
				}
				rows = append(rows, r)
			}
		}
		if err := reader.Close(); err != nil {
			o.t.Fatal(err)
		}
	}
	return rows
}

func cell(column interface{ ValueStr(int) string }, i int) any {
	switch column := column.(type) {
	case *array.List:
		return table.Floats(column, i)
	case *array.Boolean:
		return column.Value(i)
	case *array.String:
		return strings.Clone(column.Value(i))
	}
	number, err := strconv.ParseFloat(column.ValueStr(i), 64)
	if err != nil {
		return math.NaN()
	}
	return number
}

// near demands a relative difference within tolerance. NaN is near NaN.
func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > tolerance*math.Abs(want) {
		t.Errorf("%s is %.10g, want %.10g", what, got, want)
	}
}

func total(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum
}

// sameEverywhere demands the same table files from any number of threads, from the smallest budget that the
// pipeline accepts, and from emulated and real GPUs.
func (l *lab) sameEverywhere(stages ...string) {
	l.Helper()
	want := tableFiles(l.T, l.run(stages...).Output)
	same := func(t *testing.T, what, output string) {
		t.Helper()
		if got := tableFiles(t, output); len(want) == 0 || !maps.Equal(got, want) {
			t.Errorf("the tables differ with %s", what)
		}
	}
	same(l.T, "5 threads", testenv.Must(l.try(pipeline.Machine{Threads: 5}, stages...))(l.T).Output)
	var least int64
	for memory := int64(16 << 10); least == 0 || memory < 6*least; memory += memory / 2 {
		o, err := l.try(pipeline.Machine{Memory: memory, Threads: 3}, stages...)
		if least == 0 && err != nil && strings.Contains(err.Error(), "--memory") {
			continue
		}
		if same(l.T, fmt.Sprint("a budget of ", memory), testenv.Must(o, err)(l.T).Output); least == 0 {
			least = memory
		}
	}
	path := l.pipeline(stages)
	onGPU := func(t *testing.T, device, env string) {
		run := func(memory int64) (string, []byte, error) {
			output := t.TempDir()
			child := exec.Command(os.Args[0], "-child.device", device, "-child.memory", fmt.Sprint(memory), path, output)
			child.Env = append(os.Environ(), env)
			said, err := child.CombinedOutput()
			return output, said, err
		}
		for _, memory := range []int64{0, least} {
			output, said, err := run(memory)
			for ; err != nil && memory > 0 && strings.Contains(string(said), "--memory"); output, said, err = run(memory) {
				memory += memory / 2
			}
			if err != nil {
				t.Fatalf("%v: %s", err, said)
			}
			same(t, fmt.Sprint("a budget of ", memory), output)
		}
	}
	for _, kind := range standin.Kinds {
		l.Run("emulated-"+kind.Name, func(t *testing.T) {
			onGPU(t, kind.Name, standin.New(t, kind, kernels.Code(), standin.Options{}).Env())
		})
	}
	l.Run("real-gpu", func(t *testing.T) { onGPU(t, realGPU(t), "") })
}

func realGPU(t *testing.T) string {
	for _, entry := range backend.List() {
		if entry.Absent == "" && entry.Name != "cpu" {
			return entry.Name
		}
	}
	t.Skip("no GPU")
	return ""
}

func tableFiles(t *testing.T, output string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(output), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(path, "_") {
			files[path] = string(testenv.Must(os.ReadFile(filepath.Join(output, path)))(t))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
