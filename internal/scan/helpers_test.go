package scan

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"

	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/hdf5/h5write"
	"jobrunner/internal/imagefile"
	"jobrunner/internal/imagefile/cbf"
	"jobrunner/internal/testscan"
)

const height, width = 6, 8

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// testJob records what a scan tells its job.
type testJob struct {
	flow.Job
	touched, partial []string
}

func newJob(tb testing.TB) *testJob {
	j := &testJob{}
	j.Job = flow.Job{
		Account: &flow.Account{}, Cache: flow.NewCache(1 << 30), SourceOf: filepath.Base, Defer: tb.Cleanup, Log: zap.NewNop(),
		Touch:   func(path string) { j.touched = append(j.touched, filepath.Base(path)) },
		Partial: func(what string) { j.partial = append(j.partial, what) },
	}
	return j
}

func (j *testJob) open(o Options, paths ...string) (*Scan, error) {
	return Open(&j.Job, flow.Input{Paths: paths}, o)
}

func mustOpen(t *testing.T, o Options, paths ...string) *Scan {
	t.Helper()
	s, err := newJob(t).open(o, paths...)
	check(t, err)
	return s
}

// fails checks the kind of a failure, and the words that its message must have.
func fails(t *testing.T, err error, incomplete bool, words ...string) {
	t.Helper()
	if err == nil || is[flow.Incomplete](err) != incomplete {
		t.Fatalf("got error %#v (%v), want one with incomplete = %v", err, err, incomplete)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q lacks %q", err, word)
		}
	}
}

func failure(t *testing.T, o Options, paths ...string) error {
	_, err := newJob(t).open(o, paths...)
	return err
}

// pixelsOf reads a record in two bands.
func pixelsOf(t *testing.T, s *Scan, record int64) []float64 {
	t.Helper()
	raw, middle := make([]byte, s.shape.bytes()), s.shape.height/2
	check(t, s.Frames.ReadRows(record, 0, middle, raw))
	check(t, s.Frames.ReadRows(record, middle, s.shape.height, raw[middle*s.shape.width*s.shape.element.Size():]))
	pixels := make([]float64, s.shape.pixels())
	dtype.Convert(pixels, raw, s.shape.element)
	return pixels
}

// stamps gives the first pixel of each record, which the test files set to the frame's number.
func stamps(t *testing.T, s *Scan) (values []int64) {
	t.Helper()
	for record := range s.Desc.Records {
		values = append(values, int64(pixelsOf(t, s, record)[0]))
	}
	return values
}

func labelOf[T any](t *testing.T, s *Scan, name string, get func(flow.Label) func(int64) T) (values []T) {
	t.Helper()
	i := s.Desc.Label(name)
	if i < 0 || get(s.Desc.Labels[i]) == nil {
		t.Fatalf("no label %s of type %T", name, values)
	}
	for record := range s.Desc.Records {
		values = append(values, get(s.Desc.Labels[i])(record))
	}
	return values
}

func ints(l flow.Label) func(int64) int64     { return l.Int }
func floats(l flow.Label) func(int64) float64 { return l.Float }
func texts(l flow.Label) func(int64) string   { return l.Text }

// holds checks that the records are these frames, both by their labels and by their pixels.
func holds(t *testing.T, s *Scan, frames ...int64) {
	t.Helper()
	equal(t, "frame numbers", labelOf(t, s, "frame", ints), frames...)
	equal(t, "frames read", stamps(t, s), frames...)
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(b) }

// writeEiger writes six frames in three files, unless the scan says otherwise.
func writeEiger(tb testing.TB, dir string, s testscan.Scan) string {
	tb.Helper()
	s.Height, s.Width = height, width
	if s.Frames == 0 {
		s.Frames, s.FramesPerFile = 6, 2
	}
	s.Pixels = func(frame int, pixels []float64) { pixels[0], pixels[len(pixels)-1] = float64(frame), 7 }
	master, err := testscan.Write(dir, "scan", s)
	check(tb, err)
	return master
}

func dataFile(master string, number int) string {
	return filepath.Join(filepath.Dir(master), testscan.DataFile("scan", number))
}

func writeHDF5(t *testing.T, path string, fill func(*h5write.File)) string {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	file, err := os.Create(path)
	check(t, err)
	f := h5write.New(file)
	fill(f)
	check(t, f.Close())
	check(t, file.Close())
	return path
}

func tempHDF5(t *testing.T, fill func(*h5write.File)) string {
	t.Helper()
	return writeHDF5(t, filepath.Join(t.TempDir(), "scan.h5"), fill)
}

// stamped is frames along the given axes, each filled with its number.
func stamped(axes ...int) h5write.Array {
	pixels := make([]uint16, product(axes)*height*width)
	for i := range pixels {
		pixels[i] = uint16(i / (height * width))
	}
	return h5write.Array{Type: dtype.Uint16, Shape: append(axes, height, width), Data: dtype.Bytes(pixels)}
}

func array(values []float64, shape ...int) h5write.Array {
	return h5write.Array{Type: dtype.Float64, Shape: shape, Data: dtype.Bytes(values)}
}

func group(f *h5write.File, path, class string) *h5write.Group {
	g := f.Subgroup(path)
	g.Attr("NX_class", class)
	return g
}

func writeFile(t *testing.T, path string, content []byte) string {
	t.Helper()
	check(t, os.WriteFile(path, content, 0o666))
	return path
}

func writeCBF(t *testing.T, path string, stamp int, header imagefile.Header) string {
	t.Helper()
	return writeFile(t, path, cbf.Encode(slices.Repeat([]int32{int32(stamp)}, height*width), width, header))
}

func cut(t *testing.T, path string, share float64) {
	t.Helper()
	info, err := os.Stat(path)
	check(t, err)
	check(t, os.Truncate(path, int64(float64(info.Size())*share)))
}
