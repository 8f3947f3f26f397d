// The two-stage reduction: a block tallies one band of one frame, and then a thread folds a frame's bands in order.
#include "pixels.h"

constexpr int BAND_ROWS = 8;

struct Stats {
	u64 *sum, *min, *max;
	double *mean;
	i64 *valid;
	u32 *overflowed;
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

template <class T> DEVICE void absorbPixel(Tally<i64> &tally, const Frames &f, i64 i) {
	T v = f.of<T>(blockY())[i];
	if (f.valid.holds(double(v)) && !f.masked(i)) {
		i64 high = T(-1) > 0 ? i64(u64(v) >> 32) : i64(v) >> 32;
		tally.absorb({1, i64(v) & 0xffffffff, high, i64(v), i64(v)});
	}
}

template <class T> DEVICE void absorbPixel(Tally<double> &tally, const Frames &f, i64 i) {
	double v = f.corrected(blockY(), i, double(f.of<T>(blockY())[i]), 0).value;
	if (isNumber(v)) {
		tally.absorb({1, v, 0, v, v});
	}
}

template <class T, class V> DEVICE void tallyBand(const StatsArgs &a, Tally<V> *shared) {
	const Frames &f = a.frames;
	int t = threadIndex();
	i64 first = i64(blockX()) * BAND_ROWS * f.width, end = lesser(first + BAND_ROWS * f.width, f.pixels());
	Tally<V> tally = {};
	for (i64 i = first + t; i < end; i += THREADS) {
		absorbPixel<T>(tally, f, i);
	}
	shared[t] = tally;
	syncBlock();
	for (int half = THREADS / 2; half > 0; half /= 2) {
		if (t < half) {
			shared[t].absorb(shared[t + half]);
		}
		syncBlock();
	}
	if (t == 0) {
		((Tally<V> *)a.bands)[blockX() * f.n + blockY()] = shared[0];
	}
}

KERNEL(stats_bands_whole, StatsArgs, THREADS) {
	SHARED(Tally<i64>, shared, THREADS);
	switch (a.frames.type) { AS_INTEGER(tallyBand<T>(a, shared)) }
}

KERNEL(stats_bands_real, StatsArgs, THREADS) {
	SHARED(Tally<double>, shared, THREADS);
	switch (a.frames.type) { AS_ANY(tallyBand<T>(a, shared)) }
}

DEVICE void report(const Stats &out, i64 frame, const Tally<i64> &t) {
	i64 high = t.high + (t.low >> 32);
	u64 sum = u64(high) << 32 | u64(t.low & 0xffffffff);
	out.sum[frame] = sum, out.min[frame] = t.min, out.max[frame] = t.max;
	out.mean[frame] = double(i64(sum)) / double(t.count);
	out.overflowed[frame] = high != i32(high);
}

DEVICE void report(const Stats &out, i64 frame, const Tally<double> &t) {
	out.sum[frame] = bitsOf(t.low), out.min[frame] = bitsOf(t.min), out.max[frame] = bitsOf(t.max);
	out.mean[frame] = t.low / double(t.count);
	out.overflowed[frame] = 0;
}

template <class V> DEVICE void foldBands(const StatsArgs &a) {
	const Frames &f = a.frames;
	i64 frame = item();
	if (frame >= f.n) {
		return;
	}
	Tally<V> *totals = (Tally<V> *)a.totals, total = {};
	if (f.y0 > 0) {
		total = totals[frame];
	}
	for (i64 band = 0; band * BAND_ROWS < f.y1 - f.y0; band++) {
		total.absorb(((const Tally<V> *)a.bands)[band * f.n + frame]);
	}
	totals[frame] = total;
	a.out.valid[frame] = total.count;
	report(a.out, frame, total);
}

KERNEL(stats_fold_whole, StatsArgs, THREADS) { foldBands<i64>(a); }
KERNEL(stats_fold_real, StatsArgs, THREADS) { foldBands<double>(a); }
