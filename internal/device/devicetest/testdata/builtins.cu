// Calls everything in device.h, so that its three implementations can be held to one meaning.
#include "device.h"

struct Args {
	const u64 *in;
	u64 *out;
};

// Three words in and eleven out for each thread.
KERNEL(arithmetic, Args, 64) {
	int i = (blockY() * gridX() + blockX()) * 64 + threadIndex();
	u64 p = a.in[3 * i], q = a.in[3 * i + 1], r = a.in[3 * i + 2];
	double x = doubleOf(p), y = doubleOf(q), z = doubleOf(r);
	u64 results[] = {
	    bitsOf(fused(x, y, z)),
	    bitsOf(x * y + z),
	    bitsOf(x / y),
	    bitsOf(squareRoot(x < 0 ? -x : x)),
	    bitsOf(roundDown(x)),
	    bitsOfFloat(floatOf(p & 0x3fffffff) / floatOf((q & 0x3fffffff) | 1)),
	    bitsOfFloat(float(x)),
	    u64(countBits(p)),
	    u64(i64(lowestBit(p))),
	    permuteBytes(p, q, r & 0x7777),
	    funnelRight(p, q, r),
	};
	UNROLL
	for (int k = 0; k < 11; k++) a.out[11 * i + k] = results[k];
}

// One word in and six out for each thread of one block.
KERNEL(cooperate, Args, 128) {
	SHARED(u32, values, 128);
	int i = threadIndex();
	u32 mine = a.in[i];
	u64 *out = a.out + 6 * i;
	out[0] = WAVE;
	out[1] = shuffle(mine, i + 5);
	out[2] = shuffleXor(mine, WAVE / 2 + 1);
	out[3] = ballot(mine & 1);
	values[i] = mine;
	syncWave();
	out[4] = values[i ^ 7];
	syncBlock();
	u32x4 four = reinterpret_cast<const u32x4 *>(values)[31 - i / 4];
	out[5] = four.x ^ four.y ^ four.z ^ four.w;
}

// Folds one word for each thread into seven, in shared memory and then in global, and sums the tickets that two counters give.
KERNEL(accumulate, Args, 256) {
	SHARED(u64, wide, 3);
	SHARED(u32, narrow, 4);
	int i = threadIndex();
	if (i < 3) wide[i] = i == 1 ? ~0ull : 0;
	if (i < 4) narrow[i] = i == 1 ? ~0u : 0;
	syncBlock();
	u64 v = a.in[blockX() * 256 + i];
	atomicAdd64(&wide[0], v);
	atomicMin64(&wide[1], v);
	atomicMax64(&wide[2], v);
	atomicAdd32(&narrow[0], v);
	atomicMin32(&narrow[1], v);
	atomicMax32(&narrow[2], v);
	atomicOr32(&narrow[3], 1u << v % 29);
	u32 *out = reinterpret_cast<u32 *>(a.out);
	atomicAdd64(&a.out[7], atomicAdd32(&out[16], 1));
	double *reals = reinterpret_cast<double *>(a.out);
	atomicAddDouble(&reals[9], atomicAddDouble(&reals[10], 0.25));
	syncBlock();
	if (i > 0) return;
	atomicAdd64(&a.out[0], wide[0]);
	atomicMin64(&a.out[1], wide[1]);
	atomicMax64(&a.out[2], wide[2]);
	atomicAdd32(&out[6], narrow[0]);
	atomicMin32(&out[8], narrow[1]);
	atomicMax32(&out[10], narrow[2]);
	atomicOr32(&out[12], narrow[3]);
}
