package testscan

import (
	"bytes"
	"encoding/binary"

	"github.com/klauspost/compress/zlib"
	"github.com/pierrec/lz4/v4"

	"jobrunner/internal/bitshuffle"
	"jobrunner/internal/codec"
	"jobrunner/internal/hdf5/h5write"
)

// Compression is how frames are stored.
type Compression int

// The compressions. An Eiger offers the first three.
const (
	BitshuffleLZ4 Compression = iota
	LZ4
	Uncompressed
	Gzip
)

func (c Compression) filters(elemSize int) []h5write.Filter {
	return [...][]h5write.Filter{
		BitshuffleLZ4: {{ID: codec.Bitshuffle, Params: []uint32{0, 3, uint32(elemSize), 0, 2}}},
		LZ4:           {{ID: codec.LZ4}},
		Gzip:          {{ID: codec.Gzip, Params: []uint32{6}}},
	}[c]
}

// compress ignores errors that writing to enough memory cannot give.
func (c Compression) compress(raw []byte, elemSize int) []byte {
	switch c {
	case BitshuffleLZ4:
		return bitshuffle.Encode(nil, raw, elemSize, 0)
	case LZ4:
		block := make([]byte, lz4.CompressBlockBound(len(raw)))
		n, _ := new(lz4.Compressor).CompressBlock(raw, block)
		if block = block[:n]; n >= len(raw) {
			block = raw
		}
		header, _ := binary.Append(nil, binary.BigEndian, []uint32{0, uint32(len(raw)), uint32(len(raw)), uint32(len(block))})
		return append(header, block...)
	case Gzip:
		var deflated bytes.Buffer
		writer := zlib.NewWriter(&deflated)
		_, _ = writer.Write(raw)
		_ = writer.Close()
		return deflated.Bytes()
	default:
		return raw
	}
}
