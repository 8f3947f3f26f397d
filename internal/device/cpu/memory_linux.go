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
func availableMemory() int64 {
	report, _ := os.ReadFile("/proc/meminfo")
	_, figure, _ := strings.Cut(string(report), "MemAvailable:")
	var kibibytes uint64
	if _, err := fmt.Sscan(figure, &kibibytes); err != nil { // a chroot may have no /proc
		var system unix.Sysinfo_t
		_ = unix.Sysinfo(&system) // it fails only for a bad address
		kibibytes = system.Totalram * uint64(system.Unit) >> 10
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		return int64(min(limit, kibibytes<<10))
	}
	return int64(kibibytes << 10)
}
