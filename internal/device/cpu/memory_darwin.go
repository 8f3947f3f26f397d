package cpu

import "golang.org/x/sys/unix"

// macOS picks page sizes by itself.
func preferHugePages([]byte) {}

// availableMemory is all the machine's memory, since macOS gives up its caches on demand.
func availableMemory() int64 {
	bytes, _ := unix.SysctlUint64("hw.memsize")
	return int64(bytes)
}
