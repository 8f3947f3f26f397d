//go:build !purego

package bitshuffle

// repeat says how one vector of a match is made, for a match at some distance.
//
//nolint:unused // the assembly reads it
type repeat struct {
	order   [vectorBytes]byte // of the bytes in each half
	upper   uint64            // where the upper half is loaded from, after the lower
	longest uint64            // match that one vector gives
	step    uint64            // from one vector to the next, in a longer match
	_       uint64
}

// repeats is by distance. The last serves all greater ones, and the first admits no match.
//
//nolint:unused // the assembly reads it
var repeats = func() (table [vectorBytes + 1]repeat) {
	const half = vectorBytes / 2
	for distance := uint64(1); distance <= vectorBytes; distance++ {
		r := repeat{upper: half, longest: distance, step: distance}
		if distance < half {
			r = repeat{longest: vectorBytes, step: vectorBytes - vectorBytes%distance}
		}
		for i := range r.order {
			r.order[i] = byte(uint64(i) % min(distance, half))
		}
		table[distance] = r
	}
	return table
}()

// expansion is how far expand came. If length is not 0, it stopped short of copying a match that nearly ends the block.
type expansion struct{ read, written, distance, length int }

// decodeQuickly is DecodeCounting for blocks as encoders write them. It leaves the verdict on any other to the library.
//
// Bit planes give many short matches that overlap themselves, which general decoders copy byte by byte. The upper planes
// are mostly one long match that repeats a plane, and those are not written out at all.
func decodeQuickly(dst, compressed, scratch []byte, elemSize, validBits int) (allOnes int, done bool) {
	planeBytes := len(dst) / (8 * elemSize)
	if !canVectorize(planeBytes, elemSize) || len(compressed) == 0 || cap(compressed) < len(compressed)+Slack || len(scratch) < len(dst)+Slack {
		return 0, false
	}
	planes := scratch[:len(dst)]
	var e expansion
	if !expand(planes, compressed, &dst[0], &e) {
		return 0, false
	}
	if e.length > 0 {
		token, literals := compressed[e.read], compressed[e.read+1:]
		if int(token) != len(literals)<<4 || e.written+e.length+len(literals) != len(planes) {
			return 0, false
		}
		planes = e.finish(planes, literals, planeBytes)
	}
	lower := neededPlanes(planes, planeBytes)
	unshuffleLower(dst, lower, planeBytes, elemSize)
	if validBits < 0 || planeBytes%vectorBytes != 0 {
		return Unknown, true
	}
	return countAllOnes(lower, planeBytes, min(validBits*planeBytes, len(lower)-planeBytes)), true
}

// finish writes the last match and literals, but only up to a whole byte's planes after which all repeat the one before.
func (e *expansion) finish(planes, literals []byte, planeBytes int) []byte {
	start, end := e.written-e.distance, len(planes)
	if planeBytes%e.distance == 0 && e.continuesWith(planes[start:e.written], literals) {
		for end/2 >= max(8*planeBytes, start+planeBytes) {
			end /= 2
		}
	}
	for at := e.written; at < end; {
		at += copy(planes[at:end], planes[start:at])
	}
	copy(planes[len(planes)-len(literals):], literals)
	return planes[:end]
}

func (e *expansion) continuesWith(period, literals []byte) bool {
	at := e.length % len(period)
	for _, b := range literals {
		if b != period[at] {
			return false
		}
		if at++; at == len(period) {
			at = 0
		}
	}
	return true
}

// countAllOnes gives Unknown if any other element has a bit set in the planes from offset upper on.
//
//go:noescape
func countAllOnes(planes []byte, planeBytes, upper int) int

// expand decodes LZ4, and reads and writes up to Slack bytes too far. While it waits for its own stores, it fetches
// what follows src, and the memory at wanted.
//
//go:noescape
func expand(dst, src []byte, wanted *byte, e *expansion) (ok bool)
