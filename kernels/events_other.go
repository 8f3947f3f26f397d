//go:build !amd64 || purego

package kernels

func (v *vectorStep) vectorized() bool { return false }

func packVerdicts([]byte, []int32) (done int) { return 0 }
