//go:build !amd64 || purego

package kernels

func (*stroke) addVectorized([]float64, []float32, int64) bool { return false }
