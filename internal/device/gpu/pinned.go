package gpu

import (
	"cmp"
	"fmt"
	"os"
	"unsafe"

	"github.com/dustin/go-humanize"

	"jobrunner/internal/device/cpu"
)

const hugePage = 2 << 20

// registers reports whether we map memory of this size ourselves. In huge pages, it is pinned five times as fast as the driver's own.
func (c *card) registers(bytes int64) bool {
	return bytes >= hugePage && c.driver.functions[Register] != 0
}

func (c *card) AllocPinned(bytes int64) (memory []byte, err error) {
	switch {
	case c.registers(bytes):
		memory, err = c.mapAndRegister(bytes)
	case bytes > 0:
		var address uintptr
		if err = c.call(AllocPinned, uintptr(unsafe.Pointer(&address)), uintptr(bytes), pinnedPortable); err == nil {
			memory = unsafe.Slice(cPointer(address), bytes)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("pinning %s of host memory for %w", humanize.IBytes(uint64(bytes)), err)
	}
	return memory, nil
}

func (c *card) mapAndRegister(bytes int64) ([]byte, error) {
	memory, err := cpu.Allocate(bytes)
	if err != nil {
		return nil, c.named(err)
	}
	// Threads can fault pages in side by side here, but would take turns in the driver.
	for i := 0; i < len(memory); i += os.Getpagesize() {
		memory[i] = 0
	}
	if err := c.call(Register, uintptr(unsafe.Pointer(&memory[0])), uintptr(bytes), pinnedPortable); err != nil {
		return nil, cmp.Or(err, cpu.Release(memory))
	}
	return memory, nil
}

func (c *card) FreePinned(memory []byte) error {
	address := uintptr(unsafe.Pointer(unsafe.SliceData(memory)))
	if c.registers(int64(cap(memory))) {
		return cmp.Or(c.release(Unregister, address), cpu.Release(memory))
	}
	return c.release(FreePinned, address)
}
