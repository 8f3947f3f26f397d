package columnar

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/imagefile/raster"
	"jobrunner/internal/table/arrowfile"
)

const maxMetadataBytes = 256 << 20

// DetectArrow reports whether a file that starts with head is an Arrow file, also known as Feather version 2.
func DetectArrow(head []byte) bool { return bytes.HasPrefix(head, []byte(arrowfile.Magic)) }

type codec int

const (
	uncompressed codec = iota - 1
	lz4Frame
	zstandard
)

// arrowColumn is a column of numbers, and where it is in each batch.
type arrowColumn struct {
	before tally
	bits   bool // it holds booleans
	parts  []arrowPart
}

type arrowPart struct {
	validity, values extent
	nulls            bool
	codec            codec
}

type extent struct{ from, to int64 }

// OpenArrow reads the footer, and the header of each batch.
func OpenArrow(src *raster.Source, named []string) (*Reader, error) {
	r, err := newReader(src, "arrow", arrowfile.Magic, named)
	if err != nil {
		return nil, err
	}
	return r, guard(r.startArrow)
}

func (r *Reader) startArrow() error {
	end := r.Size() - int64(len(arrowfile.Magic)) - 4
	size, err := r.metadata(end, 4)
	if err != nil {
		return err
	}
	length := int64(binary.LittleEndian.Uint32(size))
	content, err := r.metadata(end-length, length)
	if err != nil {
		return err
	}
	footer := rootObject(content)
	if footer.child(footerSchema).GetInt16Slot(slot(schemaEndianness), 0) != 0 {
		return errors.New("it is a big-endian Arrow file; read and write it again with pyarrow")
	}
	fields, columns := r.readSchema(footer.child(footerSchema))
	for _, block := range footer.vector(footerBatches, 24) {
		if err := r.addBatch(footer.GetInt64(block), int64(footer.GetInt32(block+8)), columns); err != nil {
			return err
		}
	}
	for _, f := range fields {
		if r.reads(f) {
			for _, part := range columns[len(r.fields)].parts {
				f.nulls = f.nulls || part.nulls
			}
		}
		r.addField(f)
	}
	r.open = func(at position) (cursor, int64, error) { return r.openArrow(columns[at.column], at) }
	return nil
}

// metadata takes bytes beyond the end for damage, since the footer is there.
func (r *Reader) metadata(offset, size int64) ([]byte, error) {
	if size > maxMetadataBytes || r.Need(offset, size) != nil {
		return nil, event.Damaged("it refers to %d bytes of metadata at byte %d", size, offset)
	}
	return r.Bytes(offset, size)
}

func (r *Reader) readSchema(schema *object) (fields []field, columns []*arrowColumn) {
	var before tally
	for _, f := range schema.children(schemaFields) {
		described := describe(f)
		if fields = append(fields, described); r.reads(described) {
			columns = append(columns, &arrowColumn{before: before, bits: f.GetByteSlot(slot(fieldKind), 0) == kindBool})
		}
		before.add(f, 0)
	}
	return fields, columns
}

func (r *Reader) addBatch(offset, headerSize int64, columns []*arrowColumn) error {
	header, err := r.metadata(offset, headerSize)
	if err != nil {
		return err
	}
	batch := message(header)
	method := uncompressed
	if compression := batch.child(batchCompression); compression != nil {
		method = codec(compression.GetByteSlot(slot(0), 0))
	}
	rows, body := batch.GetInt64Slot(slot(batchLength), 0), offset+headerSize
	nodes, buffers, variadic := batch.pairs(batchNodes, 16), batch.pairs(batchBuffers, 16), batch.pairs(batchVariadic, 8)
	for _, column := range columns {
		first, node := column.before.buffers, nodes[column.before.nodes]
		for _, count := range variadic[:column.before.views] {
			first += int(count[0])
		}
		var extents [2]extent
		for i, buffer := range buffers[first : first+2] {
			if r.Need(body+buffer[0], buffer[1]) != nil || node[0] != rows || method > zstandard {
				return event.Damaged("the columns of the batch at byte %d do not fit it", offset)
			}
			extents[i] = extent{body + buffer[0], body + buffer[0] + buffer[1]}
		}
		column.parts = append(column.parts, arrowPart{extents[0], extents[1], node[1] != 0, method})
	}
	return r.addGroup(rows)
}

// arrowCursor reads a column's two buffers side by side.
type arrowCursor struct {
	validity, values bitReader
	bits             bool
	seeks            bool // a new one can start anywhere
}

func (r *Reader) openArrow(column *arrowColumn, at position) (c *arrowCursor, row int64, err error) {
	part := column.parts[at.group]
	c = &arrowCursor{bits: column.bits, seeks: part.codec == uncompressed}
	if c.seeks {
		row = at.row &^ 7
		part.validity.from += row / 8
		if column.bits {
			part.values.from += row / 8
		} else {
			part.values.from += row * int64(r.fields[at.column].stored.Size())
		}
	}
	if c.values.Reader, err = r.openBuffer(part.values, part.codec); err == nil && part.nulls {
		c.validity.Reader, err = r.openBuffer(part.validity, part.codec)
	}
	return c, row, err
}

func (r *Reader) openBuffer(e extent, method codec) (io.Reader, error) {
	content := r.Section(e.from, max(e.from, e.to))
	if method == uncompressed {
		return content, nil
	}
	var unpacked int64
	switch err := binary.Read(content, binary.LittleEndian, &unpacked); {
	case err != nil:
		return nil, bufferError(err)
	case unpacked == -1: // it did not shrink, and was stored as it is
		return content, nil
	case method == lz4Frame:
		return lz4.NewReader(content), nil
	}
	return zstd.NewReader(content, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxMetadataBytes))
}

func bufferError(err error) error {
	if err == nil || errors.Is(err, raster.ErrCutShort) {
		return err
	}
	return event.Damaged("a buffer cannot be read to its end: %v", err)
}

func (c *arrowCursor) next(dst []byte, present []bool) error {
	var valuesErr, validityErr error
	if c.bits {
		valuesErr = c.values.unpack(dst)
	} else {
		_, valuesErr = io.ReadFull(c.values, dst)
	}
	if c.validity.Reader != nil {
		validityErr = c.validity.unpack(dtype.Bytes(present))
	}
	return bufferError(cmp.Or(valuesErr, validityErr))
}

// bitReader can also read bits, the lowest of each byte first.
type bitReader struct {
	io.Reader
	current byte
	left    int // bits of current
}

func (b *bitReader) unpack(dst []byte) error {
	packed := make([]byte, (len(dst)-b.left+7)/8)
	if _, err := io.ReadFull(b, packed); err != nil {
		return err
	}
	for i := range dst {
		if b.left == 0 {
			b.current, b.left, packed = packed[0], 8, packed[1:]
		}
		dst[i], b.current, b.left = b.current&1, b.current>>1, b.left-1
	}
	return nil
}
