package tiff

import (
	"encoding/binary"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/raster"
)

// Values of SampleFormat and Predictor.
const (
	formatUnsigned  = 1
	formatSigned    = 2
	formatFloat     = 3
	formatUndefined = 4

	predictNone       = 1
	predictHorizontal = 2
	predictFloat      = 3
)

// page is one frame, cut into blocks: tiles, or strips, which are as wide as the frame.
type page struct {
	raster.Layout
	directory               int64
	description             string
	bits                    int
	bigEndian, tiled        bool
	codec                   *raster.Codec
	predictor               int64
	blockHeight, blockWidth int
	offsets, counts         []int64
}

func newPage(d *directory) (*page, error) {
	p := &page{directory: d.offset, bigEndian: d.order == binary.BigEndian}
	for _, step := range []func(*directory) error{p.readSamples, p.readCompression, p.readBlocks, p.checkBlocks} {
		err := step(d)
		if d.err != nil {
			return nil, d.err
		}
		if err != nil {
			return nil, err
		}
	}
	if e, ok := d.find(tagDescription); ok {
		p.description = d.text(e, 512) // enough for the axes of a stack
	}
	return p, d.err
}

func (p *page) readSamples(d *directory) error {
	if samples := d.number(tagSamples, 1); samples != 1 {
		return raster.Unsupported("a colour TIFF, with %d samples a pixel; save it as greyscale", samples)
	}
	if d.number(tagDepth, 1) != 1 || d.number(tagFillOrder, 1) != 1 {
		return raster.Unsupported("a TIFF with ImageDepth or a reversed FillOrder")
	}
	bits, format := d.number(tagBits, 1), d.number(tagSampleFormat, formatUnsigned)
	element := sampleType(format, bits)
	if element == dtype.Invalid {
		return raster.Unsupported("TIFF samples of %d bits with SampleFormat %d", bits, format)
	}
	array, err := raster.NewArray(d.offset, element, d.number(tagHeight, 0), d.number(tagWidth, 0))
	p.Layout, p.bits = array.Frame, int(bits)
	return err
}

// sampleType is the smallest type that holds a sample.
func sampleType(format, bits int64) dtype.Type {
	var types []dtype.Type
	switch {
	case format == formatFloat && (bits == 16 || bits == 32 || bits == 64):
		types = []dtype.Type{dtype.Float32, dtype.Float64}
	case bits < 1 || bits > 32 && bits != 64:
	case format == formatSigned:
		types = []dtype.Type{dtype.Int8, dtype.Int16, dtype.Int32, dtype.Int64}
	case format == formatUnsigned || format == formatUndefined:
		types = []dtype.Type{dtype.Uint8, dtype.Uint16, dtype.Uint32, dtype.Uint64}
	}
	for _, element := range types {
		if bits <= 8*int64(element.Size()) {
			return element
		}
	}
	return dtype.Invalid
}

func (p *page) readCompression(d *directory) (err error) {
	p.predictor = predictNone
	if p.codec, err = codecFor(d.number(tagCompression, 1)); p.codec == nil {
		return err
	}
	p.Compression = p.codec.Name
	switch p.predictor = d.number(tagPredictor, predictNone); {
	case p.predictor == predictNone:
	case p.predictor == predictHorizontal && p.bits == 8*p.Type.Size():
	case p.predictor == predictFloat && p.Type.IsFloat():
	default:
		return raster.Unsupported("TIFF predictor %d on samples of %d bits", p.predictor, p.bits)
	}
	return nil
}

func (p *page) readBlocks(d *directory) error {
	height, width := d.number(tagRowsPerStrip, 0), int64(p.Width)
	if height <= 0 || height > int64(p.Height) {
		height = int64(p.Height)
	}
	offsets, counts := uint16(tagStripOffsets), uint16(tagStripByteCounts)
	if _, p.tiled = d.find(tagTileOffsets); p.tiled {
		height, width = d.number(tagTileHeight, 0), d.number(tagTileWidth, 0)
		offsets, counts = tagTileOffsets, tagTileByteCounts
		if size, ok := raster.Product(height, width, int64(p.Type.Size())); !ok || size == 0 || size > raster.FreeExpansion {
			return raster.Damaged(d.offset, "tiles are %d × %d pixels", height, width)
		}
	}
	p.blockHeight, p.blockWidth = int(height), int(width)
	if p.codec != nil {
		p.BandRows = min(p.blockHeight, p.Height)
	}
	blocks := int64(p.across()) * ((int64(p.Height) + height - 1) / height)
	p.offsets = d.numbers(offsets, blocks)
	if p.codec != nil { // sizes of uncompressed blocks follow from the shape, and are often written wrong
		p.counts = d.numbers(counts, blocks)
	}
	// Some detectors list one strip and leave RowsPerStrip at a smaller number.
	if len(p.offsets) == 1 && !p.tiled && p.codec == nil {
		p.blockHeight, blocks = p.Height, 1
	}
	if int64(len(p.offsets)) != blocks || p.codec != nil && int64(len(p.counts)) != blocks {
		return raster.Damaged(d.offset, "the page does not give the place and size of its %d strips or tiles", blocks)
	}
	return nil
}

// checkBlocks makes sure that all blocks are in the file, and joins uncompressed strips that follow one another.
func (p *page) checkBlocks(d *directory) error {
	joined := p.codec == nil && !p.tiled
	var stored int64
	for index := range p.offsets {
		block := p.block(index)
		if block.Offset == 0 || block.Stored == 0 {
			return raster.Damaged(d.offset, "strip or tile %d was never written", index)
		}
		if err := d.src.Need(block.Offset, block.Stored); err != nil {
			return err
		}
		joined = joined && block.Offset == p.offsets[0]+stored
		stored = min(stored+block.Stored, d.src.Size())
	}
	if joined {
		p.blockHeight, p.offsets = p.Height, []int64{p.offsets[0]}
	}
	return raster.CheckExpansion(p.Bytes(), stored)
}

// isPlain reports whether the pixels are one run of bytes that need at most swapping.
func (p *page) isPlain() bool {
	return p.codec == nil && !p.tiled && len(p.offsets) == 1 && p.bits == 8*p.Type.Size()
}

func (p *page) across() int { return (p.Width + p.blockWidth - 1) / p.blockWidth }

// storedRow is the size of a row of a block once it is unpacked.
func (p *page) storedRow() int { return (p.blockWidth*p.bits + 7) / 8 }

func (p *page) block(index int) raster.Block {
	rows := p.blockHeight
	if !p.tiled {
		rows = min(rows, p.Height-index*rows)
	}
	size := int64(rows) * int64(p.storedRow())
	if p.codec == nil {
		return raster.Block{Offset: p.offsets[index], Stored: size, Size: size}
	}
	return raster.Block{Offset: p.offsets[index], Stored: p.counts[index], Size: size, Codec: p.codec}
}
