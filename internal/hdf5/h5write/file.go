// Package h5write writes HDF5 files that libhdf5 1.10 and later can read.
//
// Data go to the file as they arrive, and only names and attributes wait in memory for Close. A file holds no time
// stamps, so the same calls in the same order give the same bytes. The first error, in a call or in the output,
// stops all writing and is returned by Close. Nothing here may be used from several goroutines at once.
package h5write

import (
	"encoding/binary"
	"fmt"
	"io"

	"jobrunner/internal/hdf5/lookup3"
)

const superblockBytes = 48

// An address is a position in the file.
type address uint64

const undefined = ^address(0)

// File is a file being written, and its root group.
type File struct {
	*Group
	out *output
}

// New starts a file in w, which should be empty.
func New(w io.WriterAt) *File {
	out := &output{w: w, end: superblockBytes}
	return &File{newGroup(out), out}
}

// Close completes the file. It writes the signature last, so that an unfinished file cannot be opened. It does not close w.
func (f *File) Close() error {
	root := f.finish()
	f.out.heap.flush(f.out)
	const version, offsetBytes, lengthBytes, flags = 2, 8, 8, 0
	f.out.writeAt(0, withChecksum(pack("\x89HDF\r\n\x1a\n", []byte{version, offsetBytes, lengthBytes, flags},
		address(0), undefined, f.out.end, root)))
	return f.out.err
}

// output hands out the file's space from front to back, and remembers the first error.
type output struct {
	w    io.WriterAt
	end  address
	heap heap
	err  error
}

func (o *output) failf(format string, args ...any) {
	if o.err == nil {
		o.err = fmt.Errorf(format, args...)
	}
}

func (o *output) reserve(size int) address {
	o.end += address(size)
	return o.end - address(size)
}

func (o *output) writeAt(at address, data []byte) {
	if o.err == nil {
		_, o.err = o.w.WriteAt(data, int64(at))
	}
}

func (o *output) append(data []byte) address {
	at := o.reserve(len(data))
	o.writeAt(at, data)
	return at
}

// pack joins strings and fixed-size values, which it writes little-endian.
func pack(fields ...any) (packed []byte) {
	for _, field := range fields {
		if text, ok := field.(string); ok {
			field = []byte(text)
		}
		var err error
		if packed, err = binary.Append(packed, binary.LittleEndian, field); err != nil {
			panic(err) // a field of the format was given a type without a size
		}
	}
	return packed
}

func withChecksum(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, lookup3.Sum(data))
}

// sized converts dimensions to the width that a field of the format has.
func sized[T uint32 | uint64](dimensions []int) []T {
	converted := make([]T, len(dimensions))
	for i, n := range dimensions {
		converted[i] = T(n)
	}
	return converted
}

func product(dimensions []int) int {
	total := 1
	for _, n := range dimensions {
		total *= n
	}
	return total
}
