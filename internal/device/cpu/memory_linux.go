package cpu

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

func preferHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }

// availableMemory counts the page cache as free. It is 0 if the system does not say.
func availableMemory() int64 {
	report, _ := os.ReadFile("/proc/meminfo")
	_, figure, _ := strings.Cut(string(report), "MemAvailable:")
	var kibibytes uint64
	_, _ = fmt.Sscan(figure, &kibibytes)
	return int64(kibibytes << 10)
}
