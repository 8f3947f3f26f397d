package bench

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"

	"jobrunner/internal/bitshuffle"
	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/kernels"
)

// tile is the frames that a worker takes at once, in the bands that a run would: whole on a GPU, and 8 rows on the CPU.
type tile struct {
	*scan
	n, bandRows int64
}

func (r *rig) tile() tile {
	s := r.frames()
	return tile{s, r.pick(32, 8), r.pick(s.height, flow.BandRows)}
}

// layout describes the frames, without their pixels.
func (t tile) layout() operand.Frames {
	return operand.Frames{Type: int64(dtype.Uint32), N: t.n, Width: t.width, Y1: t.height, Valid: operand.Range{Hi: gap - 1, Blank: math.NaN()}}
}

func (t tile) bands() iter.Seq[operand.Frames] {
	return func(yield func(operand.Frames) bool) {
		for band := t.layout(); band.Y0 < t.height; band.Y0 += t.bandRows {
			if band.Y1 = min(band.Y0+t.bandRows, t.height); !yield(band) {
				return
			}
		}
	}
}

// resident puts the decoded frames on the device.
func (r *rig) resident(t tile) operand.Frames {
	f := t.layout()
	f.Stride = device.Align(t.frameBytes())
	f.Data = r.alloc(t.n * f.Stride)
	for frame := range t.n {
		must(r.dev.Store(f.Data.From(frame*f.Stride), dtype.Bytes(t.frames[frame%distinctFrames])))
	}
	return f
}

// sweep queues whatever brings a tile's bands to hand, and calls take for each.
type sweep func(q device.Queue, take func(operand.Frames))

func (t tile) sweeper(resident operand.Frames) sweep {
	return func(_ device.Queue, take func(operand.Frames)) {
		for band := range t.bands() {
			band.Data, band.Stride = resident.Data.From(4*band.Y0*t.width), resident.Stride
			take(band)
		}
	}
}

// decoder holds a tile compressed, and room for a band of it.
type decoder struct {
	tile
	packed  operand.Packed
	tally   operand.Tally
	damaged flow.Mirror
	decoded device.Buffer
	stride  int64
	last    operand.Frames
}

func (r *rig) decoder(t tile) *decoder {
	var stored []byte
	var table []bitshuffle.Block
	d := &decoder{tile: t, damaged: r.mirror(4 * t.n)}
	d.packed = operand.Packed{Damaged: d.damaged.Device, N: t.n, ElementSize: 4, BlockBytes: operand.MaxPackedBlock, FrameBytes: t.frameBytes()}
	for frame := range t.n {
		chunk := t.chunks[frame%distinctFrames]
		blocks, _, tail, err := bitshuffle.Walk(nil, chunk, 4, int(t.frameBytes()))
		must(err)
		for _, block := range append(blocks, bitshuffle.Block{Offset: uint32(tail)})[:d.packed.Windows()] {
			table = append(table, bitshuffle.Block{Offset: block.Offset + uint32(len(stored)), Size: block.Size})
		}
		stored = append(stored, chunk...)
	}
	// Kernels may load whole words at the end of the last block.
	d.packed.Stored, d.packed.Blocks = store(r, append(stored, make([]byte, device.Alignment)...)), store(r, table)
	d.stride = device.Align(4*t.bandRows*t.width + 2*operand.MaxPackedBlock)
	d.decoded = r.alloc(t.n * d.stride)
	return d
}

// compressed is the work of a tile, by the bytes that a run would have to read.
func (t tile) compressed() Work {
	w := Work{Items: t.n, Unit: "frames"}
	for frame := range t.n {
		w.Bytes += int64(len(t.chunks[frame%distinctFrames]))
	}
	return w
}

func (t tile) plain() Work { return Work{t.n, "frames", t.n * t.frameBytes()} }

// sweep keeps the window in which a band ended for the next, as a run does.
func (d *decoder) sweep(q device.Queue, take func(operand.Frames)) {
	const size = operand.MaxPackedBlock
	var held, decoded int64 // the first window in the buffer, and the one after the last
	for band := range d.bands() {
		from, to := 4*band.Y0*d.width, 4*band.Y1*d.width
		first, end := from/size, (to+size-1)/size
		for frame := int64(0); frame < d.n && first < decoded; frame++ {
			buffer := d.decoded.From(frame * d.stride)
			q.Copy(buffer, buffer.Slice((first-held)*size, size))
		}
		kernels.UnpackAndTally(q, d.packed, decoded, end-decoded, d.decoded.From((decoded-first)*size), d.stride, d.tally)
		held, decoded = first, end
		band.Data, band.Stride = d.decoded.From(from%size), d.stride
		d.last = band
		take(band)
	}
}

func (d *decoder) checkFlags() error {
	if frame := slices.Index(dtype.View[uint32](d.damaged.Host), 1); frame >= 0 {
		return fmt.Errorf("frame %d was taken for damaged", frame)
	}
	return nil
}

func (d *decoder) checkBand(q device.Queue, band operand.Frames, via []byte) error {
	for frame := range d.n {
		want := dtype.Bytes(d.frames[frame%distinctFrames][band.Y0*d.width : band.Y1*d.width])
		if err := drain(q, band.Data.From(frame*band.Stride), via, want); err != nil {
			return fmt.Errorf("frame %d, from row %d: %w", frame, band.Y0, err)
		}
	}
	return nil
}

func decode(r *rig) experiment {
	t := r.tile()
	e, via := experiment{data: t.String()}, r.pin(4*t.bandRows*t.width)
	e.add(r.onDevice("bitshuffle-LZ4", t.compressed(), func(int) task {
		d := r.decoder(t)
		return task{
			work: func(q device.Queue) { d.sweep(q, func(operand.Frames) {}) }, results: []flow.Mirror{d.damaged},
			check: func(q device.Queue) error {
				// A run leaves only its last band, so the others are decoded once more.
				err := cmp.Or(d.checkFlags(), d.checkBand(q, d.last, via))
				d.sweep(q, func(band operand.Frames) { err = cmp.Or(err, d.checkBand(q, band, via)) })
				return err
			},
		}
	}))
	return e
}
