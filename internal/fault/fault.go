// Package fault turns a panic into an error, so that a fault of ours costs one job and not the night.
package fault

import (
	"fmt"
	"runtime/debug"
)

// Survive is deferred to turn a panic into an error, which ends with the stack.
func Survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error, please report it: %v\n%s", cause, debug.Stack())
	}
}

// Guard does work, and survives it.
func Guard(work func() error) (err error) {
	defer Survive(&err)
	return work()
}
