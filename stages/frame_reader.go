package stages

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/internal/scan"
	"jobrunner/kernels"
)

// loadFrames is the step that brings frames to the device, and counts their invalid and saturated pixels.
func loadFrames(desc *flow.Desc, files scan.Frames, saturated operand.Range) *flow.Step {
	source := frameSource{desc: desc, files: files, rowBytes: int64(desc.Width * desc.Columns[0].Type.Size())}
	reload := func(out *flow.Desc, records []int64) *flow.Step {
		step := loadFrames(desc, someFiles{files, records}, saturated)
		step.Out = out
		return step
	}
	return &flow.Step{Out: desc, Held: files.Held(), Reload: reload, Load: func(m flow.Memory, tile flow.Shape, blockRows int) flow.Reader {
		var counts flow.Mirror
		if !hasNoSentinel(desc) {
			counts = m.Mirror(16)
		}
		tally := operand.Tally{Type: int64(desc.Columns[0].Type), Valid: desc.Pixels.Valid, Saturated: saturated, Counts: counts.Device}
		// Block offsets are 32 bits wide, and a band of a chunk cannot be had without reading all of it.
		if blockBytes, maxStored := files.Packing(); blockBytes > 0 && tile.Rows == desc.Height && tile.Records*maxStored < math.MaxInt32 {
			return withCensus(newPackedReader(source, m, tile, blockRows, tally), counts)
		}
		return withCensus(&plainReader{frameSource: source, tally: tally, tile: m.Mirror(tile.Records * int64(tile.Rows) * source.rowBytes)}, counts)
	}}
}

// someFiles has only some of the records of other files.
type someFiles struct {
	scan.Frames
	records []int64
}

func (f someFiles) StoredSize(record int64) int64 { return f.Frames.StoredSize(f.records[record]) }
func (f someFiles) Place(record int64) string     { return f.Frames.Place(f.records[record]) }

func (f someFiles) ReadStored(record, offset int64, dst []byte) error {
	return f.Frames.ReadStored(f.records[record], offset, dst)
}

func (f someFiles) ReadRows(record int64, y0, y1 int, dst []byte) error {
	return f.Frames.ReadRows(f.records[record], y0, y1, dst)
}

type frameSource struct {
	desc     *flow.Desc
	files    scan.Frames
	rowBytes int64
}

// plainReader sends pixels as they are, once the host has decoded them.
type plainReader struct {
	frameSource
	tally operand.Tally
	tile  flow.Mirror
	box   flow.Box
}

// leastPieceBytes is the least that is worth another thread, when one tile is a band of a huge image.
const leastPieceBytes = 1 << 20

func (r *plainReader) Read(box flow.Box, feed flow.Feed) (flow.Mirror, error) {
	r.box = box
	frameBytes, rows := int64(box.Rows())*r.rowBytes, r.desc.Height
	if box.Rows() < r.desc.Height {
		together := r.files.RowsTogether()
		rows = max(1, int(leastPieceBytes/r.rowBytes)/together) * together
	}
	first := box.Y0 / rows
	pieces := (box.Y1-1)/rows - first + 1
	return r.tile.Head(box.N * frameBytes), feed.Each(int(box.N)*pieces, func(i int) error {
		frame, top := int64(i/pieces), (first+i%pieces)*rows
		y0, y1 := max(top, box.Y0), min(top+rows, box.Y1)
		return r.files.ReadRows(box.First+frame, y0, y1, r.tile.Host[frame*frameBytes+int64(y0-box.Y0)*r.rowBytes:][:int64(y1-y0)*r.rowBytes])
	})
}

func (r *plainReader) Decode(w flow.Work, part flow.Box) flow.Block {
	band := operand.Frames{
		Data: r.tile.Device.From(int64(part.Y0-r.box.Y0) * r.rowBytes), Stride: int64(r.box.Rows()) * r.rowBytes,
		Type: r.tally.Type, N: part.N, Width: int64(r.desc.Width), Y0: int64(part.Y0), Y1: int64(part.Y1), Valid: r.tally.Valid,
	}
	if r.tally.Counts.Size > 0 {
		kernels.Census(w, band, r.tally.Saturated, r.tally.Counts)
	}
	return flow.Block{Box: part, Columns: []device.Buffer{band.Data}, Stride: band.Stride}
}

// censusReader takes to the job's account the unusable pixels that another reader counts.
type censusReader struct {
	flow.Reader
	counts flow.Mirror
	box    flow.Box
}

func withCensus(reader flow.Reader, counts flow.Mirror) flow.Reader {
	if counts.Device.Size == 0 {
		return reader
	}
	return &censusReader{Reader: reader, counts: counts}
}

func (r *censusReader) Read(box flow.Box, feed flow.Feed) (flow.Mirror, error) {
	r.box = box
	return r.Reader.Read(box, feed)
}

func (r *censusReader) Decode(w flow.Work, part flow.Box) flow.Block {
	if part.Y0 == r.box.Y0 {
		w.Zero(r.counts.Device)
	}
	block := r.Reader.Decode(w, part)
	if account := w.Account(); part.Y1 == r.box.Y1 {
		r.counts.Download(w)
		w.Then(func() error {
			counts := dtype.View[int64](r.counts.Host)
			account.Count(flow.InvalidPixels, counts[0])
			account.Count(flow.SaturatedPixels, counts[1])
			return nil
		})
	}
	return block
}
