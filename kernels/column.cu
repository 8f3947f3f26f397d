// The commonest histogram, of one stored column with no filter or weight, without the byte code's machine.
#include "events.h"

constexpr int COLUMN_BINS = 8192, FRACTION_BITS = 19, WHOLE_BIN = 1 << FRACTION_BITS;
constexpr double ORIGIN = 0x1p33;

struct ColumnArgs {
	Events events;
	i64 bins;
	u64 *counts, *tallies; // the latter by reason, unless it is null
};

struct Counter {
	Instruction axis;
	const double *edges;
	double first, perWidth;
	u32 *local, *outside, margin;

	// The distance from the first edge, in bins with a binary fraction: the low bits of ORIGIN. It never falls as x rises.
	DEVICE u64 position(double x) const { return bitsOf(fused(x - first, perWidth, ORIGIN)); }

	// Counts x unless it is outside, or as near to a whole position as some edge is. Only those need the edges themselves.
	DEVICE bool countClear(double x) const {
		u64 at = position(x);
		u32 last = (u32(axis.count - 1) << FRACTION_BITS) - 1, near = margin + 1;
		u32 clear = 2 * near <= WHOLE_BIN ? WHOLE_BIN - 2 * near + 1 : 0;
		constexpr int SPARE = 32 - FRACTION_BITS;
		bool counted = (u32(at >> 32) == u32(bitsOf(ORIGIN) >> 32)) & (u32(at) <= last) & ((u32(at) - near) << SPARE < clear << SPARE);
		// A count that nobody reads costs less than a branch.
		atomicAdd32(local + (counted ? u32(at) >> FRACTION_BITS : COLUMN_BINS + u32(threadIndex()) % WAVE), 1);
		return counted;
	}

	// Gives the verdict.
	DEVICE u8 countAny(double x) const {
		int bin = locate(axis, edges, perWidth, x);
		atomicAdd32(bin < 0 ? outside + (-bin - axis.mode) : local + bin, 1);
		return greater(-bin, 0);
	}
};

DEVICE double valueOf(u32 word, float) { return floatOf(word); }
template <class T> DEVICE double valueOf(u32 word, T) { return T(word); }

// Counts whole groups of 16 bytes, and gives the number of events that they hold.
template <class T> DEVICE i64 countWide(const Events &events, const u8 *column, const Counter &counter) {
	if (u64(column) % 16 != 0 || u64(events.verdicts) % 4 != 0) {
		return 0;
	}
	i64 loads = events.n / (4 * BLOCK_EVENTS) * BLOCK_EVENTS;
	for (i64 first = i64(blockX()) * BLOCK_EVENTS + threadIndex(); first < loads; first += i64(gridX()) * BLOCK_EVENTS) {
		u32x4 loaded[BATCH];
		UNROLL
		for (int k = 0; k < BATCH; k++) {
			loaded[k] = ((const u32x4 *)column)[first + k * THREADS];
		}
		u32 left = 0; // a bit for each event, so that the unrolled code needs no branch
		UNROLL
		for (int k = 0; k < BATCH; k++) {
			u32 words[] = {loaded[k].x, loaded[k].y, loaded[k].z, loaded[k].w};
			UNROLL
			for (int j = 0; j < 4; j++) {
				if (!counter.countClear(valueOf(words[j], T()))) {
					left |= 1 << (4 * k + j);
				}
			}
			if (events.verdicts) {
				((u32 *)events.verdicts)[first + k * THREADS] = 0;
			}
		}
		for (; left != 0; left &= left - 1) {
			int bit = lowestBit(left);
			i64 i = 4 * (first + bit / 4 * THREADS) + bit % 4;
			u8 verdict = counter.countAny(((const T *)column)[i]);
			if (events.verdicts && verdict != 0) {
				events.verdicts[i] = verdict;
			}
		}
	}
	return 4 * loads;
}

// The code is one instruction that fetches and one that bins.
KERNEL(count_column, ColumnArgs, THREADS) {
	SHARED(u32, local, COLUMN_BINS + WAVE);
	SHARED(u32, outside, ABOVE + 1);
	SHARED(u32, margin, 1);
	const Events &events = a.events;
	Instruction fetch = events.code[0], axis = events.code[1];
	const double *edges = events.tables + axis.at;
	Counter counter = {axis, edges, edges[0], 1 / axis.value, local, outside, 0};
	if (threadIndex() < WAVE) {
		local[COLUMN_BINS + threadIndex()] = 0;
	}
	if (threadIndex() == 0) {
		outside[MISSING] = outside[BELOW] = outside[ABOVE] = 0;
		margin[0] = axis.value == 0 ? WHOLE_BIN : 0;
	}
	syncBlock();
	for (int bin = threadIndex(); bin < a.bins; bin += THREADS) {
		local[bin] = 0;
		u64 at = counter.position(edges[bin + 1]) - bitsOf(ORIGIN), whole = u64(bin + 1) << FRACTION_BITS;
		counter.margin = greater(counter.margin, u32(lesser<u64>(greater(at, whole) - lesser(at, whole), WHOLE_BIN)));
	}
	atomicMax32(margin, counter.margin);
	syncBlock();
	counter.margin = margin[0];

	const u8 *column = fetch.op == LOAD ? events.columns[fetch.at] : nullptr;
	i64 done = !column                 ? 0
	           : fetch.mode == FLOAT32 ? countWide<float>(events, column, counter)
	           : fetch.mode == UINT32  ? countWide<u32>(events, column, counter)
	           : fetch.mode == INT32   ? countWide<i32>(events, column, counter)
	                                   : 0;
	for (i64 i = done + item(); i < events.n; i += i64(gridX()) * THREADS) {
		double x = fetch.op == CONSTANT ? fetch.value : double(events.first + i);
		if (column) {
			switch (fetch.mode) { AS_ANY(x = widen(((const T *)column)[i], fetch.value)) }
		}
		u8 verdict = counter.countClear(x) ? 0 : counter.countAny(x);
		if (events.verdicts) {
			events.verdicts[i] = verdict;
		}
	}
	syncBlock();
	for (int bin = threadIndex(); bin < a.bins; bin += THREADS) {
		if (local[bin] > 0) {
			atomicAdd64(a.counts + bin, local[bin]);
		}
	}
	if (a.tallies && threadIndex() <= ABOVE && outside[threadIndex()] > 0) {
		atomicAdd64(a.tallies + axis.mode + threadIndex(), outside[threadIndex()]);
	}
}
