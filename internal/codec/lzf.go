package codec

import "errors"

// LZF and BloscLZ, which descends from it, share their tokens. A first byte below 32 is a count of literals, less one.
// Any other holds a match's length in its top 3 bits and the high bits of its distance in the rest.
// They differ in how a long match and a far one are extended.

func unLZF(dst, src []byte) (int, error) { return unpackTokens(dst, src, false) }

func unBloscLZ(dst, src []byte) (int, error) { return unpackTokens(dst, src, true) }

func unpackTokens(dst, src []byte, blosc bool) (int, error) {
	in, n := byteReader{rest: src}, 0
	for len(in.rest) > 0 {
		token := in.next()
		if blosc && n == 0 {
			token &= 31 // the top bits of the first byte mark a version
		}
		if token < 32 {
			literals := in.take(token + 1)
			if len(literals) > len(dst)-n {
				return 0, errTooLarge
			}
			n += copy(dst[n:], literals)
			continue
		}
		length, distance := readMatch(&in, token, blosc)
		if distance > n {
			return 0, errors.New("a match begins before the start of the data")
		}
		if length > len(dst)-n {
			return 0, errTooLarge
		}
		for from, end := n-distance, n+length; n < end; {
			n += copy(dst[n:end], dst[from:n])
		}
	}
	return n, in.err
}

func readMatch(in *byteReader, token int, blosc bool) (length, distance int) {
	const farthestShort = 1<<13 - 1
	length = token >> 5
	for more := length == 7; more; {
		extra := in.next()
		length += extra
		more = blosc && extra == 255
	}
	distance = (token&31)<<8 | in.next()
	if blosc && distance == farthestShort {
		distance += in.next() << 8
		distance += in.next()
	}
	return length + 2, distance + 1
}
