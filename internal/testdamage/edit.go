package testdamage

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
)

// An edit is a place (3 bytes), a kind and a value.
const editBytes, maxEdits = 5, 16

// apply gives a damaged copy, in which nothing has moved.
func apply(content, edits []byte) []byte {
	content = slices.Clone(content)
	for ; len(edits) >= editBytes && len(content) > 0; edits = edits[editBytes:min(len(edits), maxEdits*editBytes)] {
		at := outsidePadding(content, int(binary.LittleEndian.Uint32(edits)&0xffffff))
		rest, kind, value := content[at:], edits[3], edits[4]
		switch width := 1 << (kind >> 4 & 3); kind & 15 {
		case 0, 1:
			rest[0] = value
		case 2, 3:
			rest[0] ^= 1 << (value & 7)
		case 4, 5:
			rest[0] += value&7 - 4
		case 6, 7:
			copy(rest, binary.LittleEndian.AppendUint64(nil, extreme(value, width))[:width])
		case 8:
			copy(rest, binary.BigEndian.AppendUint64(nil, extreme(value, width))[8-width:])
		case 9, 10: // a neighbouring field, so that structures share parts or point at themselves
			copy(rest[:min(len(rest), 8)], content[min(max(at+4*int(int8(value)), 0), len(content)):])
		case 11, 12, 13, 14:
			renumber(content, at, int64(extreme(value, width)))
		case 15:
			content = content[:at]
		}
	}
	return content
}

// outsidePadding turns a number into a place, and tries again if that lies in a run of equal bytes.
func outsidePadding(content []byte, number int) (at int) {
	const run, tries, stride = 12, 30, 7919
	for try := range tries {
		at = (number + try*stride) % len(content)
		if around := content[max(at-run, 0):min(at+run, len(content))]; bytes.Count(around, around[:1]) < len(around) {
			break
		}
	}
	return at
}

// extreme is a power of two that fits the width, or a neighbour of one, or one of those negated.
func extreme(choice byte, width int) uint64 {
	power := uint64(1) << (int(choice&63) % (8 * width))
	return [...]uint64{power, power - 1, power + 1, -power}[choice>>6]
}

// renumber replaces the next decimal number. A longer one takes the place of the spaces before it, or failing that
// of the text after it.
func renumber(content []byte, at int, number int64) {
	const digits = "0123456789"
	start := at + max(bytes.IndexAny(content[at:], digits), 0)
	end := len(content) - len(bytes.TrimLeft(content[start:], digits))
	text := fmt.Sprintf("%*d", end-start, number)
	spaces := len(bytes.TrimRight(content[:start], " ")) + 1
	copy(content[min(start, max(end-len(text), spaces)):], text)
}
