package cpu

import (
	"fmt"
	"unsafe"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"jobrunner/internal/device"
)

// From this size on, memory is mapped. It then goes back to the system when freed,
// and does not double the heap that the garbage collector allows itself.
const mappedSize = 256 << 10

// Allocate gives aligned host memory, in huge pages if it is large.
func Allocate(bytes int64) ([]byte, error) {
	if bytes == 0 {
		return nil, nil
	}
	if bytes < mappedSize {
		padded := make([]byte, bytes+device.Alignment)
		skip := int64(-uintptr(unsafe.Pointer(&padded[0])) % device.Alignment)
		return padded[skip : skip+bytes : skip+bytes], nil
	}
	memory, err := unix.Mmap(-1, 0, int(bytes), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("cpu: %w: cannot allocate %s (%w); lower --memory",
			device.ErrOutOfMemory, humanize.IBytes(uint64(bytes)), err)
	}
	preferHugePages(memory)
	return memory, nil
}

// Release gives back what Allocate gave.
func Release(memory []byte) error {
	if cap(memory) < mappedSize {
		return nil
	}
	if err := unix.Munmap(memory[:cap(memory)]); err != nil {
		return fmt.Errorf("cpu: freeing memory that is not allocated: %w", err)
	}
	return nil
}
