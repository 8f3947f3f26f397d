package stages

import (
	"fmt"
	"slices"

	"jobrunner/internal/bitshuffle"
	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/internal/scan"
	"jobrunner/kernels"
)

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
		chunk := arrival{files: r.files, record: record, bytes: r.tile.Host[r.starts[i]:r.starts[i+1]]}
		if err := r.listBlocks(i, &chunk); err != nil && chunk.err == nil {
			return r.damage(record, err.Error())
		}
		for chunk.read < len(chunk.bytes) {
			chunk.more()
		}
		return chunk.err
	})
}

// arrival reads a chunk in pieces that fit a core's cache. Walking it only afterwards costs a third as much as reading it.
type arrival struct {
	files  scan.Frames
	record int64
	bytes  []byte
	read   int
	err    error
}

func (a *arrival) more() int {
	const piece = 256 << 10
	end := min(a.read+piece, len(a.bytes))
	if a.err == nil {
		a.err = a.files.ReadStored(a.record, int64(a.read), a.bytes[a.read:end])
	}
	a.read = end
	return end
}

func (r *packedReader) listBlocks(frame int, chunk *arrival) error {
	p, start := &r.packed, r.starts[frame]
	windows := int(p.Windows())
	table := dtype.View[bitshuffle.Block](r.tile.Host[r.flags:])[frame*windows:][:windows:windows]
	blocks, blockBytes, tail, err := bitshuffle.WalkArriving(table[:0], chunk.bytes, int(p.ElementSize), int(p.FrameBytes), chunk.more)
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
