package parquetfile

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"
)

// checkedPages ends where the library would allocate by a number that only the file vouches for:
// at a dictionary with more values than bits, and at a huge index into one.
type checkedPages struct {
	file.PageReader
	leaf    *schema.Column
	entries uint64 // in the dictionary
}

func (p *checkedPages) Next() bool {
	if !p.PageReader.Next() {
		return false
	}
	page := p.Page()
	if _, ok := page.(*file.DictionaryPage); ok {
		p.entries = uint64(page.NumValues())
		return p.entries <= 8*uint64(len(page.Data()))
	}
	encoding := parquet.Encoding(page.Encoding())
	return encoding != parquet.Encodings.RLEDict && encoding != parquet.Encodings.PlainDict || indicesAreSafe(p.afterLevels(page), p.entries)
}

func (p *checkedPages) afterLevels(page file.Page) []byte {
	data := page.Data()
	skip := func(bytes uint64) { data = data[min(bytes, uint64(len(data))):] }
	switch page := page.(type) {
	case *file.DataPageV2:
		skip(uint64(page.RepetitionLevelByteLen()) + uint64(page.DefinitionLevelByteLen()))
	case *file.DataPageV1:
		skipLevels := func(greatest int16, encoding parquet.Encoding) {
			switch {
			case greatest == 0:
			case encoding == parquet.Encodings.BitPacked:
				skip((uint64(page.NumValues())*uint64(bits.Len16(uint16(greatest))) + 7) / 8)
			case len(data) >= 4:
				skip(4 + uint64(binary.LittleEndian.Uint32(data)))
			}
		}
		skipLevels(p.leaf.MaxRepetitionLevel(), page.RepetitionLevelEncoding())
		skipLevels(p.leaf.MaxDefinitionLevel(), page.DefinitionLevelEncoding())
	}
	return data
}

// indicesAreSafe walks runs of indices, after the byte that gives their width. Narrow ones are left to the library to refuse.
func indicesAreSafe(data []byte, entries uint64) bool {
	const harmlessBits = 24
	if len(data) == 0 || data[0] <= harmlessBits {
		return true
	}
	width := uint64(data[0])
	for data = data[1:]; width <= 32; {
		header, size := binary.Uvarint(data)
		if size <= 0 {
			return size == 0
		}
		data = data[size:]
		count, runWidth := uint64(1), uint64(32) // a repeated index fills whole bytes
		if header&1 == 1 {
			count, runWidth = 8*min(header>>1, uint64(len(data))), width
		}
		run := data[:min(count*runWidth/8, uint64(len(data)))]
		for bit := uint64(0); bit < 8*uint64(len(run)); bit += runWidth {
			var word [8]byte
			copy(word[:], run[bit/8:])
			if binary.LittleEndian.Uint64(word[:])>>(bit%8)&(1<<runWidth-1) >= max(entries, 1<<harmlessBits) {
				return false
			}
		}
		data = data[len(run):]
	}
	return false
}
