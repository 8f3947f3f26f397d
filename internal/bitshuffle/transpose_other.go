//go:build !amd64 || purego

package bitshuffle

func unshuffle(dst, src []byte, elemSize int) { unshufflePlain(dst, src, elemSize) }

func decodeQuickly(_, _, _ []byte, _, _ int) (allOnes int, done bool) { return 0, false }
