package tiff

import (
	"bufio"
	"io"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/image/tiff/lzw"

	"jobrunner/internal/imagefile/raster"
)

var codecs = map[int64]*raster.Codec{
	1: nil,
	5: {Name: "LZW", Open: func(_ io.Reader, packed *bufio.Reader) (io.Reader, error) {
		return lzw.NewReader(packed, lzw.MSB, 8), nil
	}},
	8:     raster.Deflate,
	32946: raster.Deflate,
	32773: {Name: "PackBits", Open: func(_ io.Reader, packed *bufio.Reader) (io.Reader, error) {
		return &packBits{packed: packed}, nil
	}},
	50000: {Name: "zstd", Checksummed: true, Open: func(old io.Reader, packed *bufio.Reader) (io.Reader, error) {
		if decoder, ok := old.(*zstd.Decoder); ok {
			return decoder, decoder.Reset(packed)
		}
		return zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
	}},
}

var refusedCodecs = map[int64]string{
	2: "CCITT", 3: "CCITT Group 3", 4: "CCITT Group 4", 6: "JPEG", 7: "JPEG", 33003: "JPEG 2000", 33005: "JPEG 2000",
	34712: "JPEG 2000", 34887: "LERC", 34925: "LZMA", 34933: "PNG", 50001: "WebP", 50002: "JPEG XL",
}

// codecFor gives nil for uncompressed data.
func codecFor(number int64) (*raster.Codec, error) {
	if codec, ok := codecs[number]; ok {
		return codec, nil
	}
	name, ok := refusedCodecs[number]
	if !ok {
		name = "unknown"
	}
	return nil, raster.Unsupported("TIFF compression %d (%s); save it with deflate, LZW or none", number, name)
}

// packBits unpacks runs that each start with a signed byte n: n+1 literal bytes, or one byte 1-n times.
type packBits struct {
	packed *bufio.Reader
	run    [128]byte
	left   []byte
}

func (r *packBits) Read(dst []byte) (n int, err error) {
	for n < len(dst) && err == nil {
		if len(r.left) == 0 {
			err = r.nextRun()
		}
		copied := copy(dst[n:], r.left)
		n, r.left = n+copied, r.left[copied:]
	}
	return n, err
}

func (r *packBits) nextRun() error {
	code, err := r.packed.ReadByte()
	if err != nil || code == 128 {
		return err
	}
	if code < 128 {
		n, err := io.ReadFull(r.packed, r.run[:int(code)+1])
		r.left = r.run[:n]
		return err
	}
	value, err := r.packed.ReadByte()
	if err != nil {
		return err
	}
	r.left = r.run[:257-int(code)]
	for i := range r.left {
		r.left[i] = value
	}
	return nil
}
