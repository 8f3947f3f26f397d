package parquetfile

import (
	"bytes"
	"encoding/binary"
	"iter"

	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/parquet"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table/rows"
)

// pageSize is the most bytes of values in a page, unless a single row has more.
const pageSize = 1 << 20

// extent is the part of a column that one page holds: rows [from, to), or a piece of one huge list.
type extent struct {
	from, to  int
	piece     []byte
	continues bool // the piece is not its list's first
}

// extents cuts a column into pages.
func extents(c *rows.Column, count int) iter.Seq[extent] {
	return func(yield func(extent) bool) {
		if cell := c.Cell(0); c.Kind == rows.List && len(cell) > rows.MaxBatch { // such a row is alone in its batch
			for at := 0; at < len(cell); at += pageSize {
				if !yield(extent{to: 1, piece: cell[at:min(at+pageSize, len(cell))], continues: at > 0}) {
					return
				}
			}
			return
		}
		for from := 0; from < count; {
			to := pageEnd(c, from, count)
			if !yield(extent{from: from, to: to}) {
				return
			}
			from = to
		}
	}
}

func pageEnd(c *rows.Column, from, count int) int {
	if !c.Varies() {
		return min(count, from+pageSize/c.Element.Size())
	}
	to, size := from+1, len(c.Cell(from))
	for ; to < c.RepeatsFrom(); to++ {
		if size += len(c.Cell(to)); size > pageSize {
			return to
		}
	}
	switch each := len(c.Cell(to)); {
	case size > pageSize:
		return to
	case each == 0:
		return count
	default:
		return min(count, to+(pageSize-size)/each)
	}
}

// levels encodes repetition or definition levels as runs, so that a list costs the same whatever its length.
type levels struct {
	encoded []byte
	level   byte
	run     int
}

func (l *levels) add(level byte, count int) {
	if count > 0 && level != l.level {
		l.endRun()
		l.level = level
	}
	l.run += count
}

func (l *levels) endRun() {
	if l.run > 0 {
		l.encoded = append(binary.AppendUvarint(l.encoded, uint64(l.run)<<1), l.level)
		l.run = 0
	}
}

func (l *levels) appendTo(page []byte) []byte {
	l.endRun()
	return append(binary.LittleEndian.AppendUint32(page, uint32(len(l.encoded))), l.encoded...)
}

// encodeLevels gives the start of a page and its number of entries. An entry with a value has level defined.
func encodeLevels(c *rows.Column, e extent, defined byte) (encoded []byte, entries int) {
	if defined == 0 {
		return nil, e.to - e.from
	}
	var repetition, definition levels
	if c.Kind != rows.List && !c.HasNulls() {
		definition.add(defined, e.to-e.from)
		return definition.appendTo(nil), e.to - e.from
	}
	var empty byte
	if c.Nullable {
		empty = 1
	}
	for row := e.from; row < e.to; row++ {
		level, count := defined, 1
		switch {
		case c.IsNull(row):
			level = 0
		case e.piece != nil:
			count = len(e.piece) / c.Element.Size()
		case c.Kind == rows.List && c.Len(row) == 0:
			level = empty
		case c.Kind == rows.List:
			count = c.Len(row)
		}
		if e.continues {
			repetition.add(1, count)
		} else {
			repetition.add(0, 1)
			repetition.add(1, count-1)
		}
		definition.add(level, count)
		entries += count
	}
	if c.Kind == rows.List {
		encoded = repetition.appendTo(nil)
	}
	return definition.appendTo(encoded), entries
}

// stretches gives a page's values, without its nulls, in as few slices as they lie in memory.
func stretches(c *rows.Column, e extent) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if e.piece != nil {
			yield(e.piece)
			return
		}
		var held rows.Span
		size := c.Element.Size()
		if !c.Varies() && !c.HasNulls() {
			yield(c.Data[e.from*size : e.to*size])
			return
		}
		for row := e.from; row < e.to; row++ {
			next := rows.Span{Start: row * size, End: (row + 1) * size}
			if c.Kind == rows.List {
				next = c.Span(row)
			}
			switch {
			case c.IsNull(row):
			case next.Start == held.End:
				held.End = next.End
			case !yield(c.Data[held.Start:held.End]):
				return
			default:
				held = next
			}
		}
		yield(c.Data[held.Start:held.End])
	}
}

// encodeValues appends a page's values in the PLAIN encoding.
func encodeValues(page *bytes.Buffer, c *rows.Column, e extent) error {
	switch c.Kind {
	case rows.Text:
		encodeTexts(page, c, e)
	case rows.Bool:
		bits, count := make([]byte, (e.to-e.from+7)/8), 0
		for values := range stretches(c, e) {
			for _, value := range values {
				bitutil.SetBitTo(bits, count, value != 0)
				count++
			}
		}
		page.Write(bits[:(count+7)/8])
	default:
		for values := range stretches(c, e) {
			if size := c.Element.Size(); size < 4 {
				wide := make([]int32, len(values)/size)
				dtype.Convert(wide, values, c.Element)
				values = dtype.Bytes(wide)
			}
			if err := rows.WriteValues(page, values, c.Element); err != nil {
				return err
			}
		}
	}
	return nil
}

func encodeTexts(page *bytes.Buffer, c *rows.Column, e extent) {
	for row := e.from; row < e.to; row++ {
		if c.IsNull(row) {
			continue
		}
		start, text := page.Len(), c.Cell(row)
		page.Write(binary.LittleEndian.AppendUint32(page.AvailableBuffer(), uint32(len(text))))
		page.Write(text)
		if row >= c.RepeatsFrom() && !c.HasNulls() {
			end := start + (e.to-row)*(page.Len()-start)
			for page.Grow(end - page.Len()); page.Len() < end; {
				page.Write(page.Bytes()[start:min(page.Len(), start+end-page.Len())])
			}
			return
		}
	}
}

// pageHeader is the PageHeader of a version 1 data page in Thrift's compact protocol.
// The library keeps that structure to itself.
func pageHeader(plainSize, storedSize, entries int) []byte {
	const (
		nextInt32      = 1<<4 | 5  // the next field, a 32-bit integer
		dataPageHeader = 2<<4 | 12 // field 5 after field 3, a structure
		stop           = 0
		dataPage       = 0
	)
	appendFields := func(header []byte, values ...int) []byte {
		for _, value := range values {
			header = binary.AppendVarint(append(header, nextInt32), int64(value))
		}
		return header
	}
	plain, rle := int(parquet.Encodings.Plain), int(parquet.Encodings.RLE)
	header := appendFields(make([]byte, 0, 32), dataPage, plainSize, storedSize)
	header = appendFields(append(header, dataPageHeader), entries, plain, rle, rle)
	return append(header, stop, stop)
}
