package stages

import (
	"fmt"
	"slices"

	"jobrunner/internal/bitshuffle"
	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/kernels"
)

// packedReader sends chunks compressed. Besides them, a tile has an index: a flag for each frame, and a table of blocks.
type packedReader struct {
	frameSource
	index   flow.Mirror
	packed  operand.Packed
	tally   operand.Tally
	starts  []int64 // of each chunk in the tile
	flags   int64   // bytes
	decoded device.Buffer
	stride  int64
	held    int64 // the first window in decoded
}

const blockEntryBytes = 8

func newPackedReader(source frameSource, m flow.Memory, tile flow.Shape, blockRows int, tally operand.Tally) *packedReader {
	blockBytes, maxStored := source.files.Packing()
	r := &packedReader{frameSource: source, tally: tally, flags: device.Align(4 * tile.Records)}
	r.packed = operand.Packed{
		ElementSize: int64(source.desc.Columns[0].Type.Size()), FrameBytes: source.rowBytes * int64(tile.Rows),
	}
	r.packed.BlockBytes = int64(blockBytes)
	r.index, r.packed.Stored = m.Mirror(r.flags+tile.Records*r.packed.Windows()*blockEntryBytes), m.Inbox(tile.Records*device.Align(maxStored))
	// A band starts and ends within blocks.
	r.stride = device.Align(min(r.packed.FrameBytes, int64(blockRows)*source.rowBytes+2*r.packed.BlockBytes))
	r.decoded = m.Scratch(tile.Records * r.stride)
	return r
}

func (r *packedReader) Read(box flow.Box, feed flow.Feed) (flow.Mirror, error) {
	tableBytes := box.N * r.packed.Windows() * blockEntryBytes
	r.starts = append(r.starts[:0], 0)
	for i := range box.N {
		r.starts = append(r.starts, r.starts[i]+device.Align(r.files.StoredSize(box.First+i)))
	}
	clear(r.index.Host[:r.flags])
	r.packed.N, r.packed.Damaged, r.packed.Blocks = box.N, r.index.Device.Slice(0, r.flags), r.index.Device.Slice(r.flags, tableBytes)
	return r.index.Head(r.flags + tableBytes), feed.Each(int(box.N), func(i int) error { return r.sendChunk(feed, i, box.First+int64(i)) })
}

func (r *packedReader) sendChunk(feed flow.Feed, frame int, record int64) error {
	p, windows := &r.packed, int(r.packed.Windows())
	chunk := p.Stored.Slice(r.starts[frame], r.files.StoredSize(record))
	table := dtype.View[bitshuffle.Block](r.index.Host[r.flags:])[frame*windows:][:windows:windows]
	walker := bitshuffle.Walker{Blocks: table[:0], ChunkBytes: int(chunk.Size), ElemSize: int(p.ElementSize), RawBytes: int(p.FrameBytes)}
	for at := int64(0); at == 0 || at < chunk.Size; at += flow.PieceBytes {
		piece := []device.Buffer{chunk.Slice(at, min(flow.PieceBytes, chunk.Size-at))}
		if err := feed.Send(piece, func(host [][]byte) error { return r.readPiece(record, at, host[0], &walker) }); err != nil {
			return err
		}
	}
	if shuffled := p.FrameBytes - p.FrameBytes%(8*p.ElementSize); min(int64(walker.BlockBytes), shuffled) != min(p.BlockBytes, shuffled) {
		return fmt.Errorf("%s has blocks of %d bytes, unlike the first: %w", r.files.Place(record), walker.BlockBytes, flow.ErrDecodeOnHost)
	}
	if len(walker.Blocks) < windows {
		table[windows-1] = bitshuffle.Block{Offset: uint32(walker.TailOffset())}
	}
	for i := range table {
		table[i].Offset += uint32(r.starts[frame])
	}
	return nil
}

// readPiece reads as much at a time as fits a core's cache. Walking it only afterwards costs a third as much as reading it.
func (r *packedReader) readPiece(record, offset int64, piece []byte, walker *bitshuffle.Walker) error {
	const step = 256 << 10
	for at := 0; at == 0 || at < len(piece); at += step {
		part := piece[at:min(at+step, len(piece))]
		if err := r.files.ReadStored(record, offset+int64(at), part); err != nil {
			return err
		}
		if err := walker.Take(part); err != nil {
			return r.damage(record, err.Error())
		}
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
			w.Copy(band.From(from%size), band.Slice(from-r.held*size, min((first+1)*size, r.packed.FrameBytes)-from))
		}
	}
	r.held = first
	kernels.UnpackAndTally(w, r.packed, first+kept, end-first-kept, r.decoded.From(min(kept*size, r.stride)), r.stride, r.tally)
	if part.Y1 == r.desc.Height {
		flags := r.index.Head(4 * part.N)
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
