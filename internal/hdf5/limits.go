package hdf5

import "math/bits"

// Limits, past which a file is refused.
const (
	maxRank          = 32
	maxLinkHops      = 32      // soft and external links followed for one path
	maxGroupDepth    = 128     // groups within groups
	maxVirtualDepth  = 8       // virtual datasets within virtual datasets
	maxMappings      = 1 << 20 // of one virtual dataset
	maxPieces        = 1 << 21 // boxes into which one read of a virtual dataset falls
	maxChunks        = 1 << 24 // of one dataset
	maxChunkBytes    = 1<<32 - 1
	maxMetadataBytes = 256 << 20 // of one structure
	maxWholeBytes    = 1 << 30   // of values read all at once
	maxExtent        = 1 << 60   // of any size, offset or count, so that a few can be added safely

	// A chunk may decode to smallChunkBytes, or to maxChunkRatio times its stored size.
	smallChunkBytes = 256 << 20
	maxChunkRatio   = 4096
)

// What one File holds on to.
const (
	maxDescriptors  = 32
	pageBytes       = 4096
	pageCacheBytes  = 2 << 20
	chunkCacheBytes = 32 << 20
)

// product multiplies sizes, giving maxExtent if the result is that or more.
func product(factors ...int) int {
	result := 1
	for _, factor := range factors {
		high, low := bits.Mul64(uint64(result), uint64(factor))
		if high != 0 {
			low = maxExtent
		}
		result = int(min(low, maxExtent))
	}
	return result
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func log2(n int) int { return bits.Len(uint(n)) - 1 }

func isPowerOfTwo(n int) bool { return bits.OnesCount(uint(n)) == 1 }

// bytesToHold is the width of a field that counts up to n.
func bytesToHold(n int) int { return log2(n)/8 + 1 }
