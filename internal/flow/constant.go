package flow

import (
	"fmt"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"jobrunner/internal/dtype"
)

// Constant is set-up that kernels only read. It stays on the device while jobs use the same Key.
type Constant struct {
	Key  string
	Size int64
	// Bytes is not called before the step's Prepare and Earlier are done.
	Bytes func() []byte
}

// NewConstant makes a constant of values that will not change, keyed by their content.
func NewConstant[T any](values []T) *Constant {
	return KeyedConstant(fmt.Sprintf("%x", xxh3.Hash128(dtype.Bytes(values)).Bytes()), values)
}

// KeyedConstant makes a constant of values that key determines.
func KeyedConstant[T any](key string, values []T) *Constant {
	bytes := dtype.Bytes(values)
	return &Constant{Key: key, Size: int64(len(bytes)), Bytes: func() []byte { return bytes }}
}

var lateConstants atomic.Int64

// LateConstant makes a constant, unlike any other, of bytes that an earlier pass or Prepare will give.
// Prepare may still replace its key with one that other jobs share.
func LateConstant(size int64, bytes func() []byte) *Constant {
	return &Constant{Key: fmt.Sprint("late ", lateConstants.Add(1)), Size: size, Bytes: bytes}
}

// Values is the content of c, or nil if c is.
func Values[T any](c *Constant) []T {
	if c == nil {
		return nil
	}
	return dtype.View[T](c.Bytes())
}

// ID is the key of c, or empty if c is nil.
func (c *Constant) ID() string {
	if c == nil {
		return ""
	}
	return c.Key
}
