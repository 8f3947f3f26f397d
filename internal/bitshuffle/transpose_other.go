//go:build !amd64 || purego

package bitshuffle

func unshuffle(dst, src []byte, elemSize int) { unshufflePlain(dst, src, elemSize) }
