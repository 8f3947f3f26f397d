package stages_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/device/standin"
	"jobrunner/internal/record"
	"jobrunner/internal/testenv"
	"jobrunner/internal/testscan"
	"jobrunner/kernels"
	"jobrunner/pipeline"
)

const splatChunk = 16384

var splatMethods = []string{"tile_owned", "atomic", "adaptive"}

func splatting(fields string, before ...string) []string {
	return slices.Concat([]string{"use: load_events"}, before, []string{"use: splat, " + fields, "use: write, table: image"})
}

// matchesSerial allows each pixel 1e-10 of the sum of the sizes of its terms, which for positive flux is its value.
func matchesSerial(t *testing.T, frames []row, events []glow) {
	t.Helper()
	sizes := slices.Clone(events)
	for i := range sizes {
		sizes[i].flux = math.Abs(sizes[i].flux)
	}
	want, _ := serialSplat(events)
	scale, _ := serialSplat(sizes)
	if len(frames) != len(want) {
		t.Fatalf("there are %d frames", len(frames))
	}
	for c, frame := range frames {
		for i, got := range frame.list("signal") {
			if near := math.Abs(got-want[c][i]) <= 1e-10*scale[c][i]; !near {
				t.Fatalf("channel %d has %v at %d, %d, want %v", c, got, i%width, i/width, want[c][i])
			}
		}
		var flux, size float64
		for _, e := range events {
			flux, size = flux+e.colour[c]*e.flux, size+math.Abs(e.colour[c]*e.flux)
		}
		lost := flux - total(want[c][:])
		if near := math.Abs(frame.number("flux")-flux)+math.Abs(frame.number("lost_flux")-lost) <= 1e-10*size; !near {
			t.Errorf("channel %d lost %v of %v, want %v of %v", c, frame["lost_flux"], frame["flux"], lost, flux)
		}
	}
}

var white = [3]float64{1, 1, 1}

// acrossChunks has a crowded chunk and a short scattered one, with events that are too wide for the table between them.
func acrossChunks() []glow {
	events := append(randomGlows(splatChunk, 12, 12, 9, 1.5), randomGlows(300, -10, -30, 120, glowReach)...)
	events[splatChunk-1].radius, events[splatChunk] = 7.01, glow{-3.5, 50.2, white, 5, 12}
	return events
}

func TestEverySplatMethodMatchesTheSerialSum(t *testing.T) {
	signed := randomGlows(600, 20, 20, 10, glowReach)
	for i := range signed {
		signed[i].flux *= float64(1 - i%2*2)
	}
	for name, events := range map[string][]glow{
		"no events":            nil,
		"negative coordinates": {{-0.25, -1.75, white, 1, 6}, {-1e-20, 30, white, 1, 5}, {50, -7, white, 1, 7}, {-1e300, 1e300, white, 1, 7}},
		"the far corner":       randomGlows(40, width-8, height-8, 16, glowReach),
		"no radius":            {{10.5, 20.5, white, 1, 0}, {30.4, 20.5, white, 1, 0}},
		"256 in a tile":        randomGlows(256, 20, 20, 8, 4),
		"257 in a tile":        randomGlows(257, 20, 20, 8, 4),
		"signed flux":          signed,
		"the widest radius":    {{-200.3, 10, white, 1, 1e6}},
		"direct between":       acrossChunks(),
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.glows(events)
			for _, method := range splatMethods {
				matchesSerial(t, l.run(splatting("method: "+method)...).table("image"), events)
			}
		})
	}
}

func TestOptInSplatsMatchTheSerialSumOnGPUs(t *testing.T) {
	l, events := newLab(t), acrossChunks()
	l.glows(events)
	run := func(t *testing.T, method, device, env string) {
		output := t.TempDir()
		child := exec.Command(os.Args[0], "-child.device", device, l.pipeline(splatting("method: "+method)), output)
		child.Env = append(os.Environ(), env)
		if said, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, said)
		}
		matchesSerial(t, outcome{Result: &pipeline.Result{Run: record.Run{Output: output}}, t: t}.table("image"), events)
	}
	t.Run("emulated", func(t *testing.T) {
		run(t, "adaptive", standin.CUDA.Name, standin.New(t, standin.CUDA, kernels.Code(), standin.Options{}).Env())
	})
	for _, method := range splatMethods[1:] {
		t.Run("real-gpu-"+method, func(t *testing.T) { run(t, method, realGPU(t), "") })
	}
}

// The smallest budgets give tiles of a fraction of a chunk, and the filter leaves gaps in the chunks.
func TestSplatGivesTheSameBytesEverywhere(t *testing.T) {
	l := newLab(t)
	l.glows(acrossChunks())
	l.sameEverywhere(splatting("channels: [red]", "use: filter, where: {green: [[0, 0.1], [1, 2]]}")...)
}

func TestShiftingByWholePixelsKeepsTheFlux(t *testing.T) {
	crowded := randomGlows(500, 10, 10, 2, glowReach)
	scattered := slices.Clone(crowded)
	for i := range scattered {
		scattered[i].x, scattered[i].y = scattered[i].x+float64(i%79), scattered[i].y+float64(i%37)
	}
	l := newLab(t)
	flux := func(events []glow) float64 {
		l.glows(events)
		return total(l.run(splatting("channels: []")...).table("image")[0].list("signal"))
	}
	near(t, "the scattered flux", flux(scattered), flux(crowded), 1e-12)
	_, before := serialSplat(crowded)
	if _, after := serialSplat(scattered); after != before {
		t.Errorf("%d contributions have become %d", before, after)
	}
}

func TestSplatPlacesSkyCoordinatesAndAccountsForEveryEvent(t *testing.T) {
	l := newLab(t)
	l.inputs = "sky.csv"
	l.file(l.inputs, []byte("ra,dec,energy\n83.6,22.1,2\n83.6,22.1,3\n,22.1,1\n83.6,22.1,\n10,22.1,7\n"))
	o := l.run(splatting("x: ra, y: dec, weight: energy, width: 100, height: 60, x_range: [84, 83], y_range: [21.9, 22.5], fwhm: 2, tail: 0.001")...)
	frames := o.table("image")
	var x, y float64
	image := frames[0].list("signal")
	for i, value := range image {
		x, y = x+value*(float64(i%width)+0.5), y+value*(float64(i/width)+0.5)
	}
	near(t, "the number of frames", float64(len(frames)), 1, 0)
	near(t, "the centroid's x", x/total(image), 40, 1e-6)
	near(t, "the centroid's y", y/total(image), 20, 1e-6)
	near(t, "the flux", frames[0].number("flux"), 12, 0)
	near(t, "the share lost in the wings", (frames[0].number("lost_flux")-7)/5, 0.001, 0.15)
	job := o.Jobs[0]
	if missed := (record.Tally{Name: "events that miss the image", Count: 1}); job.Used != 3 || len(job.Reasons) != 2 || !slices.Contains(job.Counts, missed) {
		t.Errorf("the account is %+v", job.Account)
	}
}

func TestFrameStagesFollowASplat(t *testing.T) {
	l := newLab(t)
	l.glows(randomGlows(50, 0, 0, 60, glowReach))
	o := l.run("use: load_events", "use: splat", "use: write, table: pictures, format: png",
		"use: derive, columns: {kept: flux - lost_flux}", "use: frame_stats", "use: write, table: stats",
		"use: threshold, from: splat", "use: write, table: bright")
	var channels []string
	for i, frame := range o.table("stats") {
		near(t, "the frame's sum", frame.number("sum"), frame.number("kept"), 1e-12)
		near(t, "the flux in another branch", o.table("bright")[i].number("flux"), frame.number("flux"), 0)
		channels = append(channels, frame["channel"].(string))
	}
	if pictures := testenv.Must(filepath.Glob(filepath.Join(o.Output, "pictures/glows/*.png")))(t); len(pictures) != 3 || strings.Join(channels, " ") != "red green blue" {
		t.Errorf("the channels %v have the pictures %v", channels, pictures)
	}
}

func TestSplatSaysWhatItLacks(t *testing.T) {
	l := newLab(t)
	l.inputs = "hits.csv"
	l.file(l.inputs, []byte("col,y\n1,2\n"))
	const size = "x: col, width: 9, height: 9"
	for fields, words := range map[string][]string{
		"x: col":                                  {"width and height"},
		"width: 9, height: 9":                     {"x:", `no column "x"`},
		size + ", channels: [red]":                {"channels:", `"red"`},
		size + ", beta: 1.5":                      {"radius", "raise tail"},
		size + ", beta: 1":                        {"beta"},
		size + ", tail: 1":                        {"below 1"},
		size + ", x_range: [3, 3]":                {"x_range"},
		"x: col, width: 9999999, height: 9999999": {"smaller width"},
	} {
		l.refuses(words, splatting(fields)...)
	}
}

func TestSplatSaysHowToDrawHits(t *testing.T) {
	l := newLab(t)
	l.exact("scan", 100, 1)
}

func TestAHitIsDrawnAtItsWindowsCentre(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 2, Pixels: paint(func(frame, y, x int) float64 {
		if frame == 1 && y/2 == 15 && x/2 == 20 {
			return 25
		}
		return 0
	})})
	for scale, fields := range map[int]string{1: "", 2: fmt.Sprintf(", width: %d, height: %d", 2*width, 2*height)} {
		r := l.rows("use: find_hits, threshold: 10, window: 2", "use: splat, weight: sum"+fields)[0]
		var x, y float64
		for i, flux := range r.list("signal") {
			x, y = x+flux*(float64(i%(scale*width))+0.5), y+flux*(float64(i/(scale*width))+0.5)
		}
		near(t, "the flux", total(r.list("signal")), 100, 1e-3)
		near(t, "x", x/total(r.list("signal")), 41*float64(scale), 1e-9)
		near(t, "y", y/total(r.list("signal")), 31*float64(scale), 1e-9)
	}
	if r := l.rows("use: find_hits, threshold: 99", "use: splat")[0]; r.number("flux") != 0 || total(r.list("signal")) != 0 {
		t.Errorf("without a hit the flux is %v", r["flux"])
	}
}

func TestHitsAreSplattedAsTheirTableIs(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 11, Pixels: paint(func(frame, y, x int) float64 { return float64((frame*frame + 7*y + x*x) % 10) })})
	stages := []string{"use: load_frames", "use: find_hits, threshold: 6, capacity: 5000", "use: write, table: hits", "use: splat, weight: sum, fwhm: 1, tail: 0.01", writeResult}
	o := l.run(stages...)
	columns := make([][]float64, 3)
	for _, hit := range o.table("hits") {
		columns[0], columns[1], columns[2] = append(columns[0], hit.number("x")+0.5), append(columns[1], hit.number("y")+0.5), append(columns[2], hit.number("sum"))
	}
	if len(columns[0]) <= splatChunk {
		t.Fatalf("%d hits do not fill a chunk", len(columns[0]))
	}
	table := newEventLab(t)
	table.numbers(columns...)
	want := table.events(fmt.Sprintf("use: splat, weight: z, fwhm: 1, tail: 0.01, width: %d, height: %d", width, height)).table("result")[0]
	if got := o.table("result")[0]; !slices.Equal(got.list("signal"), want.list("signal")) || got.number("flux") != total(columns[2]) {
		t.Errorf("the hits give a flux of %v and another image than their table, with %v", got["flux"], want["flux"])
	}
	l.sameEverywhere(stages...)
}
