package schedule

import (
	"fmt"
	"runtime/debug"
)

// Survive is deferred to turn a panic into an error, so that a fault of ours costs one job and not the night.
func Survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error, please report it: %v\n%s", cause, debug.Stack())
	}
}

func guard(work func() error) (err error) {
	defer Survive(&err)
	return work()
}
