package stages_test

import (
	"math"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/testenv"
	"jobrunner/internal/testscan"
	"jobrunner/pipeline"
	"jobrunner/stages"
)

// rampScan has three frames whose pixels hold their column's number times the frame's, so that the first is empty.
func rampScan(t *testing.T) *lab {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 3, Pixels: paint(func(frame, _, x int) float64 { return float64(frame * x) })})
	l.file("monitor.csv", []byte("i0\n11\n12\n14\n"))
	return l
}

const loadRamp = "use: load_frames, carry: {i0: {file: monitor.csv}}"

func TestDerivedColumnsCanBeMonitors(t *testing.T) {
	l, net := rampScan(t), "use: derive, columns: {net: i0 - 10}"
	o := l.run(loadRamp, net, "use: normalize, monitor: net", "use: frame_stats", writeResult)
	o.holds("net", 1, 2, 4)
	o.holds("max", 0, 49.5, 49.5)
	l.run(loadRamp, "use: average, method: sum", net, "use: normalize, monitor: net", "use: frame_stats", writeResult).holds("max", 3*99.0/7)
}

func TestDeriveOnTables(t *testing.T) {
	l := rampScan(t)
	o := l.run(loadRamp, "use: frame_stats", "use: derive, columns: {span: max - min, each: span / (i0 - frame)}", writeResult)
	o.holds("each", 0, 9, 16.5)
	l.run(loadRamp, "use: mask, rectangles: {x: [0, 100], y: [0, 60]}", "use: frame_stats", "use: derive, columns: {twice: 2 * sum}", writeResult).
		holds("twice", math.NaN(), math.NaN(), math.NaN())
}

func TestHistogramsOfPixels(t *testing.T) {
	l := rampScan(t)
	steps := []string{loadRamp, "use: mask, rectangles: {x: [80, 100], y: [0, 60]}",
		"use: histogram, axes: [{column: frame, range: [0, 3], bins: 3}, {column: value, range: [0, 150], bins: 150}]", "use: quantiles, at: [0, 0.5, 0.975]", writeResult}
	o := l.run(steps...)
	o.holds("p0", 0, 0, 0)
	o.holds("p50", 0, 39, 74)
	o.holds("p97_5", 0, 77, 146)
	if job := o.Jobs[0]; job.Used != 3 || byName(job.Counts)["pixels in no bin: value is above the range"] != 5*height || byName(job.Counts)["pixels in no bin: invalid or masked"] != 3*20*height {
		t.Errorf("%d frames were used, and the pixels counted as %v", job.Used, job.Counts)
	}
	l.run(loadRamp, "use: histogram, weight: value, axes: [{column: y, edges: [0, 1, 60]}, {column: x, edges: [2, 4]}, {column: i0, edges: [12, 99]}]", writeResult).
		holds("sum", 15, 15*59)
	l.sameEverywhere(steps...)
}

func TestHostStagesTakeEventsAndFeedDerive(t *testing.T) {
	l, registry := newEventLab(t), stages.Registry()
	l.nexus("run.nxs", steadyRun(1, 2, 3))
	err := pipeline.Register(&registry, pipeline.HostStage{Name: "pass", Version: 1, Start: func(_ map[string]any, in *arrow.Schema) (pipeline.Transform, error) {
		return pipeline.Transform{Schema: in, Write: func(record arrow.Record, emit func(arrow.Record) error) error { return emit(record) }}, nil
	}})
	path := l.pipeline([]string{loadEvents, "use: filter, mask: 2, where: {pulse_time: [4, 5]}", "use: pass", "use: derive, columns: {each: tof_us / event_id + event_number}", writeResult})
	runner := testenv.Must(pipeline.NewRunner(pipeline.Machine{Device: "cpu"}))(t)
	defer func() { _ = runner.Close() }()
	loaded := testenv.Must(pipeline.Load(path, testenv.Must(registry, err)(t), pipeline.Overrides{}))(t)
	o := outcome{Result: testenv.Must(runner.Run(t.Context(), loaded, pipeline.Options{}))(t), t: t}
	o.holds("each", 1012, 1014)
	o.accounts(2, map[string]int64{"in a masked pixel": 10, "pulse_time is outside the filter": 18})
}
