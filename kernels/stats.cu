// The two-stage reduction: a block tallies one band of one frame, and then a block folds a frame's bands in order.
#include "wide.h"

constexpr int BAND_ROWS = 8;

struct Stats {
	u64 *sum, *min, *max;
	double *mean;
	i64 *valid;
	u32 *overflowed;
	const double *above;
};

// Integers are summed as their low and high 32 bits, so that no sum of a frame can wrap.
template <class V> struct Tally {
	i64 count;
	V low, high, min, max;

	DEVICE void absorb(const Tally &t) {
		if (t.count > 0) {
			min = count > 0 ? lesser(min, t.min) : t.min;
			max = count > 0 ? greater(max, t.max) : t.max;
			count += t.count, low += t.low, high += t.high;
		}
	}
};

struct StatsArgs {
	Frames frames;
	void *bands, *totals;
	Stats out;
};

// The pixels that a block tallies, and the value that they must be above.
struct Band {
	i64 first, end;
	double above;
};

DEVICE Band bandOf(const StatsArgs &a) {
	i64 size = BAND_ROWS * a.frames.width, first = blockX() * size;
	return {first, lesser(first + size, a.frames.pixels()), a.out.above ? a.out.above[blockY()] : -infinity()};
}

template <class U, bool MASKED> DEVICE Tally<i64> tallyWords(const Frames &f, Band band) {
	WordRange range = validWords<U>(f, band.above);
	u32 count = 0, min = ~0u, max = 0;
	u64 words = 0;
	eachWord<U, MASKED>(f, blockY(), band.first, band.end, [&](u32 word) {
		if (range.holds(word)) {
			count++, words += word, min = lesser(min, word), max = greater(max, word);
		}
	});
	i64 zero = zeroWord<U>(f), sum = i64(words) - count * zero;
	return {count, sum & 0xffffffff, sum >> 32, min - zero, max - zero};
}

DEVICE Tally<i64> tallyLongs(const Frames &f, Band band) {
	Tally<i64> tally = {};
	for (i64 i = band.first + threadIndex(); i < band.end; i += THREADS) {
		i64 v = f.of<i64>(blockY())[i];
		double value = f.type == UINT64 ? double(u64(v)) : double(v);
		if (f.valid.holds(value) && value > band.above && !f.masked(i)) {
			tally.absorb({1, v & 0xffffffff, f.type == UINT64 ? i64(u64(v) >> 32) : v >> 32, v, v});
		}
	}
	return tally;
}

// The order of a sum leaves each thread single values to load, so it loads many before it adds the first.
template <class T> DEVICE Tally<double> tallyFloats(const Frames &f, Band band) {
	constexpr int LOADS = 64 / sizeof(T);
	constexpr double FINITE = 0x1.fffffffffffffp1023;
	Range range = {f.valid.lo, lesser(f.valid.hi, FINITE), f.valid.blank};
	u32 count = 0;
	double sum = 0;
	T min = T(infinity()), max = -min;
	auto absorb = [&](T v) {
		if (range.holds(v) & (v > band.above)) {
			count++, sum += v, min = lesser(min, v), max = greater(max, v);
		}
	};
	const T *pixels = f.of<T>(blockY());
	i64 i = band.first + threadIndex();
	for (; i + (LOADS - 1) * THREADS < band.end; i += LOADS * THREADS) {
		T loaded[LOADS];
		UNROLL
		for (int k = 0; k < LOADS; k++) {
			loaded[k] = pixels[i + k * THREADS];
		}
		UNROLL
		for (int k = 0; k < LOADS; k++) {
			absorb(loaded[k]);
		}
	}
	for (; i < band.end; i += THREADS) {
		absorb(pixels[i]);
	}
	return {count, sum, 0, min, max};
}

DEVICE Tally<double> tallyCorrected(const Frames &f, Band band) {
	Tally<double> tally = {};
	for (i64 i = band.first + threadIndex(); i < band.end; i += THREADS) {
		double v = loadPixel(f, blockY(), i, 0).value;
		if (v > band.above) {
			tally.absorb({1, v, 0, v, v});
		}
	}
	return tally;
}

// The result is for the first thread.
template <class V> DEVICE Tally<V> combine(Tally<V> tally) {
	SHARED(Tally<V>, shared, THREADS);
	int t = threadIndex();
	shared[t] = tally;
	syncBlock();
	// The first wave takes all the halvings, so that the others need not wait at each.
	if (t < WAVE) {
		UNROLL
		for (int half = THREADS / 2; half > 0; half /= 2) {
			for (int i = t; i < half; i += WAVE) {
				shared[i].absorb(shared[i + half]);
			}
			syncWave();
		}
		tally = shared[t];
	}
	return tally;
}

template <class V> DEVICE void storeBand(const StatsArgs &a, Tally<V> tally) {
	tally = combine(tally);
	if (threadIndex() == 0) {
		((Tally<V> *)a.bands)[i64(blockY()) * gridX() + blockX()] = tally;
	}
}

template <bool MASKED> DEVICE void storeWholeBand(const StatsArgs &a) {
	Tally<i64> tally;
	switch (a.frames.type) {
		AS_WORDS(tally = tallyWords<U, MASKED>(a.frames, bandOf(a)))
	default:
		tally = tallyLongs(a.frames, bandOf(a));
	}
	storeBand(a, tally);
}

KERNEL(stats_bands_whole, StatsArgs, THREADS) { storeWholeBand<false>(a); }
KERNEL(stats_bands_whole_masked, StatsArgs, THREADS) { storeWholeBand<true>(a); }
KERNEL(stats_bands_real, StatsArgs, THREADS) {
	storeBand(a, a.frames.type == FLOAT32 ? tallyFloats<float>(a.frames, bandOf(a)) : tallyFloats<double>(a.frames, bandOf(a)));
}
KERNEL(stats_bands_corrected, StatsArgs, THREADS) { storeBand(a, tallyCorrected(a.frames, bandOf(a))); }

DEVICE void report(const Stats &out, i64 frame, const Tally<i64> &t) {
	i64 high = t.high + (t.low >> 32);
	u64 sum = u64(high) << 32 | u64(t.low & 0xffffffff);
	out.sum[frame] = sum, out.min[frame] = t.min, out.max[frame] = t.max;
	out.mean[frame] = double(i64(sum)) / double(t.count);
	out.overflowed[frame] = high != i32(high);
}

// Adding 0 makes it the same whether 0 or -0 came first.
DEVICE void report(const Stats &out, i64 frame, const Tally<double> &t) {
	out.sum[frame] = bitsOf(t.low), out.min[frame] = bitsOf(t.min + 0), out.max[frame] = bitsOf(t.max + 0);
	out.mean[frame] = t.low / double(t.count);
	out.overflowed[frame] = 0;
}

// Only the sum of reals has an order. The block fetches its terms, and the first thread adds them.
template <class V, bool ORDERED> DEVICE void foldBands(const StatsArgs &a) {
	constexpr int TERMS = 4 * THREADS;
	SHARED(V, terms, TERMS);
	const Frames &f = a.frames;
	i64 frame = blockX(), count = (f.y1 - f.y0 + BAND_ROWS - 1) / BAND_ROWS;
	const Tally<V> *bands = (const Tally<V> *)a.bands + frame * count;
	Tally<V> *totals = (Tally<V> *)a.totals, total = {};
	if (f.y0 > 0 && threadIndex() == 0) {
		total = totals[frame];
	}
	V sum = total.low;
	for (i64 first = 0; first < count; first += TERMS) {
		int n = int(lesser<i64>(TERMS, count - first));
		for (int i = threadIndex(); i < n; i += THREADS) {
			Tally<V> band = bands[first + i];
			total.absorb(band);
			terms[i] = band.low;
		}
		syncBlock();
		if (ORDERED && threadIndex() == 0) {
			for (int i = 0; i < n; i++) {
				sum += terms[i];
			}
		}
		syncBlock();
	}
	total = combine(total);
	if (threadIndex() == 0) {
		total.low = ORDERED ? sum : total.low;
		totals[frame] = total;
		a.out.valid[frame] = total.count;
		report(a.out, frame, total);
	}
}

KERNEL(stats_fold_whole, StatsArgs, THREADS) { foldBands<i64, false>(a); }
KERNEL(stats_fold_real, StatsArgs, THREADS) { foldBands<double, true>(a); }
