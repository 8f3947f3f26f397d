#include "pixels.h"

constexpr int CENSUS_PIXELS = 32 * THREADS;

struct CensusArgs {
	Frames frames;
	Range saturated;
	u64 *counts;
};

// Invalid pixels are counted in the low half of the result, and saturated ones in the high half.
template <class T> DEVICE u32 countUnusable(const CensusArgs &a) {
	const T *pixels = a.frames.of<T>(blockY()) + i64(blockX()) * CENSUS_PIXELS;
	int count = int(lesser<i64>(CENSUS_PIXELS, a.frames.pixels() - i64(blockX()) * CENSUS_PIXELS));
	u32 found = 0;
	UNROLL
	for (int k = 0; k < CENSUS_PIXELS / THREADS; k++) {
		int i = k * THREADS + threadIndex();
		double v = double(pixels[lesser(i, count - 1)]);
		found += i >= count || a.frames.valid.holds(v) ? 0 : a.saturated.holds(v) ? 1 << 16 : 1;
	}
	return found;
}

KERNEL(census, CensusArgs, THREADS) {
	SHARED(u32, byWave, THREADS / WAVE);
	u32 found = 0;
	switch (a.frames.type) { AS_ANY(found = countUnusable<T>(a)) }
	for (int distance = WAVE / 2; distance > 0; distance /= 2) {
		found += shuffleXor(found, distance);
	}
	if (threadIndex() % WAVE == 0) {
		byWave[threadIndex() / WAVE] = found;
	}
	syncBlock();
	if (threadIndex() < 2) {
		u32 count = 0;
		for (int wave = 0; wave < THREADS / WAVE; wave++) {
			count += byWave[wave] >> 16 * threadIndex() & 0xffff;
		}
		if (count > 0) {
			atomicAdd64(a.counts + threadIndex(), count);
		}
	}
}
