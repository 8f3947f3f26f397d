package codec

import (
	"errors"
	"fmt"
	"slices"
)

// Bits of a Blosc header's flags. The top three number the compressor.
const (
	bloscByteShuffle = 1 << 0
	bloscStored      = 1 << 1
	bloscBitShuffle  = 1 << 2
	bloscUnsplit     = 1 << 4
	bloscExtended    = bloscByteShuffle | bloscBitShuffle // Blosc 2 adds 16 bytes to the header
)

// LZ4 and LZ4HC share number 1, since they write one format.
var bloscCompressors = []decompressor{unBloscLZ, unLZ4, unsnappy, inflate, unzstd}

type bloscHeader struct {
	flags, elemSize, rawBytes, blockBytes int
	filters, filterParams                 []byte // in the order in which they were applied
	uniform                               int    // the kind of value that fills the buffer, or 0
}

func (h bloscHeader) extended() bool { return h.flags&bloscExtended == bloscExtended }

// decodeBlosc reads a Blosc buffer: a header, each block's offset, and the blocks in any order.
func decodeBlosc(_ []uint32, src []byte, limit int) ([]byte, error) {
	in := byteReader{rest: src}
	header, err := readBloscHeader(&in)
	if err != nil {
		return nil, err
	}
	dst, err := allocate(uint64(header.rawBytes), limit)
	switch {
	case err != nil:
		return nil, err
	case header.uniform != 0:
		return dst, fillUniform(dst, header.uniform, header.elemSize, in.rest)
	case header.flags&bloscStored != 0:
		copy(dst, in.take(len(dst)))
		return dst, in.err
	}
	scratch := make([]byte, min(header.blockBytes, len(dst)))
	var first []byte
	for block := range slices.Chunk(dst, header.blockBytes) {
		at := in.littleEndian32()
		if in.err != nil || at > len(src) {
			return nil, errShort
		}
		filtered := scratch[:len(block)]
		if err := header.decompress(filtered, src[at:]); err != nil {
			return nil, fmt.Errorf("the block at byte %d: %w", at, err)
		}
		if header.unfilter(block, filtered, first); first == nil {
			first = block
		}
	}
	return dst, nil
}

func readBloscHeader(in *byteReader) (h bloscHeader, err error) {
	const newest = 6
	version := in.next()
	_, h.flags, h.elemSize = in.next(), in.next(), in.next()
	h.rawBytes, h.blockBytes, _ = in.littleEndian32(), in.littleEndian32(), in.littleEndian32()
	switch {
	case in.err != nil:
		return h, in.err
	case version > newest || version > 2 != h.extended():
		return h, fmt.Errorf("format version %d is not that of Blosc 1 or 2", version)
	case h.flags>>5 >= len(bloscCompressors):
		return h, unsupported(fmt.Sprintf("compressor %d is not supported", h.flags>>5))
	case h.elemSize == 0 || h.blockBytes == 0:
		return h, fmt.Errorf("the header declares elements of %d bytes in blocks of %d", h.elemSize, h.blockBytes)
	case h.extended():
		err = h.readExtension(in)
	case h.flags&bloscByteShuffle != 0:
		h.filters, h.filterParams = []byte{byteShuffleFilter}, []byte{0}
	case h.flags&bloscBitShuffle != 0:
		h.filters, h.filterParams = []byte{bitShuffleFilter}, []byte{0}
	}
	return h, err
}

func (h *bloscHeader) readExtension(in *byteReader) error {
	const slots, dictionary = 6, 1
	extension := in.take(16)
	if in.err != nil {
		return in.err
	}
	h.filters, h.filterParams, h.uniform = extension[:slots], extension[8:][:slots], int(extension[15]>>4&7)
	if last := slices.Max(h.filters); last > truncateFilter {
		return unsupported(fmt.Sprintf("Blosc's plug-in filter %d is not supported", last))
	}
	if extension[15]&dictionary != 0 || extension[14] != 0 {
		return unsupported("dictionaries and blocks of varying length are not supported")
	}
	return nil
}

// decompress fills one block. A full block may be split into a stream for each byte of the element;
// Blosc 1 does so only if it has enough small elements.
func (h bloscHeader) decompress(block, src []byte) error {
	streamBytes := len(block)
	if h.flags&bloscUnsplit == 0 && len(block) == h.blockBytes && (h.extended() || h.elemSize <= 16 && len(block)/h.elemSize >= 128) {
		streamBytes = max(streamBytes/h.elemSize, 1)
	}
	in := byteReader{rest: src}
	for stream := range slices.Chunk(block, streamBytes) {
		if err := h.readStream(stream, &in); err != nil {
			return err
		}
	}
	return nil
}

// readStream takes a length that is not positive, in Blosc 2, for minus the byte that fills the stream.
func (h bloscHeader) readStream(stream []byte, in *byteReader) error {
	length := in.littleEndian32()
	if run := -int(int32(length)); h.extended() && run >= 0 {
		if run > 255 || run > 0 && in.next() != 1 {
			return errors.New("a run of bytes is of an unknown kind")
		}
		repeat(stream, []byte{byte(run)})
		return in.err
	}
	packed := in.take(length)
	if in.err != nil {
		return in.err
	}
	return bloscCompressors[h.flags>>5].fillStored(stream, packed)
}
