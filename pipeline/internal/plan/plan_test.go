package plan

import (
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"pgregory.net/rapid"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/testenv"
)

type stageFunc func(in []*flow.Desc) *flow.Step

func (f stageFunc) Plan(_ *flow.Job, in []*flow.Desc) (*flow.Step, error) { return f(in), nil }

// load stores a byte for each pixel, or for each event if height is 0.
func load(records int64, height, width int) stageFunc {
	return func([]*flow.Desc) *flow.Step {
		desc := &flow.Desc{Kind: flow.Frames, Records: records, Height: height, Width: width, Columns: []flow.Column{{Name: "v", Type: dtype.Uint8}}}
		if height == 0 {
			desc.Kind = flow.Events
		}
		return &flow.Step{Out: desc, Load: func(m flow.Memory, tile flow.Shape, _ int) flow.Reader {
			m.Mirror(tile.Records * int64(max(1, tile.Rows*width)))
			return nil
		}}
	}
}

func compute(needs flow.Needs, bytesPerRecord int64) stageFunc {
	return func(in []*flow.Desc) *flow.Step {
		return &flow.Step{Out: in[0].PerRecord(flow.Table), Needs: needs, Start: func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
			m.Scratch(shape.Records * bytesPerRecord)
			return nil, shape
		}}
	}
}

var (
	view   = stageFunc(func(in []*flow.Desc) *flow.Step { return &flow.Step{Out: in[0]} })
	simple = compute(flow.Needs{}, 8)
	twice  = stageFunc(func(in []*flow.Desc) *flow.Step {
		step := simple(in)
		step.Earlier = simple(in)
		return step
	})
	revised = stageFunc(func(in []*flow.Desc) *flow.Step {
		step := simple(in)
		step.Revise = func() error { return nil }
		return step
	})
	sink = stageFunc(func(in []*flow.Desc) *flow.Step {
		return &flow.Step{Out: in[0], Host: func(*arrow.Schema, func(arrow.Record) error) (flow.Consumer, error) { return nil, nil }}
	})
)

func node(id string, stage flow.Stage, from ...int) Node {
	return Node{ID: id, Stage: stage, From: from}
}

func TestPasses(t *testing.T) {
	frames := load(5, 16, 16)
	for want, nodes := range map[string][]Node{
		"load a b A B":                 {node("load", frames), node("mask", view, 0), node("a", simple, 1), node("A", sink, 2), node("b", simple, 1), node("B", sink, 4)},
		"load t b B; load t T":         {node("load", frames), node("t", twice, 0), node("T", sink, 1), node("b", simple, 0), node("B", sink, 3)},
		"load t; load t u; load t u U": {node("load", frames), node("t", twice, 0), node("u", twice, 1), node("U", sink, 2)},
		"load a A; load r R":           {node("load", frames), node("a", simple, 0), node("A", sink, 1), node("r", revised, 0, 1), node("R", sink, 3)},
		"y a; x r R":                   {node("x", frames), node("y", load(9, 8, 8)), node("a", simple, 1), node("r", revised, 0, 2), node("R", sink, 3)},
		"load L":                       {node("load", frames), node("L", sink, 0), node("a", simple, 0), node("unwanted", revised, 0, 2)},
		"x X; y Y":                     {node("x", frames), node("X", sink, 0), node("y", load(9, 8, 8)), node("Y", sink, 2)},
		"x y join X J":                 {node("x", frames), node("X", sink, 0), node("y", frames), node("join", simple, 0, 2), node("J", sink, 3)},
	} {
		var got []string
		for _, pass := range testenv.Must(Build(&flow.Job{}, nodes))(t).Passes {
			got = append(got, strings.Join(pass.Stages(), " "))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("the passes are %q, want %q", got, want)
		}
	}
}

func TestJoinedLoadsMustBeEquallyLong(t *testing.T) {
	_, err := Build(&flow.Job{}, []Node{node("x", load(5, 8, 8)), node("y", load(6, 8, 8)), node("join", simple, 0, 1), node("J", sink, 2)})
	if err == nil || !strings.Contains(err.Error(), "x gives 5 records and y gives 6") {
		t.Error(err)
	}
}

func onePass(t *testing.T, source, work flow.Stage) *Pass {
	return testenv.Must(Build(&flow.Job{}, []Node{node("load", source), node("work", work, 0), node("write", sink, 1)}))(t).Passes[0]
}

func TestTilesCoverTheJobOnceWithinTheBudget(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		records, height := rapid.Int64Range(0, 300).Draw(r, "records"), rapid.IntRange(0, 200).Draw(r, "height")
		needs := flow.Needs{Rows: rapid.IntRange(0, 12).Draw(r, "rows"), WholeFrames: rapid.Bool().Draw(r, "whole")}
		limits := NewLimits(device.Info{Host: rapid.Bool().Draw(r, "cpu"), Memory: gib}, rapid.IntRange(1, 9).Draw(r, "threads"), 1<<rapid.IntRange(12, 26).Draw(r, "budget"))
		pass := onePass(t, load(records, height, 500), compute(needs, 1000))
		layout, err := pass.Size(limits)
		if err != nil {
			if least := 2 * int64(500*height+2000); limits.Host >= least || !strings.Contains(err.Error(), "--memory") {
				r.Fatalf("refused although %d bytes would do: %v", least, err)
			}
			return
		}
		if perSlot := layout.Records * int64(500*atMost(height, layout.BandRows)); layout.Slots < 2 || perSlot*int64(layout.Slots) > limits.Host {
			r.Fatalf("%+v is beyond the budget", layout)
		}
		for _, rows := range []int{layout.BandRows, layout.BlockRows} {
			if rows%flow.BandRows != 0 || rows%max(1, needs.Rows) != 0 || needs.WholeFrames && rows != 0 {
				r.Fatalf("%+v does not suit %+v", layout, needs)
			}
		}
		tiles := slices.Collect(pass.Tiles(layout))
		var next flow.Box
		for _, box := range tiles {
			if box.First != next.First || box.Y0 != next.Y0 {
				r.Fatalf("%+v is not at %+v", box, next)
			}
			if next.Y0 = box.Y1; layout.BandRows == 0 || box.Y1 == height {
				next = flow.Box{First: box.End()}
			}
		}
		if next.First != records || int64(len(tiles)) != pass.TileCount(layout) {
			r.Fatalf("%d tiles end at %+v, and %d were counted", len(tiles), next, pass.TileCount(layout))
		}
	})
}

func TestTilesLeaveRoomForWhatStepsHold(t *testing.T) {
	limits := NewLimits(device.Info{Host: true, Memory: gib}, 4, 32*mib)
	pass := onePass(t, load(1e4, 1000, 1000), simple)
	pass.Vertices[0].Step.Held = 24 * mib
	layout := testenv.Must(pass.Size(limits))(t)
	if tiles := int64(layout.Slots) * (layout.Pinned + layout.Scratch); tiles > 8*mib || layout.Held != 24*mib {
		t.Errorf("%+v is beyond the budget", layout)
	}
}

func TestTilesThatGoThroughTheRingAreTwiceAsLarge(t *testing.T) {
	limits, pinned := NewLimits(device.Info{Memory: 80 * gib}, 16, 0), load(1e9, 0, 0)
	sent := stageFunc(func(in []*flow.Desc) *flow.Step {
		step := pinned(in)
		step.Load = func(m flow.Memory, tile flow.Shape, _ int) flow.Reader {
			m.Inbox(16 * tile.Records)
			return nil
		}
		return step
	})
	if layout := testenv.Must(onePass(t, sent, simple).Size(limits))(t); layout.Sent != 2*limits.TileBytes {
		t.Errorf("%+v does not send 64 MiB", layout)
	}
}

func TestMemoryDoesNotGrowWithTheJob(t *testing.T) {
	limits := NewLimits(device.Info{Memory: 80 * gib}, 16, 0)
	for name, sources := range map[string][2]flow.Stage{
		"frames": {load(1e4, 1000, 1000), load(1e8, 1000, 1000)},
		"events": {load(1e9, 0, 0), load(1e12, 0, 0)},
		"rows":   {load(1, 1<<15, 1<<15), load(1, 1<<20, 1<<15)},
	} {
		short := testenv.Must(onePass(t, sources[0], simple).Size(limits))(t)
		long := testenv.Must(onePass(t, sources[1], simple).Size(limits))(t)
		if short.Bytes != long.Bytes || long.Pinned+long.Sent > limits.TileBytes {
			t.Errorf("%s: %+v grew to %+v", name, short.Bytes, long.Bytes)
		}
	}
}
