package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// The header of a Blosc 2 frame is MessagePack with fields of fixed width, so they have fixed places.
const (
	frameMagicAt, frameHeaderSizeAt, frameRawSizeAt, frameStoredSizeAt, frameElemSizeAt = 2, 11, 30, 39, 48
	frameLayersAt                                                                       = 87
	maxBlosc2Axes                                                                       = 8
)

var errFrame = errors.New("the header of its frame is impossible")

// decodeBlosc2 reads a frame of one Blosc buffer. That of a chunk with several axes holds it cut into boxes.
func decodeBlosc2(_ []uint32, src []byte, limit int) ([]byte, error) {
	if len(src) < frameLayersAt || !bytes.HasPrefix(src[frameMagicAt:], []byte("b2frame\x00")) {
		return nil, errFrame
	}
	headerSize := int(binary.BigEndian.Uint32(src[frameHeaderSizeAt:]))
	if headerSize < frameLayersAt || headerSize > len(src) {
		return nil, errFrame
	}
	header, body := src[:headerSize], src[headerSize:]
	_, layer, boxed := bytes.Cut(header[frameLayersAt:], []byte("\xa4b2nd\xd2"))
	if !boxed {
		return onlyBuffer(header, body, limit)
	}
	b, err := readBoxes(header, layer, limit)
	if err != nil {
		return nil, err
	}
	padded, err := onlyBuffer(header, body, b.paddedBytes)
	if err != nil {
		return nil, err
	}
	if len(padded) != b.paddedBytes {
		return nil, fmt.Errorf("its boxes have %d bytes instead of %d", len(padded), b.paddedBytes)
	}
	dst := make([]byte, b.bytes)
	b.join(dst, padded)
	return dst, nil
}

// onlyBuffer finds the data by the index, which follows them. An offset with its top bit set names a uniform value instead.
func onlyBuffer(header, body []byte, limit int) ([]byte, error) {
	stored := binary.BigEndian.Uint64(header[frameStoredSizeAt:])
	if stored > uint64(len(body)) {
		return nil, errShort
	}
	index, err := decodeBlosc(nil, body[stored:], 8)
	if err != nil || len(index) != 8 {
		return nil, errors.New("the index of its frame does not list one buffer")
	}
	if index[7]&0x80 == 0 {
		return decodeBlosc(nil, body[min(binary.LittleEndian.Uint64(index), stored):stored], limit)
	}
	dst, err := allocate(binary.BigEndian.Uint64(header[frameRawSizeAt:]), limit)
	if err != nil {
		return nil, err
	}
	return dst, fillUniform(dst, int(index[7]&7), int(binary.BigEndian.Uint32(header[frameElemSizeAt:])), nil)
}

// boxes is an array that is stored box by box, with those at its edges padded. The last axis counts bytes.
type boxes struct {
	shape, box         []int
	bytes, paddedBytes int
}

// readBoxes reads the b2nd layer, whose offset in the header is at the start of pointer.
func readBoxes(header, pointer []byte, limit int) (b boxes, err error) {
	const layerPrefix = 7 // its length, the number of its fields and its version
	in := byteReader{rest: pointer}
	at := int(in.bigEndian(4))
	in.rest = header[min(at+layerPrefix, len(header)):]
	axes := in.next()
	list := func(width int) (values []int) {
		in.next()
		for range axes {
			in.next()
			values = append(values, int(min(in.bigEndian(width), uint64(limit)+1)))
		}
		return values
	}
	_, b.shape, b.box = list(8), list(4), list(4)
	elemSize := int(binary.BigEndian.Uint32(header[frameElemSizeAt:]))
	if in.err != nil || axes < 1 || axes > maxBlosc2Axes || elemSize < 1 || elemSize > 255 {
		return b, errFrame
	}
	b.bytes, b.paddedBytes = elemSize, elemSize
	for axis, length := range b.shape {
		side := b.box[axis]
		if side < 1 || side > length || length > limit/b.bytes {
			return b, errFrame
		}
		b.bytes *= length
		b.paddedBytes *= (length + side - 1) / side * side
	}
	if b.paddedBytes > 16*b.bytes {
		return b, errFrame
	}
	b.shape[axes-1] *= elemSize
	b.box[axes-1] *= elemSize
	return b, nil
}

// join copies each row of each box to its place.
func (b boxes) join(dst, padded []byte) {
	last := len(b.shape) - 1
	corner, row := make([]int, len(b.shape)), make([]int, last)
	for len(padded) > 0 {
		at, inside := 0, true
		for axis, within := range row {
			at, inside = at*b.shape[axis]+corner[axis]+within, inside && corner[axis]+within < b.shape[axis]
		}
		if inside {
			copy(dst[at*b.shape[last]:][corner[last]:b.shape[last]], padded[:b.box[last]])
		}
		padded = padded[b.box[last]:]
		if !advance(row, b.box, func(int) int { return 1 }) {
			advance(corner, b.shape, func(axis int) int { return b.box[axis] })
		}
	}
}

// advance steps to the next position in row-major order. After the last it starts again, and reports false.
func advance(position, ends []int, step func(axis int) int) bool {
	for axis := len(position) - 1; axis >= 0; axis-- {
		if position[axis] += step(axis); position[axis] < ends[axis] {
			return true
		}
		position[axis] = 0
	}
	return false
}
