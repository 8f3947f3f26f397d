package sketch

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"jobrunner/internal/testenv"
)

func sameNumber(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }

// One value at a time is too few for the vector code, so that it gives what the plain code does.
func TestLongRowsGiveWhatTheirValuesDoOneByOne(t *testing.T) {
	const n = 37
	random, memory := rand.New(rand.NewPCG(1, 2)), new(shelf[byte])
	values, shares := make([]float64, 2*n), make([]float64, n)
	b := band{make([]float32, 2*n), make([]float32, 2*n)}
	for i := range values {
		values[i], shares[i/2] = 5+random.Float64(), random.Float64()
		b.sums[i], b.counts[i] = random.Float32(), float32(1+random.IntN(3))
		if random.IntN(3) == 0 {
			values[i], b.sums[i], b.counts[i] = math.NaN(), 0, 0
		}
	}
	halved, means, packed, least := make([]float64, n), make([]float64, n), packHalves(values, 5, memory), math.Inf(1)
	new(plot).halve(halved, values, shares)
	b.means(means, 2)
	for i := range n {
		pair, one := values[2*i:2*i+2], make([]float64, 2)
		new(plot).halve(one, pair, shares[i:i+1])
		band{b.sums[2*i : 2*i+2], b.counts[2*i : 2*i+2]}.means(one[1:], 2)
		if !sameNumber(one[0], halved[i]) || !sameNumber(one[1], means[i]) || !bytes.Equal(packHalves(pair, 5, memory), packed[4*i:4*i+4]) {
			t.Errorf("pair %d gives %v, and in a row %v, %v and %x", i, one, halved[i], means[i], packed[4*i:4*i+4])
		}
		if !math.IsNaN(halved[i]) {
			least = min(least, base(pair))
		}
	}
	if base(values) != least {
		t.Errorf("the base is %v, want %v", base(values), least)
	}
}

func TestASketchShowsNothingOfThoseThatHadItsMemory(t *testing.T) {
	encode := func(memory *stock, frames int) []byte {
		s := testenv.Must(New(curveSchema))(t)
		*s.stock = *memory
		s.Add(curveRecord(upTo(frames), 1000, func(frame int64, bin int) float64 { return 3 + float64(frame)*float64(bin) }))
		versions := testenv.Must(s.Encode())(t)
		return slices.Concat(versions[:]...)
	}
	used := &stock{}
	used.singles.all, used.doubles.all = slices.Repeat([]float32{7}, 1<<20), slices.Repeat([]float64{7}, 1<<20)
	used.packed.all = slices.Repeat([]byte{7}, 1<<20)
	for _, frames := range []int{300, 101, 1} {
		if !bytes.Equal(encode(used, frames), encode(&stock{}, frames)) {
			t.Errorf("%d frames give other plots in used memory", frames)
		}
	}
}
