package bitshuffle

// Shuffle writes the elements of src, a multiple of 8, to dst as bit planes: first bit 0 of every element's
// byte 0, then bit 1, and so on. Within a plane, element i is bit i%8 of byte i/8.
func Shuffle(dst, src []byte, elemSize int) {
	elements, planes := layouts(len(src), elemSize)
	transpose(dst, src, planes, elements, elemSize)
}

// Unshuffle undoes Shuffle. dst and src must not overlap.
func Unshuffle(dst, src []byte, elemSize int) {
	unshuffle(dst, src, elemSize)
}

// unshufflePlain defines unshuffle.
func unshufflePlain(dst, src []byte, elemSize int) {
	elements, planes := layouts(len(src), elemSize)
	transpose(dst, src, elements, planes, elemSize)
}

// A layout places the squares of 8 × 8 bits that a block is made of: one for each byte of each group of 8 elements.
// It gives the steps to the elements' next byte, to the next group, and to a square's next row.
type layout struct{ nextByte, nextGroup, nextRow int }

func layouts(blockBytes, elemSize int) (elements, planes layout) {
	planeBytes := blockBytes / (8 * elemSize)
	return layout{1, 8 * elemSize, elemSize}, layout{8 * planeBytes, 1, planeBytes}
}

func transpose(dst, src []byte, to, from layout, elemSize int) {
	for b := range elemSize {
		for group := range len(src) / (8 * elemSize) {
			in, out := src[b*from.nextByte+group*from.nextGroup:], dst[b*to.nextByte+group*to.nextGroup:]
			var square uint64
			for row := range 8 {
				square |= uint64(in[row*from.nextRow]) << (8 * row)
			}
			square = transpose8x8(square)
			for row := range 8 {
				out[row*to.nextRow] = byte(square >> (8 * row))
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
