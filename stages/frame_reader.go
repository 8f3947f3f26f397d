package stages

import (
	"fmt"
	"math"
	"slices"

	"jobrunner/internal/bitshuffle"
	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/kernels"
)

// frameFiles is where a job's frames are stored. It is safe for concurrent use.
type frameFiles interface {
	// Packing is zero unless every frame is one bitshuffle-LZ4 chunk that a device can decode.
	Packing() (blockBytes int, maxStored int64)
	StoredSize(record int64) int64
	ReadStored(record int64, dst []byte) error
	// ReadRows decodes on the host, whatever the format.
	ReadRows(record int64, y0, y1 int, dst []byte) error
	// Place names a frame and its file, for messages.
	Place(record int64) string
}

// loadFrames is the step that brings frames to the device, and counts their invalid and saturated pixels.
func loadFrames(desc *flow.Desc, files frameFiles, saturated operand.Range) *flow.Step {
	source := frameSource{desc: desc, files: files, rowBytes: int64(desc.Width * desc.Columns[0].Type.Size())}
	return &flow.Step{Out: desc, Load: func(m flow.Memory, tile flow.Shape, blockRows int) flow.Reader {
		var reader flow.Reader
		// Block offsets are 32 bits wide, and a band of a chunk cannot be had without reading all of it.
		if blockBytes, maxStored := files.Packing(); blockBytes > 0 && tile.Rows == desc.Height && tile.Records*maxStored < math.MaxInt32 {
			reader = newPackedReader(source, m, tile, blockRows)
		} else {
			reader = &plainReader{frameSource: source, tile: m.Mirror(tile.Records * int64(tile.Rows) * source.rowBytes)}
		}
		element, valid := desc.Columns[0].Type, desc.Pixels.Valid
		if least, greatest := element.Limits(); !element.IsFloat() && valid.Holds(least) && valid.Holds(greatest) && math.IsNaN(valid.Blank) {
			return reader
		}
		return &censusReader{Reader: reader, load: desc.Loader(m), saturated: saturated, counts: m.Mirror(16)}
	}}
}

type frameSource struct {
	desc     *flow.Desc
	files    frameFiles
	rowBytes int64
}

// plainReader sends pixels as they are, once the host has decoded them.
type plainReader struct {
	frameSource
	tile flow.Mirror
	box  flow.Box
}

// pieceBytes is the least that is worth another thread, when one tile is a band of a huge image.
const pieceBytes = 4 << 20

func (r *plainReader) Read(box flow.Box, each flow.Parallel) (flow.Mirror, error) {
	r.box = box
	frameBytes, rows := int64(box.Rows())*r.rowBytes, box.Rows()
	if box.Rows() < r.desc.Height {
		rows = int(max(1, pieceBytes/r.rowBytes))
	}
	pieces := (box.Rows() + rows - 1) / rows
	return r.tile.Head(box.N * frameBytes), each(int(box.N)*pieces, func(i int) error {
		frame, y := int64(i/pieces), i%pieces*rows
		end := min(y+rows, box.Rows())
		return r.files.ReadRows(box.First+frame, box.Y0+y, box.Y0+end, r.tile.Host[frame*frameBytes:][int64(y)*r.rowBytes:int64(end)*r.rowBytes])
	})
}

func (r *plainReader) Decode(_ flow.Work, part flow.Box) flow.Block {
	pixels := r.tile.Device.From(int64(part.Y0-r.box.Y0) * r.rowBytes)
	return flow.Block{Box: part, Columns: []device.Buffer{pixels}, Stride: int64(r.box.Rows()) * r.rowBytes}
}

// packedReader sends chunks compressed. A tile holds a flag for each frame, a table of blocks, and the chunks.
type packedReader struct {
	frameSource
	tile    flow.Mirror
	packed  operand.Packed
	starts  []int64 // of each chunk in the tile
	flags   int64   // bytes
	decoded device.Buffer
	stride  int64
	held    int64 // the first window in decoded
}

const blockEntryBytes = 8

func newPackedReader(source frameSource, m flow.Memory, tile flow.Shape, blockRows int) *packedReader {
	blockBytes, maxStored := source.files.Packing()
	r := &packedReader{frameSource: source, flags: device.Align(4 * tile.Records)}
	r.packed = operand.Packed{
		ElementSize: int64(source.desc.Columns[0].Type.Size()), FrameBytes: source.rowBytes * int64(tile.Rows),
	}
	r.packed.BlockBytes = int64(blockBytes)
	r.tile = m.Mirror(r.flags + tile.Records*(r.packed.Windows()*blockEntryBytes+maxStored))
	// A band starts and ends within blocks.
	r.stride = device.Align(min(r.packed.FrameBytes, int64(blockRows)*source.rowBytes+2*r.packed.BlockBytes))
	r.decoded = m.Scratch(tile.Records * r.stride)
	return r
}

func (r *packedReader) Read(box flow.Box, each flow.Parallel) (flow.Mirror, error) {
	tableBytes := box.N * r.packed.Windows() * blockEntryBytes
	r.starts = append(r.starts[:0], r.flags+tableBytes)
	for i := range box.N {
		r.starts = append(r.starts, r.starts[i]+r.files.StoredSize(box.First+i))
	}
	clear(r.tile.Host[:r.flags])
	r.packed.N, r.packed.Stored = box.N, r.tile.Device
	r.packed.Damaged, r.packed.Blocks = r.tile.Device.Slice(0, r.flags), r.tile.Device.Slice(r.flags, tableBytes)
	return r.tile.Head(r.starts[box.N]), each(int(box.N), func(i int) error {
		record := box.First + int64(i)
		if err := r.files.ReadStored(record, r.tile.Host[r.starts[i]:r.starts[i+1]]); err != nil {
			return err
		}
		if err := r.listBlocks(i); err != nil {
			return r.damage(record, err.Error())
		}
		return nil
	})
}

func (r *packedReader) listBlocks(frame int) error {
	p, start := &r.packed, r.starts[frame]
	windows := int(p.Windows())
	table := dtype.View[bitshuffle.Block](r.tile.Host[r.flags:])[frame*windows:][:windows:windows]
	blocks, blockBytes, tail, err := bitshuffle.Walk(table[:0], r.tile.Host[start:r.starts[frame+1]], int(p.ElementSize), int(p.FrameBytes))
	if err != nil {
		return err
	}
	if shuffled := p.FrameBytes - p.FrameBytes%(8*p.ElementSize); min(int64(blockBytes), shuffled) != min(p.BlockBytes, shuffled) {
		return fmt.Errorf("its blocks are of %d bytes, and those of the first frame of %d", blockBytes, p.BlockBytes)
	}
	if len(blocks) < windows {
		table[windows-1] = bitshuffle.Block{Offset: uint32(tail)}
	}
	for i := range table {
		table[i].Offset += uint32(start)
	}
	return nil
}

func (r *packedReader) damage(record int64, cause string) error {
	return fmt.Errorf("%s is damaged: %s; restore the file from another copy", r.files.Place(record), cause)
}

func (r *packedReader) Decode(w flow.Work, part flow.Box) flow.Block {
	size := r.packed.BlockBytes
	from, to := int64(part.Y0)*r.rowBytes, int64(part.Y1)*r.rowBytes
	first, end := from/size, (to+size-1)/size
	var kept int64
	if from%size != 0 { // the band above ended in this window, and a copy is cheaper than decoding it again
		kept = 1
		for frame := int64(0); frame < part.N && first > r.held; frame++ {
			band := r.decoded.From(frame * r.stride)
			w.Copy(band, band.Slice((first-r.held)*size, min(size, r.packed.FrameBytes-first*size)))
		}
	}
	r.held = first
	kernels.Unpack(w, r.packed, first+kept, end-first-kept, r.decoded.From(min(kept*size, r.stride)), r.stride)
	if part.Y1 == r.desc.Height {
		flags := r.tile.Head(4 * part.N)
		flags.Download(w)
		w.Then(func() error {
			if i := slices.Index(dtype.View[uint32](flags.Host), 1); i >= 0 {
				return r.damage(part.First+int64(i), "an LZ4 block has an impossible length or match offset")
			}
			return nil
		})
	}
	return flow.Block{Box: part, Columns: []device.Buffer{r.decoded.From(from % size)}, Stride: r.stride}
}

// censusReader adds the count of unusable pixels to what another reader does.
type censusReader struct {
	flow.Reader
	load      func(flow.Block) operand.Frames
	saturated operand.Range
	counts    flow.Mirror
	box       flow.Box
}

func (r *censusReader) Read(box flow.Box, each flow.Parallel) (flow.Mirror, error) {
	r.box = box
	return r.Reader.Read(box, each)
}

func (r *censusReader) Decode(w flow.Work, part flow.Box) flow.Block {
	block := r.Reader.Decode(w, part)
	if part.Y0 == r.box.Y0 {
		w.Zero(r.counts.Device)
	}
	kernels.Census(w, r.load(block), r.saturated, r.counts.Device)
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
