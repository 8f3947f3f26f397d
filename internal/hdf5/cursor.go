package hdf5

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"jobrunner/internal/hdf5/lookup3"
)

// undefined is an address that was never allocated.
const undefined int64 = -1

const (
	unlimited = -1 // an extent or count without end

	prefixBytes   = 5 // a signature and a version
	checksumBytes = 4
)

// cursor decodes one structure. Its first error sticks, and every later field reads as zero.
type cursor struct {
	source *Source
	what   string // the structure's name, for errors
	offset int64  // of data in the file
	data   []byte
	next   int
	err    error
}

// at reads a structure.
func (s *Source) at(offset int64, size int, what string) *cursor {
	data, err := s.metadata(offset, size)
	return &cursor{source: s, what: what, offset: offset, data: data, err: err}
}

// signed reads a structure that opens with a signature and a version.
func (s *Source) signed(offset int64, bodySize int, what, signature string, version int) *cursor {
	c := s.at(offset, prefixBytes+bodySize, what)
	c.signature(signature)
	c.version(version, version)
	return c
}

// summed reads a structure that opens with a signature and version 0, and ends with a checksum.
func (s *Source) summed(offset int64, bodySize int, what, signature string) *cursor {
	c := s.signed(offset, bodySize+checksumBytes, what, signature, 0)
	c.verify()
	return c
}

// verify checks and drops the checksum at the end.
func (c *cursor) verify() {
	end := len(c.data) - checksumBytes
	if c.require(end >= c.next, "it is too short") {
		c.require(lookup3.Matches(c.data[:end], binary.LittleEndian.Uint32(c.data[end:])), "its checksum is wrong")
		c.data = c.data[:end]
	}
}

func (c *cursor) fail(format string, args ...any) {
	if c.err == nil {
		c.err = c.source.damage(c.offset, "%s: %s", c.what, fmt.Sprintf(format, args...))
	}
}

// require fails unless ok, and reports whether all is well so far.
func (c *cursor) require(ok bool, otherwise string) bool {
	if !ok {
		c.fail("%s", otherwise)
	}
	return c.err == nil
}

// adopt takes on the error of a step that the structure depends on.
func (c *cursor) adopt(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *cursor) left() int {
	if c.err != nil {
		return 0
	}
	return len(c.data) - c.next
}

func (c *cursor) take(n int) []byte {
	if !c.require(n >= 0 && n <= c.left(), "a field runs past its end") {
		return nil
	}
	c.next += n
	return c.data[c.next-n : c.next : c.next]
}

func (c *cursor) skip(n int) { c.take(n) }

// align skips to a multiple of 8 bytes from an earlier position.
func (c *cursor) align(from int) { c.skip((from - c.next) & 7) }

// part splits off the next n bytes as a structure of their own.
func (c *cursor) part(n int, what string) *cursor {
	offset := c.offset + int64(c.next)
	data := c.take(n)
	return &cursor{source: c.source, what: what, offset: offset, data: data, err: c.err}
}

func (c *cursor) signature(want string) {
	if string(c.take(len(want))) != want {
		c.fail("the signature %s is not there", want)
	}
}

func (c *cursor) version(oldest, newest int) int {
	version := c.uint(1)
	if version < oldest || version > newest {
		c.fail("version %d is unknown", version)
	}
	return version
}

// bits reads a little-endian field.
func (c *cursor) bits(width int) uint64 {
	field := c.take(width)
	if len(field) == 8 {
		return binary.LittleEndian.Uint64(field)
	}
	var value uint64
	for i, b := range field {
		value |= uint64(b) << (8 * i)
	}
	return value
}

func (c *cursor) bounded(value uint64) int {
	if !c.require(value < maxExtent, "a size or address is impossibly large") {
		return 0
	}
	return int(value)
}

func (c *cursor) uint(width int) int { return c.bounded(c.bits(width)) }

// limit reads a field in which all ones mean unlimited.
func (c *cursor) limit(width int) int {
	value := c.bits(width)
	if value == 1<<(8*width)-1 {
		return unlimited
	}
	return c.bounded(value)
}

func (c *cursor) length() int { return c.uint(c.source.lengthSize) }

// address reads an address and makes it an absolute offset.
func (c *cursor) address() int64 {
	address := c.limit(c.source.addressSize)
	if address == unlimited || c.err != nil {
		return undefined
	}
	return c.source.base + int64(address)
}

// text reads a string that ends with a zero byte.
func (c *cursor) text() string {
	text := string(c.take(bytes.IndexByte(c.data[min(c.next, len(c.data)):], 0)))
	c.skip(1)
	return text
}

// untilZero is the text in a field padded with zero bytes.
func untilZero(field []byte) string {
	text, _, _ := bytes.Cut(field, []byte{0})
	return string(text)
}

// visits guards a walk against structures that point back into themselves.
type visits map[int64]bool

func (v visits) enter(c *cursor) bool {
	again := v[c.offset]
	v[c.offset] = true
	return c.require(!again, "it is reached twice")
}
