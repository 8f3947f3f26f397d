package cpu

import (
	"fmt"
	"os"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/unix"
)

func preferHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }

// availableMemory counts the page cache as free, and respects the limit of a container or a Slurm job.
// It is 0 if the system does not say.
func availableMemory() int64 {
	report, _ := os.ReadFile("/proc/meminfo")
	_, figure, _ := strings.Cut(string(report), "MemAvailable:")
	var kibibytes uint64
	_, _ = fmt.Sscan(figure, &kibibytes)
	if limit, err := memlimit.FromCgroup(); err == nil {
		return int64(min(limit, kibibytes<<10))
	}
	return int64(kibibytes << 10)
}
