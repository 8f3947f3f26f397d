//go:build !linux

package bench

import (
	"errors"
	"os"
)

func evict(*os.File, int64) error { return errors.ErrUnsupported }
