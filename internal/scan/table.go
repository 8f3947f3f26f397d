package scan

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"jobrunner/internal/codec"
	"jobrunner/internal/flow"
	"jobrunner/internal/hdf5"
	"jobrunner/internal/operand"
)

// frameTable reads the frames of HDF5 datasets.
type frameTable struct {
	scan   *Scan
	shape  frameShape
	stacks []*stack
	frames []framePlace // by record
	gaps   []rectangle

	blockBytes int
	maxStored  int64
	slabs      *flow.Cache
	held       int64
}

// A framePlace is where one frame is stored.
type framePlace struct {
	offset       int64  // of its bitshuffle-LZ4 chunk
	size         uint32 // of that chunk, or 0 if it is stored otherwise
	stack, index uint32
}

// A stack is a dataset whose last two axes are frames.
type stack struct {
	*hdf5.Dataset
	packed bool  // each chunk is one frame in bitshuffle-LZ4
	slab   []int // along the leading axes, the frames to decode together; nil if each is decoded alone
}

// Frames that share chunks are decoded a slab at a time, and a few slabs are kept.
const maxSlabsBytes = 256 << 20

// slabRoom is the memory for slabs, which leaves most of the budget to tiles.
func (s *Scan) slabRoom() int {
	if s.job.Memory > 0 {
		return int(min(s.job.Memory/4, maxSlabsBytes))
	}
	return maxSlabsBytes
}

func newStack(d *hdf5.Dataset, slabBytes int) *stack {
	k := &stack{Dataset: d.Filling(hdf5.FillUnmapped)} // the survey has told gaps from missing frames
	chunk, filters, axes := d.ChunkShape(), d.Filters(), len(leading(d))
	if chunk == nil || len(filters) == 0 {
		return k
	}
	if product(chunk[:axes]) == 1 {
		k.packed = slices.Equal(chunk[axes:], d.Shape()[axes:]) && d.Datatype().Native() &&
			len(filters) == 1 && isBitshuffleLZ4(filters[0], d.Type().Size())
		return k
	}
	room := slabBytes / (product(d.Shape()[axes:]) * d.Type().Size())
	slab := make([]int, axes)
	for axis := axes - 1; axis >= 0; axis-- {
		slab[axis] = max(min(chunk[axis], d.Shape()[axis], room), 1)
		room /= slab[axis]
	}
	if product(slab) > 1 {
		k.slab = slab
	}
	return k
}

func isBitshuffleLZ4(f hdf5.Filter, elementSize int) bool {
	const sizeParam, compressionParam, lz4 = 2, 4, 2
	return f.ID == codec.Bitshuffle && len(f.Params) > compressionParam &&
		f.Params[compressionParam] == lz4 && int(f.Params[sizeParam]) == elementSize
}

// tryFilters decodes a row of the first frame if its filters are unusual, so that checking a pipeline finds one that has no decoder.
func (t *frameTable) tryFilters() error {
	usual := []int{codec.Bitshuffle, codec.LZ4, codec.Gzip, codec.Shuffle, codec.Fletcher32}
	if len(t.frames) > 0 && slices.ContainsFunc(t.stacks[t.frames[0].stack].Filters(), func(f hdf5.Filter) bool { return !slices.Contains(usual, f.ID) }) {
		return t.ReadRows(0, 0, 1, make([]byte, t.shape.width*t.shape.element.Size()))
	}
	return nil
}

// prepare decides how the frames will be read.
func (t *frameTable) prepare() error {
	const inUse = 4 // slabs that the tiles in flight may touch
	var limit int
	for _, k := range t.stacks {
		if k.slab != nil { // a map comes back to each slab of a row of them
			limit = max(limit, min(product([]int{inUse, k.slab[0], product(leading(k.Dataset)[1:]), t.shape.bytes()}), t.scan.slabRoom()))
		}
	}
	t.slabs, t.held = flow.NewCache(int64(limit)), int64(limit)
	return cmp.Or(t.tryFilters(), t.choosePacking())
}

// choosePacking leaves anything unusual to the host, whose decoder can say what is wrong with it.
func (t *frameTable) choosePacking() error {
	if t.scan.job.DecodeOnHost {
		return nil
	}
	var header [12]byte
	var blockBytes int
	var maxStored int64
	seen := make([]bool, len(t.stacks))
	for _, f := range t.frames {
		if int(f.size) < len(header) || int(f.size) > 2*t.shape.bytes()+operand.MaxPackedBlock {
			return nil
		}
		maxStored = max(maxStored, int64(f.size))
		if seen[f.stack] {
			continue
		}
		seen[f.stack] = true
		if _, err := t.stacks[f.stack].Source().ReadAt(header[:], f.offset); err != nil {
			return err
		}
		block := int(binary.BigEndian.Uint32(header[8:]))
		if block == 0 || block > operand.MaxPackedBlock || block%(8*t.shape.element.Size()) != 0 || blockBytes != 0 && block != blockBytes {
			return nil
		}
		blockBytes = block
	}
	t.blockBytes, t.maxStored = blockBytes, maxStored
	return nil
}

func (t *frameTable) RowsTogether() int {
	if chunk := t.stacks[0].ChunkShape(); len(chunk) >= 2 {
		return chunk[len(chunk)-2]
	}
	return 1
}

func (t *frameTable) Packing() (blockBytes int, maxStored int64) { return t.blockBytes, t.maxStored }

func (t *frameTable) Held() int64 { return t.held }

func (t *frameTable) StoredSize(record int64) int64 { return int64(t.frames[record].size) }

func (t *frameTable) ReadStored(record, offset int64, dst []byte) error {
	f := t.frames[record]
	_, err := t.stacks[f.stack].Source().ReadAt(dst, f.offset+offset)
	return t.scan.inFrame(record, err)
}

func (t *frameTable) ReadRows(record int64, y0, y1 int, dst []byte) error {
	return t.scan.inFrame(record, t.readRows(t.frames[record], y0, y1, dst))
}

func (t *frameTable) readRows(f framePlace, y0, y1 int, dst []byte) error {
	k := t.stacks[f.stack]
	box := frameBox(k.Dataset, int(f.index))
	if k.slab == nil {
		y := len(box.Start) - 2
		box.Start[y], box.Count[y] = y0, y1-y0
		return k.Read(box.Start, box.Count, dst)
	}
	within := 0
	for axis, depth := range k.slab {
		at, chunk := box.Start[axis], k.ChunkShape()[axis]
		box.Start[axis] = at - at%chunk%depth // a slab stays within its chunks, since the next may be missing
		box.Count[axis] = min(depth, min(at-at%chunk+chunk, k.Shape()[axis])-box.Start[axis])
		within = within*box.Count[axis] + at - box.Start[axis]
	}
	slab, err := flow.Cached(t.slabs, fmt.Sprint(f.stack, box.Start), func() ([]byte, int64, error) {
		slab := make([]byte, box.Len()*t.shape.element.Size())
		return slab, int64(len(slab)), k.Read(box.Start, box.Count, slab)
	})
	if err != nil {
		return err
	}
	rowBytes := t.shape.width * t.shape.element.Size()
	copy(dst, slab[within*t.shape.bytes():][y0*rowBytes:y1*rowBytes])
	return nil
}

func (t *frameTable) Place(record int64) string {
	return t.scan.place(record, t.stacks[t.frames[record].stack].Source().Path())
}

// inFrame adds the frame to a failure that names its file.
func (s *Scan) inFrame(record int64, err error) error {
	if err == nil {
		return nil
	}
	return classify(fmt.Errorf("frame %d: %w", s.census.frame(record), err))
}

func (s *Scan) place(record int64, path string) string {
	return fmt.Sprintf("frame %d in %s", s.census.frame(record), s.name(path))
}
