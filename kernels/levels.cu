// Each frame's histogram, and the threshold and the equalising table that follow from it.
#include "levels.h"

constexpr int PIECE_BYTES = 128 * 1024; // of pixels, for one block to count
constexpr int LOCAL_COUNTS = 8192;
constexpr int BANK_BITS = 5;

struct LevelsArgs {
	Frames frames;
	Levels levels;
};

KERNEL(levels_clear, LevelsArgs, THREADS) {
	int count = a.levels.scale(a.frames, blockX()).count;
	for (int level = threadIndex(); level < count; level += THREADS) {
		a.levels.of(blockX())[level] = 0;
	}
}

// A block's counts of some levels, in as many copies as fit. With 32 copies, each lane keeps to a bank of its own.
struct LocalCounts {
	u32 *counts;
	int copyBits;

	DEVICE u32 levels() const { return LOCAL_COUNTS >> copyBits; }
	DEVICE void clear() const {
		for (int i = threadIndex(); i < LOCAL_COUNTS; i += THREADS) {
			counts[i] = 0;
		}
		syncBlock();
	}
	DEVICE void add(u32 level) const { atomicAdd32(counts + (threadIndex() & ((1 << copyBits) - 1)) + (level << copyBits), 1); }
	DEVICE u32 total(u32 level) const {
		u32 sum = 0;
		for (u32 copy = 0; copy < 1u << copyBits; copy++) {
			sum += counts[level << copyBits | ((copy + level) & ((1 << copyBits) - 1))];
		}
		return sum;
	}
};

template <class U, class Visit> DEVICE void eachWordOfPiece(const Frames &f, Visit visit) {
	i64 size = PIECE_BYTES / sizeof(U), first = blockX() * size, end = lesser(first + size, f.pixels());
	if (f.mask) {
		eachWord<U, true>(f, blockY(), first, end, visit);
	} else {
		eachWord<U, false>(f, blockY(), first, end, visit);
	}
}

// Bytes are counted as they are. Which are valid, and their levels, is asked once for each of the 256.
KERNEL(levels_count_bytes, LevelsArgs, THREADS) {
	SHARED(u32, counts, LOCAL_COUNTS);
	LocalCounts local = {counts, BANK_BITS};
	local.clear();
	eachWordOfPiece<u8>(a.frames, [&](u32 word) { local.add(word); });
	syncBlock();
	double value = threadIndex() - double(zeroWord<u8>(a.frames));
	u32 count = local.total(threadIndex());
	if (count > 0 && a.frames.valid.holds(value)) {
		atomicAdd64(a.levels.of(blockY()) + a.levels.scale(a.frames, blockY()).level(value), count);
	}
}

// If the levels do not all fit, the block counts those around its first pixel's, and the rest go to global memory.
template <class Sweep> DEVICE void countPiece(const LevelsArgs &a, u32 *counts, i64 first, Sweep sweep) {
	Scale scale = a.levels.scale(a.frames, blockY());
	LocalCounts local = {counts, BANK_BITS};
	while (local.copyBits > 0 && local.levels() < u32(scale.count)) {
		local.copyBits--;
	}
	int likely = scale.level(loadPixel(a.frames, blockY(), first, 0).value);
	u32 base = greater(0, lesser(likely - LOCAL_COUNTS / 2, scale.count - LOCAL_COUNTS));
	u64 *global = a.levels.of(blockY());
	local.clear();
	sweep(scale, [&](u32 level) {
		if (level - base < local.levels()) {
			local.add(level - base);
		} else {
			atomicAdd64(global + level, 1);
		}
	});
	syncBlock();
	for (u32 level = threadIndex(); level < local.levels(); level += THREADS) {
		if (u32 count = local.total(level)) {
			atomicAdd64(global + base + level, count);
		}
	}
}

template <class U> DEVICE void countWords(const LevelsArgs &a, u32 *counts) {
	countPiece(a, counts, i64(blockX()) * PIECE_BYTES / sizeof(U), [&](Scale scale, auto add) {
		WordRange range = validWords<U>(a.frames, -infinity());
		u32 least = u32(scale.lo + zeroWord<U>(a.frames)), last = scale.count - 1;
		eachWordOfPiece<U>(a.frames, [&](u32 word) {
			if (range.holds(word)) {
				add(lesser((word - least) >> scale.shift, last));
			}
		});
	});
}

KERNEL(levels_count_shorts, LevelsArgs, THREADS) {
	SHARED(u32, counts, LOCAL_COUNTS);
	countWords<u16>(a, counts);
}

KERNEL(levels_count_words, LevelsArgs, THREADS) {
	SHARED(u32, counts, LOCAL_COUNTS);
	countWords<u32>(a, counts);
}

KERNEL(levels_count_values, LevelsArgs, THREADS) {
	SHARED(u32, counts, LOCAL_COUNTS);
	i64 size = PIECE_BYTES / 4, first = blockX() * size, end = lesser(first + size, a.frames.pixels());
	countPiece(a, counts, first, [&](Scale scale, auto add) {
		for (i64 i = first + threadIndex(); i < end; i += THREADS) {
			double value = loadPixel(a.frames, blockY(), i, 0).value;
			if (isNumber(value)) {
				add(scale.level(value));
			}
		}
	});
}

// Some pixels: their number, and the sum of their levels.
struct Mass {
	u64 count, levels;

	DEVICE void add(u64 more, int level) { count += more, levels += more * level; }
};

// A thread's run of a frame's levels, with the pixels below that run and in all.
struct Share {
	int first, end;
	Mass below, all;
};

DEVICE Share shareOf(const u64 *counts, int levels) {
	SHARED(Mass, masses, THREADS);
	int size = (levels + THREADS - 1) / THREADS;
	Share share = {threadIndex() * size, lesser((threadIndex() + 1) * size, levels), {}, {}};
	Mass own = {};
	for (int level = share.first; level < share.end; level++) {
		own.add(counts[level], level);
	}
	masses[threadIndex()] = own;
	syncBlock();
	for (int t = 0; t < THREADS; t++) {
		if (t == threadIndex()) {
			share.below = share.all;
		}
		share.all = {share.all.count + masses[t].count, share.all.levels + masses[t].levels};
	}
	return share;
}

struct OtsuArgs {
	Frames frames;
	Levels levels;
	double *above;
	u64 *thresholds;
};

struct Split {
	double score;
	int level;
};

DEVICE Split bestSplit(const u64 *counts, Share share) {
	Split best = {0, -1};
	Mass low = share.below;
	for (int level = share.first; level < share.end; level++) {
		low.add(counts[level], level);
		if (counts[level] > 0 && low.count < share.all.count) {
			double n0 = double(low.count), n1 = double(share.all.count - low.count);
			double gap = double(low.levels) / n0 - double(share.all.levels - low.levels) / n1, score = n0 * n1 * (gap * gap);
			best = score > best.score ? Split{score, level} : best;
		}
	}
	return best;
}

KERNEL(levels_otsu, OtsuArgs, THREADS) {
	SHARED(Split, splits, THREADS);
	Scale scale = a.levels.scale(a.frames, blockX());
	Split best = bestSplit(a.levels.of(blockX()), shareOf(a.levels.of(blockX()), scale.count));
	splits[threadIndex()] = best;
	syncBlock();
	if (threadIndex() > 0) {
		return;
	}
	for (int t = 1; t < THREADS; t++) {
		best = splits[t].score > best.score ? splits[t] : best;
	}
	double top = (scale.lo / 2 + (best.level + 1) / scale.perHalf) * 2 - (isWhole(a.frames) ? 1 : 0);
	top = top < scale.hi ? top : scale.lo;
	a.above[blockX()] = best.level < 0 ? notANumber() : top;
	a.thresholds[blockX()] = isWhole(a.frames) ? u64(i64(top)) : bitsOf(top);
}

struct TableArgs {
	Frames frames;
	Levels levels;
	i64 white;
	u16 *tables;
};

KERNEL(levels_table, TableArgs, THREADS) {
	const u64 *counts = a.levels.of(blockX());
	Share share = shareOf(counts, a.levels.scale(a.frames, blockX()).count);
	u64 sum = share.below.count;
	for (int level = share.first; level < share.end; level++) {
		sum += counts[level];
		a.tables[blockX() * a.levels.bins + level] = u16(a.white * sum / greater<u64>(share.all.count, 1));
	}
}
