// A block loads one patch of several frames into shared memory. Its threads are then frames: each walks a run
// in order, so the matrix is read once for all of them and no sum depends on how the device schedules threads.
#include "bins.h"
#include "pixels.h"

constexpr int PATCH_WIDTH = 32, PATCH_HEIGHT = 8, PATCH = PATCH_WIDTH * PATCH_HEIGHT;

struct Matrix {
	const u32 *patchRuns, *runBin, *runEntries, *entries;
	const float *norm;
	const u32 *binRuns, *runsByBin;
	i64 bins, firstRun, endRun;
};

struct Binning {
	Frames frames;
	Matrix matrix;
	double floor;
	const double *windows;
	double *totals, *partials;
};

// For integers of up to 32 bits: a pixel is valid if, less lo, it is at most span and not blank.
struct WordRule {
	i64 lo, span, blank;
};

struct BinArgs {
	Binning b;
	WordRule rule;
	i64 terms;
};

// Where this thread's pixel of the patch lies in the band, or -1 beyond the frame's edge.
DEVICE i64 pixelOfThread(const Frames &f) {
	int across = int((f.width + PATCH_WIDTH - 1) / PATCH_WIDTH);
	i64 x = blockX() % across * PATCH_WIDTH + threadIndex() % PATCH_WIDTH;
	i64 y = blockX() / across * PATCH_HEIGHT + threadIndex() / PATCH_WIDTH;
	return x < f.width && y < f.y1 - f.y0 ? y * f.width + x : -1;
}

// Counts stay words in shared memory, so that 32 frames fit. A row has one spare, which staggers the banks.
struct WordPatch {
	static constexpr int FRAMES = 32, WORDS = PATCH * (FRAMES + 1);
	u32 *words;

	template <class T> DEVICE void loadAs(const BinArgs &a, i64 pixel, i64 first) {
		const u8 *at = (const u8 *)(a.b.frames.of<T>(first) + pixel);
		int frames = int(lesser<i64>(FRAMES, a.b.frames.n - first));
		UNROLL
		for (int k = 0; k < FRAMES; k++, at += a.b.frames.stride) {
			u32 word = (k < frames ? u32(*(const T *)at) : 0) - u32(a.rule.lo);
			words[threadIndex() * (FRAMES + 1) + k] = word == u32(a.rule.blank) ? ~0u : word;
		}
	}
	DEVICE void load(const BinArgs &a, i64 pixel, i64 first) {
		switch (a.b.frames.type) { AS_NARROW(loadAs<T>(a, pixel, first)) }
	}
	DEVICE bool get(const BinArgs &a, int pixel, int lane, Pixel &p) const {
		u32 word = words[pixel * (FRAMES + 1) + lane];
		// The word becomes the low bits of 2^52, which is cheaper than a conversion and as exact.
		p.value = doubleOf(0x4330000000000000 | word) - double((i64(1) << 52) - a.rule.lo);
		p.variance = greater(a.b.floor, p.value);
		return word <= u32(a.rule.span);
	}
};

struct PixelPatch {
	static constexpr int FRAMES = 8, WORDS = PATCH * (FRAMES + 1) * sizeof(Pixel) / 4;
	u32 *words;

	DEVICE void load(const BinArgs &a, i64 pixel, i64 first) {
		for (int k = 0; k < FRAMES && first + k < a.b.frames.n; k++) {
			((Pixel *)words)[threadIndex() * (FRAMES + 1) + k] = loadPixel(a.b.frames, first + k, pixel, a.b.floor);
		}
	}
	DEVICE bool get(const BinArgs &, int pixel, int lane, Pixel &p) const {
		p = ((const Pixel *)words)[pixel * (FRAMES + 1) + lane];
		return isNumber(p.value);
	}
};

struct Sums {
	static constexpr int TERMS = SUM_TERMS;
	double terms[TERMS];

	DEVICE void aim(const double *, Cell) {}
	DEVICE void add(double w, Pixel p, double norm) {
		terms[SUM_SIGNAL] = fused(w, p.value, terms[SUM_SIGNAL]);
		terms[SUM_VARIANCE] = fused(w * w, p.variance, terms[SUM_VARIANCE]);
		terms[SUM_NORM] = fused(w, norm, terms[SUM_NORM]);
		terms[SUM_COUNT] += w;
	}
};

struct Spread {
	static constexpr int TERMS = SPREAD_TERMS;
	double terms[TERMS], centre;

	DEVICE void aim(const double *windows, Cell cell) { centre = windows[cell.window(WINDOW_CENTRE)]; }
	DEVICE void add(double w, Pixel p, double norm) {
		double deviation = w * fused(-norm, centre, p.value), weight = w * norm;
		terms[SPREAD_SQUARES] = fused(deviation, deviation, terms[SPREAD_SQUARES]);
		terms[SPREAD_NORM] = fused(weight, weight, terms[SPREAD_NORM]);
	}
};

template <class Inner> struct Windowed : Inner {
	double lo, hi;

	DEVICE void aim(const double *windows, Cell cell) {
		Inner::aim(windows, cell);
		lo = windows[cell.window(WINDOW_LO)], hi = windows[cell.window(WINDOW_HI)];
	}
	DEVICE void add(double w, Pixel p, double norm) {
		if (p.value >= lo * norm && p.value <= hi * norm) {
			Inner::add(w, p, norm);
		}
	}
};

template <class Patch, class Adder> DEVICE void sumRuns(const BinArgs &a, Patch patch, double *norms) {
	const Frames &f = a.b.frames;
	const Matrix &m = a.b.matrix;
	i64 index = f.y0 / PATCH_HEIGHT * ((f.width + PATCH_WIDTH - 1) / PATCH_WIDTH) + blockX();
	u32 firstRun = m.patchRuns[index], endRun = m.patchRuns[index + 1];
	if (firstRun == endRun) {
		return;
	}
	i64 first = i64(blockY()) * Patch::FRAMES, pixel = pixelOfThread(f);
	norms[threadIndex()] = m.norm[index * PATCH + threadIndex()];
	if (pixel >= 0) {
		patch.load(a, pixel, first);
	}
	syncBlock();

	int lane = threadIndex() % Patch::FRAMES;
	for (u32 run = firstRun + threadIndex() / Patch::FRAMES; run < endRun && first + lane < f.n; run += THREADS / Patch::FRAMES) {
		Adder adder = {};
		adder.aim(a.b.windows, {m.runBin[run], first + lane, f.n});
		const u32 *entry = m.entries + m.runEntries[run];
		for (int left = m.runEntries[run + 1] - m.runEntries[run]; left > 0; left--, entry++) {
			// Likewise, the weight becomes the low bits of 2^29, each of which is worth 2^-23.
			double w = doubleOf(0x41c0000000000000 | *entry >> 8) - 0x1p29, norm = norms[*entry & 255];
			Pixel p;
			if (patch.get(a, *entry & 255, lane, p)) {
				adder.add(w, p, norm);
			}
		}
		UNROLL
		for (int term = 0; term < Adder::TERMS; term++) {
			a.b.partials[((run - m.firstRun) * Adder::TERMS + term) * f.n + first + lane] = adder.terms[term];
		}
	}
}

#define BIN_KERNEL(name, Patch, Adder)             \
	KERNEL(name, BinArgs, THREADS) {               \
		SHARED(u32, words, Patch::WORDS);          \
		SHARED(double, norms, PATCH);              \
		sumRuns<Patch, Adder>(a, {words}, norms);  \
	}

BIN_KERNEL(bin_sums_words, WordPatch, Sums)
BIN_KERNEL(bin_sums_pixels, PixelPatch, Sums)
BIN_KERNEL(bin_window_words, WordPatch, Windowed<Sums>)
BIN_KERNEL(bin_window_pixels, PixelPatch, Windowed<Sums>)
BIN_KERNEL(bin_spread_words, WordPatch, Windowed<Spread>)
BIN_KERNEL(bin_spread_pixels, PixelPatch, Windowed<Spread>)

// The first place in a bin's list whose run is not below the given one.
DEVICE u32 findRun(const u32 *runs, u32 lo, u32 hi, i64 run) {
	if (lo == hi || runs[lo] >= run) {
		return lo;
	}
	if (runs[hi - 1] < run) {
		return hi;
	}
	while (lo < hi) {
		u32 middle = lo + (hi - lo) / 2;
		runs[middle] < run ? lo = middle + 1 : hi = middle;
	}
	return lo;
}

// Adds each bin's runs in patch order. Several loads are in flight at once, since the additions must wait for each other.
KERNEL(bin_gather, BinArgs, THREADS) {
	constexpr int AHEAD = 8;
	const Matrix &m = a.b.matrix;
	i64 perBin = a.terms * a.b.frames.n, i = item(), bin = i / perBin;
	if (bin >= m.bins) {
		return;
	}
	u32 end = findRun(m.runsByBin, m.binRuns[bin], m.binRuns[bin + 1], m.endRun);
	const double *partials = a.b.partials + (i - bin * perBin);
	double total = a.b.frames.y0 == 0 ? 0 : a.b.totals[i];
	for (u32 at = findRun(m.runsByBin, m.binRuns[bin], end, m.firstRun); at < end; at += AHEAD) {
		double next[AHEAD];
		UNROLL
		for (int k = 0; k < AHEAD; k++) {
			next[k] = at + k < end ? partials[(m.runsByBin[at + k] - m.firstRun) * perBin] : 0;
		}
		UNROLL
		for (int k = 0; k < AHEAD; k++) {
			total += next[k];
		}
	}
	a.b.totals[i] = total;
}
