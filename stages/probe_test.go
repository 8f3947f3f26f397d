package stages

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"go.uber.org/zap"

	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
	"jobrunner/internal/testenv"
	"jobrunner/internal/testscan"
)

func TestOnlyADeclaredLengthThatIsMetMakesAnInputWhole(t *testing.T) {
	dir := t.TempDir()
	master := func(name string, change func(*testscan.Scan)) string {
		scan := testscan.Scan{Height: 4, Width: 4, Frames: 4, FramesPerFile: 2, Pixels: func(int, []float64) {}}
		change(&scan)
		return testenv.Must(testscan.Write(dir, name, scan))(t)
	}
	full, events := master("full", func(*testscan.Scan) {}), filepath.Join(dir, "events.csv")
	if err := os.WriteFile(events, []byte("x,y\n1,2\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	ended := master("ended", func(s *testscan.Scan) { s.Declared, s.Extra = 2, map[string]any{"entry/end_time": "2026-01-01"} })
	for name, c := range map[string]struct {
		stage               *spec.Spec
		fields, path, entry string
		whole               bool
		files               int
	}{
		"all that is declared":  {&loadFramesSpec, "{}", full, "", true, 3},
		"fewer, though allowed": {&loadFramesSpec, "allow_partial: true", master("short", func(s *testscan.Scan) { s.Declared = 6 }), "", false, 3},
		"an unwritten frame":    {&loadFramesSpec, "allow_partial: true", master("gap", func(s *testscan.Scan) { s.Unwritten = []int{3} }), "", false, 3},
		"more than is declared": {&loadFramesSpec, "{}", ended, "", false, 3},
		"an entry that ended":   {&loadFramesSpec, "entries: entry", ended, "entry", true, 3},
		"a bare dataset":        {&loadFramesSpec, "{}", filepath.Join(dir, testscan.DataFile("full", 1)), "", false, 1},
		"events as text":        {&loadEventsSpec, "{}", events, "", false, 1},
	} {
		t.Run(name, func(t *testing.T) {
			var files []string
			whole, err := testenv.Must(c.stage.Parse(c.fields, dir))(t).(flow.Prober).Probe(&flow.Job{
				Input: flow.Input{Paths: []string{c.path}, Entry: c.entry}, Account: &flow.Account{}, Cache: flow.NewCache(0), Log: zap.NewNop(),
				Touch: func(path string) { files = append(files, path) }, Partial: func(string) {}, Defer: t.Cleanup,
			})
			if slices.Sort(files); err != nil || whole != c.whole || len(slices.Compact(files)) != c.files {
				t.Errorf("whole is %v, with the files %q and the error %v", whole, files, err)
			}
		})
	}
}
