package schedule

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
)

// These stages only copy, which every device can do, and so show whatever arrives late, twice or out of order.

type stageFunc func(in []*flow.Desc) *flow.Step

func (f stageFunc) Plan(_ *flow.Job, in []*flow.Desc) (*flow.Step, error) { return f(in), nil }

// A frame has one column of int64, whose value says which job, record and row it is.
const rows, rowBytes = 40, 8

func pixel(job, record int64, y int) int64 { return job<<40 + record<<8 + int64(y) + 1 }

var errUnreadable = errors.New("unreadable")

type source struct {
	job, records int64
	failFrom     int64 // the first record that cannot be read, if not 0
	onRead       func()
}

func (s source) Plan(*flow.Job, []*flow.Desc) (*flow.Step, error) {
	desc := &flow.Desc{Kind: flow.Frames, Records: s.records, Height: rows, Width: 1, Columns: []flow.Column{{Name: "v", Type: dtype.Int64, Length: rows}}}
	return &flow.Step{Out: desc, Load: func(m flow.Memory, tile flow.Shape, _ int) flow.Reader {
		m.Scratch(int64(tile.Rows) << 10) // so that a small budget calls for bands
		bytes := tile.Records * int64(tile.Rows) * rowBytes
		if s.job%2 == 0 {
			return &reader{source: s, tile: flow.Mirror{Device: m.Inbox(bytes)}}
		}
		return &reader{source: s, tile: m.Mirror(bytes)}
	}}, nil
}

// reader sends the frames of even jobs one by one, and leaves those of odd jobs to be uploaded as a tile.
type reader struct {
	source
	tile flow.Mirror
	box  flow.Box
}

func (r *reader) Read(box flow.Box, feed flow.Feed) (flow.Mirror, error) {
	r.box = box
	if time.Sleep(rand.N(200 * time.Microsecond)); r.onRead != nil {
		r.onRead()
	}
	rest, size := r.tile, int64(box.Rows())*rowBytes
	if r.job%2 == 0 {
		rest = flow.Mirror{}
	}
	return rest, feed.Each(int(box.N), func(i int) error {
		record := box.First + int64(i)
		if r.failFrom > 0 && record >= r.failFrom {
			return fmt.Errorf("record %d is %w", record, errUnreadable)
		}
		fill := func(host [][]byte) error {
			for y := range box.Rows() {
				dtype.View[int64](host[0])[y] = pixel(r.job, record, box.Y0+y)
			}
			return nil
		}
		if r.job%2 == 0 {
			return feed.Send([]device.Buffer{r.tile.Device.Slice(int64(i)*size, size)}, fill)
		}
		return fill([][]byte{r.tile.Host[int64(i)*size:]})
	})
}

func (r *reader) Decode(_ flow.Work, part flow.Box) flow.Block {
	return flow.Block{Box: part, Columns: []device.Buffer{r.tile.Device.From(int64(part.Y0-r.box.Y0) * rowBytes)}, Stride: int64(r.box.Rows()) * rowBytes}
}

// delay gives for each frame the one before it, and zeros for the first. With final set, it gives only the last frame.
func delay(final bool) stageFunc {
	return func(in []*flow.Desc) *flow.Step {
		out := in[0].PerRecord(flow.Table, in[0].Columns...)
		return &flow.Step{Out: out, Needs: flow.Needs{Serial: true}, Start: func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
			run := &delayRun{final: final, previous: m.State(rows * rowBytes), out: out.Scratch(m, shape.Records)}
			return run, flow.Shape{Records: shape.Records}
		}}
	}
}

type delayRun struct {
	final    bool
	previous device.Buffer
	out      flow.Block
}

func (r *delayRun) Push(w flow.Work, in []flow.Block) flow.Block {
	b := in[0]
	at, bytes := int64(b.Y0)*rowBytes, int64(b.Rows())*rowBytes
	for i := range b.N {
		w.Copy(r.out.Columns[0].From(i*rows*rowBytes+at), r.previous.Slice(at, bytes))
		w.Copy(r.previous.From(at), b.Columns[0].Slice(i*b.Stride, bytes))
	}
	if r.final || b.Y1 < rows {
		return flow.Block{}
	}
	return r.out.Holding(b.Box)
}

func (r *delayRun) Finish(flow.Work) flow.Block {
	if !r.final {
		return flow.Block{}
	}
	return flow.Block{Box: flow.Box{N: 1}, Columns: []device.Buffer{r.previous}}
}

// collector is a sink that keeps its input's values.
type collector struct {
	values          []int64
	closed, aborted bool
	onWrite         func()
}

func (c *collector) Plan(_ *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	return &flow.Step{Out: in[0], Host: func(*arrow.Schema, func(arrow.Record) error) (flow.Consumer, error) { return c, nil }}, nil
}

func (c *collector) Write(record arrow.Record) error {
	if c.onWrite != nil {
		c.onWrite()
	}
	c.values = append(c.values, record.Column(2).(*array.List).ListValues().(*array.Int64).Int64Values()...)
	return nil
}

func (c *collector) Close() error { c.closed = true; return nil }
func (c *collector) Abort()       { c.aborted = true }
