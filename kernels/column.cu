// The commonest histogram, of one stored column with no filter or weight, without the byte code's machine.
#include "events.h"

constexpr int COLUMN_BINS = 8192, FRACTION_BITS = 19, WHOLE_BIN = 1 << FRACTION_BITS;

struct ColumnArgs {
	Events events;
	i64 bins;
	u64 *counts;
};

struct Counter {
	Instruction axis;
	const double *edges;
	double first, perWidth;
	u32 *local, margin;

	// The distance from the first edge, in bins with a binary fraction: the low bits of 2^33. It never falls as x rises.
	DEVICE u64 position(double x) const { return bitsOf(fused(x - first, perWidth, 0x1p33)) - bitsOf(0x1p33); }

	// Gives the verdict. Only a value as near to a whole position as some edge is needs the edges themselves.
	DEVICE u32 count(double x) const {
		u64 at = position(x);
		u32 fraction = u32(at) % WHOLE_BIN;
		int bin = u32(at) >> FRACTION_BITS;
		if (!((at < u64(axis.count - 1) << FRACTION_BITS) & (fraction > margin) & (fraction + margin < WHOLE_BIN))) {
			bin = locate(axis, edges, perWidth, x);
			if (bin < 0) {
				return -bin;
			}
		}
		atomicAdd32(local + bin, 1);
		return 0;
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
		UNROLL
		for (int k = 0; k < BATCH; k++) {
			u32 words[] = {loaded[k].x, loaded[k].y, loaded[k].z, loaded[k].w}, verdicts = 0;
			UNROLL
			for (int j = 0; j < 4; j++) {
				verdicts |= counter.count(valueOf(words[j], T())) << 8 * j;
			}
			if (events.verdicts) {
				((u32 *)events.verdicts)[first + k * THREADS] = verdicts;
			}
		}
	}
	return 4 * loads;
}

// The code is one instruction that fetches and one that bins.
KERNEL(count_column, ColumnArgs, THREADS) {
	SHARED(u32, local, COLUMN_BINS);
	SHARED(u32, margin, 1);
	const Events &events = a.events;
	Instruction fetch = events.code[0], axis = events.code[1];
	const double *edges = events.tables + axis.at;
	Counter counter = {axis, edges, edges[0], 1 / axis.value, local, 0};
	if (threadIndex() == 0) {
		margin[0] = axis.value == 0 ? WHOLE_BIN : 0;
	}
	syncBlock();
	for (int bin = threadIndex(); bin < a.bins; bin += THREADS) {
		local[bin] = 0;
		u64 at = counter.position(edges[bin + 1]), whole = u64(bin + 1) << FRACTION_BITS;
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
		u32 verdict = counter.count(x);
		if (events.verdicts) {
			events.verdicts[i] = u8(verdict);
		}
	}
	syncBlock();
	for (int bin = threadIndex(); bin < a.bins; bin += THREADS) {
		if (local[bin] > 0) {
			atomicAdd64(a.counts + bin, local[bin]);
		}
	}
}
