package parquetfile

import (
	"encoding/binary"
	"fmt"

	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// lz4Raw is the codec LZ4_RAW of parquet.thrift, which the library lacks.
const lz4Raw = compress.Compression(7)

// The library's Snappy and Zstandard allocate whatever size the compressed data declare, not that of their page.
func init() {
	compress.RegisterCodec(lz4Raw, lz4Block{})
	for method, declared := range map[compress.Compression]func([]byte) uint64{compress.Codecs.Snappy: snappySize, compress.Codecs.Zstd: zstdSize} {
		if codec, err := compress.GetCodec(method); err == nil {
			compress.RegisterCodec(method, boundedCodec{codec, declared})
		}
	}
}

type boundedCodec struct {
	compress.Codec
	declared func(src []byte) uint64
}

// Decode panics on damage, as the library's codecs do. Those who give no room get up to freeBytes.
func (c boundedCodec) Decode(dst, src []byte) []byte {
	const freeBytes = 64 << 20
	if size := c.declared(src); size > uint64(max(cap(dst), freeBytes)) {
		panic(fmt.Errorf("the data of a page of %d bytes declare %d", len(dst), size))
	}
	return c.Codec.Decode(dst, src)
}

func snappySize(src []byte) uint64 {
	size, _ := binary.Uvarint(src)
	return size
}

func zstdSize(src []byte) uint64 {
	var header zstd.Header
	_ = header.Decode(src) // the codec reports it
	return header.FrameContentSize
}

// lz4Block can only decode.
type lz4Block struct{ compress.Codec }

func (lz4Block) Decode(dst, src []byte) []byte {
	if n, err := lz4.UncompressBlock(src, dst); n != len(dst) || err != nil && len(dst) > 0 {
		panic(fmt.Errorf("the LZ4 data of a page do not unpack to its %d bytes", len(dst)))
	}
	return dst
}
