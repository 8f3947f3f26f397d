package device

import (
	"fmt"

	"jobrunner/internal/dtype"
)

// Alignment is the boundary on which every allocation starts.
const Alignment = 256

// Buffer is a span of device memory. The zero Buffer is empty, and a kernel sees it as a null pointer.
type Buffer struct {
	Addr uint64 // on a GPU
	Size int64
	host []byte // on the CPU
}

// HostBuffer presents host memory to the CPU back end without copying it.
func HostBuffer(b []byte) Buffer { return Buffer{Size: int64(len(b)), host: b} }

// Slice returns size bytes of b, starting at offset.
func (b Buffer) Slice(offset, size int64) Buffer {
	if offset < 0 || size < 0 || offset+size > b.Size {
		panic(fmt.Sprintf("device: slice [%d:+%d] of a buffer of %d bytes", offset, size, b.Size))
	}
	if b.host != nil {
		return HostBuffer(b.host[offset : offset+size : offset+size])
	}
	return Buffer{Addr: b.Addr + uint64(offset), Size: size}
}

// From returns b without its first offset bytes.
func (b Buffer) From(offset int64) Buffer { return b.Slice(offset, b.Size-offset) }

// Bytes is the memory of a buffer of the CPU back end.
func (b Buffer) Bytes() []byte { return b.host }

// Elements is the memory of a buffer of the CPU back end, as elements of type T.
func Elements[T any](b Buffer) []T { return dtype.View[T](b.host) }

// Align rounds bytes up to a multiple of Alignment.
func Align(bytes int64) int64 { return (bytes + Alignment - 1) / Alignment * Alignment }
