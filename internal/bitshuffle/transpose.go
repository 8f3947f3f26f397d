package bitshuffle

// Shuffle writes the elements of src, a multiple of 8, to dst as bit planes: first bit 0 of every element's
// byte 0, then bit 1, and so on. Within a plane, element i is bit i%8 of byte i/8.
func Shuffle(dst, src []byte, elemSize int) {
	planeBytes := len(src) / (8 * elemSize)
	for b := range elemSize {
		planes := dst[8*b*planeBytes:]
		for group := range planeBytes {
			var bits uint64
			for i := range 8 {
				bits |= uint64(src[(8*group+i)*elemSize+b]) << (8 * i)
			}
			bits = transpose8x8(bits)
			for i := range 8 {
				planes[i*planeBytes+group] = byte(bits >> (8 * i))
			}
		}
	}
}

// Unshuffle undoes Shuffle. dst and src must not overlap.
func Unshuffle(dst, src []byte, elemSize int) {
	unshuffle(dst, src, elemSize)
}

// unshufflePlain defines unshuffle.
func unshufflePlain(dst, src []byte, elemSize int) {
	planeBytes := len(src) / (8 * elemSize)
	for b := range elemSize {
		planes := src[8*b*planeBytes:]
		for group := range planeBytes {
			var bits uint64
			for i := range 8 {
				bits |= uint64(planes[i*planeBytes+group]) << (8 * i)
			}
			bits = transpose8x8(bits)
			for i := range 8 {
				dst[(8*group+i)*elemSize+b] = byte(bits >> (8 * i))
			}
		}
	}
}

// transpose8x8 exchanges bit j of byte i with bit i of byte j, by swapping the off-diagonal squares of side 1, 2 and 4.
func transpose8x8(x uint64) uint64 {
	x = swapBits(x, 0x00AA00AA00AA00AA, 7)
	x = swapBits(x, 0x0000CCCC0000CCCC, 14)
	return swapBits(x, 0x00000000F0F0F0F0, 28)
}

func swapBits(x, mask uint64, distance int) uint64 {
	differing := (x ^ x>>distance) & mask
	return x ^ differing ^ differing<<distance
}
