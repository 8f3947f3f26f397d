#include "events.h"

constexpr int WEIGHT_LIMBS = 6, VARIANCE_LIMBS = 10, SUM_LIMBS = WEIGHT_LIMBS + VARIANCE_LIMBS;
constexpr int SHARED_BINS = 48 * 1024 / 4;

struct Histogram {
	i64 bins;
	u64 *counts, *sums;
	u8 *stripes;
};

struct CountArgs {
	Events events;
	Histogram to;
};

// Each thread passes on the carries that its own additions cause, so the total does not depend on their order.
DEVICE void accumulate(u64 *sum, int limbs, double x) {
	if (x == 0) {
		return;
	}
	u64 bits = bitsOf(x), digits = bits << 12 >> 12 | 1ull << 52;
	int shift = int(bits << 1 >> 53) - 1075 + 32 * limbs;
	u64 part = digits << shift % 64, next = digits >> 1 >> (63 - shift % 64);
	for (int limb = shift / 64; limb < limbs && (part | next) != 0; limb++) {
		if (part != 0) {
			u64 old = atomicAdd64(sum + limb, x < 0 ? -part : part);
			next += x < 0 ? old < part : old + part < part;
		}
		part = next;
		next = 0;
	}
}

// With local set, the block counts there. Its share of a launch is far below 2³² events.
DEVICE void countEvents(const CountArgs &a, u32 *local) {
	Machine machine;
	for (i64 first = i64(blockX()) * BLOCK_EVENTS; first < a.events.n; first += i64(gridX()) * BLOCK_EVENTS) {
		machine.run(a.events, first);
		EACH_EVENT if (machine.place[k] >= 0) {
			i64 bin = machine.place[k];
			if (local) {
				atomicAdd32(local + bin, 1);
			} else {
				atomicAdd64(a.to.counts + bin, 1);
			}
			if (a.to.sums) {
				accumulate(a.to.sums + bin * SUM_LIMBS, WEIGHT_LIMBS, machine.stack[1][k]);
				accumulate(a.to.sums + bin * SUM_LIMBS + WEIGHT_LIMBS, VARIANCE_LIMBS, machine.stack[0][k]);
			}
		}
	}
}

KERNEL(count_events, CountArgs, THREADS) { countEvents(a, nullptr); }

KERNEL(count_events_shared, CountArgs, THREADS) {
	SHARED(u32, local, SHARED_BINS);
	for (int bin = threadIndex(); bin < a.to.bins; bin += THREADS) {
		local[bin] = 0;
	}
	syncBlock();
	countEvents(a, local);
	syncBlock();
	for (int bin = threadIndex(); bin < a.to.bins; bin += THREADS) {
		if (local[bin] > 0) {
			atomicAdd64(a.to.counts + bin, local[bin]);
		}
	}
}

// The nearest float64 comes from the leading 64 bits, of which the last also stands for all below.
DEVICE double rounded(const u64 *sum, int limbs) {
	bool negative = i64(sum[limbs - 1]) < 0, carry = true, lower = false, rest = false;
	u64 high = 0, low = 0, previous = 0;
	int exponent = 0;
	for (int i = 0; i < limbs; i++) {
		u64 limb = negative ? ~sum[i] + carry : sum[i];
		carry = carry && sum[i] == 0;
		if (limb != 0) {
			high = limb, low = previous, rest = lower, exponent = 64 * i - 32 * limbs;
		}
		lower = lower || previous != 0;
		previous = limb;
	}
	for (; i64(high) > 0; exponent--) {
		high = high << 1 | low >> 63;
		low <<= 1;
	}
	double size = double(high | (rest || low != 0)) * doubleOf(u64(1023 + exponent) << 52);
	return negative ? -size : size;
}

struct RoundArgs {
	Histogram from;
	double *weights, *variances;
};

KERNEL(round_sums, RoundArgs, THREADS) {
	i64 bin = item();
	if (bin < a.from.bins) {
		a.weights[bin] = rounded(a.from.sums + bin * SUM_LIMBS, WEIGHT_LIMBS);
		a.variances[bin] = rounded(a.from.sums + bin * SUM_LIMBS + WEIGHT_LIMBS, VARIANCE_LIMBS);
	}
}

struct QuantileArgs {
	const i64 *counts;
	i64 rows, bins;
	const double *edges;
	double fraction;
	double *values;
};

KERNEL(quantile, QuantileArgs, THREADS) {
	i64 row = item(), total = 0, bin = 0;
	if (row >= a.rows) {
		return;
	}
	const i64 *counts = a.counts + row * a.bins;
	for (i64 i = 0; i < a.bins; i++) {
		total += counts[i];
	}
	for (i64 wanted = greater<i64>(1, i64(a.fraction * double(total))); bin < a.bins && counts[bin] < wanted; bin++) {
		wanted -= counts[bin];
	}
	a.values[row] = bin < a.bins ? a.edges[bin] : notANumber();
}

struct RebinArgs {
	const u64 *levels;
	i64 n;
	double least;
	i64 pixels;
	const double *edges;
	i64 bins;
	u64 *counts, *outside;
};

// From the count of each value that a pixel can have to the bins.
KERNEL(rebin_levels, RebinArgs, THREADS) {
	SHARED(u64, outside, ABOVE + 1);
	if (threadIndex() <= ABOVE) {
		outside[threadIndex()] = item() == MISSING ? a.pixels : 0;
	}
	syncBlock();
	if (u64 count = item() < a.n ? a.levels[item()] : 0) {
		int rank = rankOf(a.edges, int(a.bins) + 1, a.least + double(item()));
		atomicAdd64(outside + MISSING, -count);
		if (rank == 0 || rank > a.bins) {
			atomicAdd64(outside + (rank == 0 ? BELOW : ABOVE), count);
		} else {
			atomicAdd64(a.counts + rank - 1, count);
		}
	}
	syncBlock();
	if (threadIndex() <= ABOVE && outside[threadIndex()] != 0) {
		atomicAdd64(a.outside + threadIndex(), outside[threadIndex()]);
	}
}
