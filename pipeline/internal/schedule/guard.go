package schedule

import (
	"fmt"
	"runtime/debug"
)

// guard turns a panic into the failure of one job, so that a fault of ours does not end the night's run.
func guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, please report it: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
