package byteoffset

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCodesOfEveryWidth(t *testing.T) {
	codes := []byte{
		0x7f, 0x81, 0x80, 0x80, 0x00, 0x80, 0x00, 0x80, 0x00, 0x80, 0xff, 0xff,
		0x80, 0x00, 0x80, 0x00, 0x00, 0x00, 0x80, 0x00, 0x00, 0x00, 0x00, 0x01, 0x00, 0x00, 0x00,
	}
	want := []int64{127, 0, 128, 128 - 32768, 128 - 32768 + 1<<32}
	got := make([]int64, len(want))
	if written, read, _ := decode(got, codes, 0); !slices.Equal(got, want) || written != len(want) || read != len(codes) {
		t.Errorf("%v from %d bytes, want %v", got[:written], read, want)
	}
}

// agree checks the fast decoder against the plain one, and that it stays inside dst.
func agree(t *testing.T, codes []byte, room int, start int32) []int32 {
	t.Helper()
	const guard = 64
	want, got := make([]int32, room), slices.Repeat([]int32{math.MinInt32}, room+2*guard)
	written, read, last := decode(want, codes, start)
	fastWritten, fastRead, fastLast := decode32(got[guard:][:room], codes, start)
	if fastWritten != written || fastRead != read || fastLast != last || !slices.Equal(got[guard:][:written], want[:written]) {
		t.Fatalf("%d pixels from %d bytes, want %d from %d, or other values", fastWritten, fastRead, written, read)
	}
	if slices.Max(got[:guard]) != math.MinInt32 || slices.Max(got[guard+room:]) != math.MinInt32 {
		t.Fatal("wrote outside the destination")
	}
	return want[:written]
}

func TestFastDecoderAgreesWithItsTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		pixels, rarity := make([]int32, random.IntN(400)), 1<<random.IntN(9)
		drift, value := random.Int32N(3)-1, int32(0)
		for i := range pixels {
			value += max(min(drift*127+random.Int32N(255)-127, 127), -127)
			if random.IntN(rarity) == 0 {
				value = int32(random.Uint32()) >> (8 * random.IntN(4))
			}
			pixels[i] = value
		}
		codes := Append(nil, pixels)
		if !slices.Equal(agree(t, codes, len(pixels), 0), pixels) {
			t.Fatal("the pixels do not survive encoding")
		}
		agree(t, codes[:random.IntN(len(codes)+1)], random.IntN(500), random.Int32())
	}
}

func FuzzDecoders(f *testing.F) {
	f.Add(Append(nil, slices.Repeat([]int32{1, 2, 300, 5, math.MaxInt32, math.MinInt32}, 20)), uint8(100))
	f.Fuzz(func(t *testing.T, codes []byte, room uint8) { agree(t, codes, int(room), -1) })
}
