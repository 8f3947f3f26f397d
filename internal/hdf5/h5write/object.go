package h5write

import (
	"math"
	"slices"
)

// Types of the messages in an object header.
const (
	dataspaceMessage     = 0x01
	linkInfoMessage      = 0x02
	datatypeMessage      = 0x03
	fillMessage          = 0x05
	linkMessage          = 0x06
	layoutMessage        = 0x08
	groupInfoMessage     = 0x0a
	filtersMessage       = 0x0b
	attributeMessage     = 0x0c
	attributeInfoMessage = 0x15
)

const utf8 = 1

// inHeader is the link or attribute info that says that the header itself holds them all.
var inHeader = pack(uint16(0), undefined, undefined)

// Object is a group or a dataset.
type Object struct {
	out        *output
	messages   []byte
	attributes []string
	// complete, if set, adds the messages that are known only when the file is closed.
	complete func()
}

// Attr adds an attribute of up to 64 KiB, and returns o. It takes the same values as [Group.Dataset].
func (o *Object) Attr(name string, value any) *Object {
	if name == "" || slices.Contains(o.attributes, name) {
		o.out.failf("the attribute name %q is empty or used twice", name)
	}
	if len(o.attributes) == 0 {
		o.add(attributeInfoMessage, inHeader)
	}
	o.attributes = append(o.attributes, name)
	v := o.out.encode(name, value)
	space := dataspace(v.shape, false)
	const version, flags = 3, 0
	o.add(attributeMessage, []byte{version, flags}, uint16(len(name)+1), uint16(len(v.datatype)), uint16(len(space)),
		uint8(utf8), name+"\x00", v.datatype, space, v.data)
	return o
}

func (o *Object) add(kind uint8, fields ...any) {
	body := pack(fields...)
	if len(body) > math.MaxUint16 {
		o.out.failf("an attribute or link of %d bytes exceeds HDF5's limit of 64 KiB", len(body))
	}
	o.messages = append(o.messages, pack(kind, uint16(len(body)), uint8(0), body)...)
}

// finish writes the object's header and returns its address.
func (o *Object) finish() address {
	if o.complete != nil {
		o.complete()
	}
	const version, sizeIn4Bytes = 2, 2
	return o.out.append(withChecksum(pack("OHDR", []byte{version, sizeIn4Bytes}, uint32(len(o.messages)), o.messages)))
}

// describe adds the messages that every dataset has. fill is one element, or nil for zeros.
func (o *Object) describe(datatype, dataspace, fill []byte) {
	const version, allocateLate, writeIfSet, defined = 3, 2, 2 << 2, 1 << 5
	o.add(dataspaceMessage, dataspace)
	o.add(datatypeMessage, datatype)
	if fill == nil {
		o.add(fillMessage, []byte{version, allocateLate | writeIfSet})
	} else {
		o.add(fillMessage, []byte{version, allocateLate | writeIfSet | defined}, uint32(len(fill)), fill)
	}
}

// dataspace encodes a shape. One that is growable has no limit on its first axis.
func dataspace(shape []int, growable bool) []byte {
	const version = 2
	rank, dimensions := uint8(len(shape)), sized[uint64](shape)
	if growable {
		return pack([]byte{version, rank, 1, 1}, dimensions, uint64(math.MaxUint64), dimensions[1:])
	}
	return pack([]byte{version, rank, 0, min(rank, 1)}, dimensions)
}
