package devicetest

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
)

func TestBuiltinsMeanTheSameEverywhere(t *testing.T) {
	EachGPU(t, probes(), func(t *testing.T, d device.Device) {
		t.Run("arithmetic", func(t *testing.T) { checkArithmetic(t, d) })
		t.Run("waves and blocks", func(t *testing.T) { checkCooperation(t, d) })
		t.Run("atomics", func(t *testing.T) { checkAtomics(t, d) })
	})
}

func probe(t *testing.T, d device.Device, kernel string, grid device.Grid, in, initial []uint64) []uint64 {
	t.Helper()
	q, out := newQueue(t, d), stored(t, d, initial)
	q.Launch(kernel, grid, []uint64{stored(t, d, in).Addr, out.Addr})
	return fetched[uint64](t, d, q, out)
}

func checkArithmetic(t *testing.T, d device.Device) {
	const threads, results = 6 * 64, 11
	random := rand.New(rand.NewPCG(1, 2))
	in := make([]uint64, 3*threads)
	for i := range in {
		scale := []float64{1, 1e-310, 1e9, 1, 1e-42}[i%5] // with the denormals of both widths
		in[i] = math.Float64bits(random.NormFloat64() * scale)
	}
	in[0] = 0
	got := probe(t, d, "arithmetic", device.Grid{X: 3, Y: 2, Threads: 64}, in, make([]uint64, results*threads))
	for i := range threads {
		if want := arithmetic(in[3*i], in[3*i+1], in[3*i+2]); !slices.Equal(got[results*i:][:results], want) {
			t.Fatalf("for %x\n got %x\nwant %x", in[3*i:][:3], got[results*i:][:results], want)
		}
	}
}

func arithmetic(p, q, r uint64) []uint64 {
	x, y, z := math.Float64frombits(p), math.Float64frombits(q), math.Float64frombits(r)
	pair, lowest, permuted := q<<32|p&math.MaxUint32, uint64(bits.TrailingZeros64(p)), uint64(0)
	if p == 0 {
		lowest = math.MaxUint64
	}
	for i := range 4 {
		permuted |= uint64(byte(pair>>(r>>(4*i)&7*8))) << (8 * i)
	}
	quotient := math.Float32frombits(uint32(p&0x3fffffff)) / math.Float32frombits(uint32(q&0x3fffffff|1))
	floats := []float64{math.FMA(x, y, z), float64(x*y) + z, x / y, math.Sqrt(math.Abs(x)), math.Floor(x)}
	return append(dtype.View[uint64](dtype.Bytes(floats)),
		uint64(math.Float32bits(quotient)), uint64(math.Float32bits(float32(x))),
		uint64(bits.OnesCount64(p)), lowest, permuted, uint64(uint32(pair>>(r%32))))
}

func checkCooperation(t *testing.T, d device.Device) {
	in := make([]uint64, 128)
	for i, v := range dtype.View[uint32](noise(3, 4*128)) {
		in[i] = uint64(v)
	}
	got := probe(t, d, "cooperate", device.Grid{X: 1, Y: 1, Threads: 128}, in, make([]uint64, 6*128))
	width := int(got[0])
	for i := range in {
		wave, four, votes := in[i/width*width:][:width], in[(31-i/4)*4:], uint64(0)
		for lane, v := range wave {
			votes |= v & 1 << lane
		}
		want := []uint64{got[0], wave[(i+5)%width], in[i^(width/2+1)], votes, in[i^7], four[0] ^ four[1] ^ four[2] ^ four[3]}
		if !slices.Equal(got[6*i:][:6], want) {
			t.Fatalf("thread %d\n got %x\nwant %x", i, got[6*i:][:6], want)
		}
	}
}

func checkAtomics(t *testing.T, d device.Device) {
	const threads = 5 * 256
	in := dtype.View[uint64](noise(4, 8*threads))
	initial := []uint64{0, math.MaxUint64, 0, 0, math.MaxUint32, 0, 0, 0, 0, 0, 0}
	want := slices.Clone(initial)
	for ticket, v := range in {
		low := v & math.MaxUint32
		want = []uint64{
			want[0] + v, min(want[1], v), max(want[2], v),
			(want[3] + low) & math.MaxUint32, min(want[4], low), max(want[5], low), want[6] | 1<<(v%29),
			want[7] + uint64(ticket), threads,
			math.Float64bits(threads * (threads - 1) / 8), math.Float64bits(threads / 4),
		}
	}
	if got := probe(t, d, "accumulate", device.Grid{X: 5, Y: 1, Threads: 256}, in, initial); !slices.Equal(got, want) {
		t.Errorf("\n got %x\nwant %x", got, want)
	}
}
