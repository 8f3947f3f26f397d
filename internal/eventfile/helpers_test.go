package eventfile

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/testenv"
)

var nan = math.NaN()

func open(tb testing.TB, path string, options event.Options) *File {
	tb.Helper()
	f := testenv.Must(Open(path, options))(tb)
	tb.Cleanup(func() { check(tb, f.Close()) })
	return f
}

// heeding is options that collect the warnings, a line each.
func heeding(warnings *string) event.Options {
	return event.Options{Warn: func(message string) { *warnings += message + "\n" }}
}

// warned demands warnings with all the parts or, without any, none.
func warned(tb testing.TB, warnings string, parts ...string) {
	tb.Helper()
	if (warnings == "") != (len(parts) == 0) || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(warnings, part) }) {
		tb.Errorf("the warnings are %q, want %q", warnings, parts)
	}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func save(tb testing.TB, content []byte) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "events")
	check(tb, os.WriteFile(path, content, 0o644))
	return path
}

// readValues reads a column in ranges of step events, several at once. Nulls are NaN.
func readValues(f *File, name string, step int) ([]float64, error) {
	index, err := f.Column(name)
	if err != nil {
		return nil, err
	}
	column, values := f.Columns[index], make([]float64, f.Events)
	stored := make([]byte, len(values)*column.Type.Size())
	var readers errgroup.Group
	readers.SetLimit(4)
	for first := 0; first < len(values); first += step {
		readers.Go(func() error {
			return f.Read([]int{index}, int64(first), min(step, len(values)-first), [][]byte{stored[first*column.Type.Size():]})
		})
	}
	err = readers.Wait()
	dtype.Convert(values, stored, column.Type)
	for i, v := range values {
		if values[i] = column.Value(v); column.HasNull && v == float64(column.Null) {
			values[i] = nan
		}
	}
	return values, err
}

// values reads a column whole and in awkward ranges, which must agree.
func values(tb testing.TB, f *File, name string) []float64 {
	tb.Helper()
	whole := testenv.Must(readValues(f, name, int(f.Events)+1))(tb)
	equal(tb, name+" in ranges", testenv.Must(readValues(f, name, int(f.Events/7)|1))(tb), whole, 0)
	return whole
}

// equal compares within a relative tolerance, and takes NaN to equal NaN.
func equal(tb testing.TB, what string, got, want []float64, tolerance float64) {
	tb.Helper()
	if len(got) != len(want) {
		tb.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	for i, w := range want {
		if g := got[i]; g != w && !(math.IsNaN(g) && math.IsNaN(w)) && !(math.Abs(g-w) <= tolerance*math.Abs(w)) {
			tb.Errorf("%s: value %d is %v, want %v", what, i, g, w)
			return
		}
	}
}

func says(tb testing.TB, err error, parts ...string) {
	tb.Helper()
	if err == nil || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
		tb.Errorf("the error is %v, want one with %q", err, parts)
	}
}

// readAll gives the first error of opening a file and reading its columns.
func readAll(path string) error {
	f, err := Open(path, event.Options{})
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // it was only read
	// These may fail in a sound file, but must not crash in a damaged one.
	_, _ = f.Charge()
	_, _ = f.Pulses()
	_, _ = f.Log("temperature")
	_, _ = f.Log("temp")
	_, _ = f.Instrument()
	_, _ = f.GoodTimes()
	n := int(min(f.Events, 1<<16))
	dst := [][]byte{make([]byte, 8*n)}
	for column := range f.Columns {
		if err := f.Read([]int{column}, f.Events-int64(n), n, dst); err != nil {
			return err
		}
	}
	return nil
}
