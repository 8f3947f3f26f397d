package bench

import (
	"os"

	"golang.org/x/sys/unix"
)

// evict drops the first bytes of a file from the page cache.
func evict(file *os.File, bytes int64) error {
	return unix.Fadvise(int(file.Fd()), 0, bytes, unix.FADV_DONTNEED)
}
