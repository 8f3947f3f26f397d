#include "census.h"

constexpr int CENSUS_PIXELS = 32 * THREADS;

struct CensusArgs {
	Frames frames;
	Tally tally;
};

template <class T> DEVICE u32 countUnusable(const CensusArgs &a) {
	const T *pixels = a.frames.of<T>(blockY()) + i64(blockX()) * CENSUS_PIXELS;
	int count = int(lesser<i64>(CENSUS_PIXELS, a.frames.pixels() - i64(blockX()) * CENSUS_PIXELS));
	u32 found = 0;
	UNROLL
	for (int k = 0; k < CENSUS_PIXELS / THREADS; k++) {
		int i = k * THREADS + threadIndex();
		double v = double(pixels[lesser(i, count - 1)]);
		found += i < count ? a.tally.of(v) : 0;
	}
	return found;
}

KERNEL(census, CensusArgs, THREADS) {
	SHARED(u32, byWave, THREADS / WAVE);
	u32 found = 0;
	switch (a.frames.type) { AS_ANY(found = countUnusable<T>(a)) }
	found = sumOverWave(found);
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
			atomicAdd64(a.tally.counts + threadIndex(), count);
		}
	}
}
