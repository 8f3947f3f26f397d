package codec

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// A decompressor decodes all of src into dst, and says how many bytes that gave. It fails if dst is too short.
type decompressor func(dst, src []byte) (int, error)

// fill decodes src, which must give exactly len(dst) bytes.
func (decompress decompressor) fill(dst, src []byte) error {
	n, err := decompress(dst, src)
	if err == nil && n != len(dst) {
		return fmt.Errorf("the data decode to %d bytes where %d are expected", n, len(dst))
	}
	return err
}

// fillStored is fill for formats that store a block as it is when compressing does not shrink it.
func (decompress decompressor) fillStored(dst, src []byte) error {
	if len(src) == len(dst) {
		copy(dst, src)
		return nil
	}
	return decompress.fill(dst, src)
}

var zlibReaders sync.Pool

func inflate(dst, src []byte) (n int, err error) {
	reader, reused := zlibReaders.Get().(io.Reader)
	if reused {
		err = reader.(zlib.Resetter).Reset(bytes.NewReader(src), nil)
	} else {
		reader, err = zlib.NewReader(bytes.NewReader(src))
	}
	if err != nil {
		return 0, err
	}
	defer zlibReaders.Put(reader)
	return drain(dst, reader)
}

func bunzip2(dst, src []byte) (int, error) {
	return drain(dst, bzip2.NewReader(bytes.NewReader(src)))
}

// drain reads a stream to its very end, which is where its checksum is verified.
func drain(dst []byte, stream io.Reader) (int, error) {
	for n := 0; ; {
		room := dst[n:]
		if len(room) == 0 {
			room = make([]byte, 1)
		}
		got, err := stream.Read(room)
		n += got
		switch {
		case n > len(dst):
			return 0, errTooLarge
		case errors.Is(err, io.EOF):
			return n, nil
		case err != nil:
			return 0, err
		}
	}
}

// zstdDecoder keeps a pool of its own, with one decoder for each core.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

func unzstd(dst, src []byte) (int, error) {
	pool, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	out, err := pool.DecodeAll(src, dst[:0:len(dst)])
	return copy(dst, out), err // the library may have moved to a buffer with slack
}

func unLZ4(dst, src []byte) (int, error) {
	return lz4.UncompressBlock(src, dst)
}

func unsnappy(dst, src []byte) (int, error) {
	if n, err := s2.DecodedLen(src); err == nil && n > len(dst) {
		return 0, errTooLarge
	}
	out, err := s2.Decode(dst, src)
	return len(out), err
}
