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
	const double *runTotals; // norm and count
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
	double wordOffset; // 2^52 - rule.lo
	i64 terms;
	// If set, this says for each 32 frames and each run whether the run was in a plain patch, and so has only two partials.
	u8 *plain;

	DEVICE u8 *plainRuns(i64 group) const { return plain + group * (b.matrix.endRun - b.matrix.firstRun) - b.matrix.firstRun; }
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
	const u8 *ofFrame;
	double offset, floor;
	u32 span;

	DEVICE WordPatch(const BinArgs &a, const u32 *words)
		: ofFrame((const u8 *)(words + threadIndex() % FRAMES)), offset(a.wordOffset), floor(a.b.floor), span(u32(a.rule.span)) {}

	template <class T> DEVICE static bool loadAs(const BinArgs &a, u32 *words, i64 pixel, i64 first) {
		const u8 *at = (const u8 *)(a.b.frames.of<T>(first) + pixel);
		int frames = int(lesser<i64>(FRAMES, a.b.frames.n - first));
		u32 most = 0;
		UNROLL
		for (int k = 0; k < FRAMES; k++, at += a.b.frames.stride) {
			u32 word = (k < frames ? u32(*(const T *)at) : u32(a.rule.lo)) - u32(a.rule.lo);
			word = word == u32(a.rule.blank) ? ~0u : word;
			words[threadIndex() * (FRAMES + 1) + k] = word, most = greater(most, word);
		}
		return most <= u32(a.rule.span);
	}
	// Reports whether the pixel is valid in all the frames.
	DEVICE static bool load(const BinArgs &a, u32 *words, i64 pixel, i64 first) {
		switch (a.b.frames.type) { AS_NARROW(return loadAs<T>(a, words, pixel, first)) }
		return false;
	}
	DEVICE bool get(u32 place, Pixel &p) const {
		u32 word = *(const u32 *)(ofFrame + place);
		// The word becomes the low bits of 2^52, which is cheaper than a conversion and as exact.
		p.value = doubleOf(0x4330000000000000 | word) - offset;
		p.variance = greater(floor, p.value);
		return word <= span;
	}
};

// Nearly every patch has only valid pixels, each of which is its own variance. The matrix has the norms and counts of its runs ready.
struct PlainPatch : WordPatch {
	DEVICE PlainPatch(const BinArgs &a, const u32 *words) : WordPatch(a, words) {}

	DEVICE bool get(u32 place, Pixel &p) const {
		WordPatch::get(place, p);
		p.variance = p.value;
		return true;
	}
};

struct PixelPatch {
	static constexpr int FRAMES = 8, WORDS = PATCH * (FRAMES + 1) * sizeof(Pixel) / 4;
	const u8 *ofFrame;

	DEVICE PixelPatch(const BinArgs &, const u32 *words) : ofFrame((const u8 *)((const Pixel *)words + threadIndex() % FRAMES)) {}

	DEVICE static bool load(const BinArgs &a, u32 *words, i64 pixel, i64 first) {
		for (int k = 0; k < FRAMES && first + k < a.b.frames.n; k++) {
			((Pixel *)words)[threadIndex() * (FRAMES + 1) + k] = loadPixel(a.b.frames, first + k, pixel, a.b.floor);
		}
		return false;
	}
	DEVICE bool get(u32 place, Pixel &p) const {
		p = *(const Pixel *)(ofFrame + place);
		return isNumber(p.value);
	}
};

struct Sums {
	static constexpr int TERMS = SUM_TERMS, KEPT = TERMS;
	double terms[TERMS];

	DEVICE void aim(const double *, Cell) {}
	DEVICE void add(double w, Pixel p, double norm) {
		terms[SUM_SIGNAL] = fused(w, p.value, terms[SUM_SIGNAL]);
		terms[SUM_VARIANCE] = fused(w * w, p.variance, terms[SUM_VARIANCE]);
		terms[SUM_NORM] = fused(w, norm, terms[SUM_NORM]);
		terms[SUM_COUNT] += w;
	}
};

struct PlainSums : Sums {
	static constexpr int KEPT = SUM_NORM;
};

struct Spread {
	static constexpr int TERMS = SPREAD_TERMS, KEPT = TERMS;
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

// An entry of the matrix, worked out once for all frames. The low bits of its norm, which as a float has none, say where the pixel waits.
struct alignas(16) Entry {
	static constexpr u64 PLACE = 0xffffff;
	double weight;
	u64 normAndPlace;

	DEVICE double norm() const { return doubleOf(normAndPlace & ~PLACE); }
	DEVICE u32 place() const { return u32(normAndPlace & PLACE); }
};

constexpr int ENTRIES_PER_THREAD = 2, STAGED = ENTRIES_PER_THREAD * THREADS;

// Brings a patch's entries into shared memory, a batch at a time.
struct Stage {
	Entry *entries;
	u32 first, end, fetched[ENTRIES_PER_THREAD];

	DEVICE void fetch(const Matrix &m) {
		UNROLL
		for (int k = 0; k < ENTRIES_PER_THREAD; k++) {
			fetched[k] = m.entries[lesser<u32>(first + k * THREADS + threadIndex(), end - 1)];
		}
	}
	DEVICE void show(const float *norms, int bytesPerPixel) {
		syncBlock();
		UNROLL
		for (int k = 0; k < ENTRIES_PER_THREAD; k++) {
			u32 pixel = fetched[k] & 255;
			entries[k * THREADS + threadIndex()] = {double(fetched[k] >> 8) * 0x1p-23, bitsOf(double(norms[pixel])) | pixel * bytesPerPixel};
		}
		syncBlock();
	}
};

// One frame's way through every so many runs of a patch. A run may go on from one batch of entries to the next.
template <class Patch, class Adder> struct Walk {
	static constexpr int STEP = THREADS / Patch::FRAMES;
	const BinArgs &a;
	i64 frame;
	u32 run, endRun, at, end;
	Adder adder;

	DEVICE void begin() {
		if (run < endRun) {
			at = a.b.matrix.runEntries[run], end = a.b.matrix.runEntries[run + 1];
			adder = {};
			adder.aim(a.b.windows, {a.b.matrix.runBin[run], frame, a.b.frames.n});
		}
	}
	DEVICE void through(const Stage &stage, const Patch &patch) {
		for (; run < endRun; run += STEP, begin()) {
			int count = int(lesser(end, stage.first + STAGED) - at);
			for (int i = 0; i < count; i++) {
				Entry entry = stage.entries[at - stage.first + i];
				Pixel p;
				if (patch.get(entry.place(), p)) {
					adder.add(entry.weight, p, entry.norm());
				}
			}
			if (at += greater(count, 0); at < end) {
				return;
			}
			double *partial = a.b.partials + (run - a.b.matrix.firstRun) * Adder::TERMS * a.b.frames.n + frame;
			UNROLL
			for (int term = 0; term < Adder::KEPT; term++) {
				partial[term * a.b.frames.n] = adder.terms[term];
			}
		}
	}
};

// A block's shared memory.
struct Workspace {
	u32 *words;
	float *norms;
	Entry *entries;
};

// Reports whether the condition holds in every thread. It borrows the entries, before the first are shown.
DEVICE bool holdsInAll(bool condition, const Workspace &w) {
	u32 *byWave = (u32 *)w.entries, fails = ballot(!condition) != 0;
	if (threadIndex() % WAVE == 0) {
		byWave[threadIndex() / WAVE] = fails;
	}
	syncBlock();
	UNROLL
	for (int wave = 0; wave < THREADS / WAVE; wave++) {
		fails |= byWave[wave];
	}
	return !fails;
}

template <class Patch, class Adder> DEVICE void walkRuns(const BinArgs &a, const Workspace &w, Stage &stage, u32 firstRun, u32 endRun) {
	i64 frame = i64(blockY()) * Patch::FRAMES + threadIndex() % Patch::FRAMES;
	Walk<Patch, Adder> walk = {a, frame, firstRun + threadIndex() / Patch::FRAMES, frame < a.b.frames.n ? endRun : 0, 0, 0, {}};
	walk.begin();
	Patch patch(a, w.words);
	for (;; stage.fetch(a.b.matrix)) {
		stage.show(w.norms, Patch::WORDS / PATCH * 4);
		walk.through(stage, patch);
		if (stage.first += STAGED; stage.first >= stage.end) {
			return;
		}
	}
}

template <class Patch, class Adder, bool MAY_BE_PLAIN> DEVICE void sumRuns(const BinArgs &a, const Workspace &w) {
	const Frames &f = a.b.frames;
	const Matrix &m = a.b.matrix;
	i64 index = f.y0 / PATCH_HEIGHT * ((f.width + PATCH_WIDTH - 1) / PATCH_WIDTH) + blockX();
	u32 firstRun = m.patchRuns[index], endRun = m.patchRuns[index + 1];
	if (firstRun == endRun) {
		return;
	}
	i64 pixel = pixelOfThread(f);
	float norm = m.norm[index * PATCH + threadIndex()];
	Stage stage = {w.entries, m.runEntries[firstRun], m.runEntries[endRun], {}};
	stage.fetch(m);
	bool valid = pixel < 0 || Patch::load(a, w.words, pixel, i64(blockY()) * Patch::FRAMES);
	w.norms[threadIndex()] = norm;
	if constexpr (MAY_BE_PLAIN) {
		bool plain = holdsInAll(valid, w);
		for (u32 run = firstRun + threadIndex(); run < endRun; run += THREADS) {
			a.plainRuns(blockY())[run] = plain;
		}
		if (plain) {
			return walkRuns<PlainPatch, PlainSums>(a, w, stage, firstRun, endRun);
		}
	}
	walkRuns<Patch, Adder>(a, w, stage, firstRun, endRun);
}

#define BIN_KERNEL(name, Patch, Adder, mayBePlain)                     \
	KERNEL(name, BinArgs, THREADS) {                                   \
		SHARED(u32, words, Patch::WORDS);                              \
		SHARED(float, norms, PATCH);                                   \
		SHARED(Entry, entries, STAGED);                                \
		sumRuns<Patch, Adder, mayBePlain>(a, {words, norms, entries}); \
	}

BIN_KERNEL(bin_sums_plain, WordPatch, Sums, true)
BIN_KERNEL(bin_sums_words, WordPatch, Sums, false)
BIN_KERNEL(bin_sums_pixels, PixelPatch, Sums, false)
BIN_KERNEL(bin_window_words, WordPatch, Windowed<Sums>, false)
BIN_KERNEL(bin_window_pixels, PixelPatch, Windowed<Sums>, false)
BIN_KERNEL(bin_spread_words, WordPatch, Windowed<Spread>, false)
BIN_KERNEL(bin_spread_pixels, PixelPatch, Windowed<Spread>, false)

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

// Adds partials in patch order. Several loads are in flight at once, since the additions must wait for each other.
template <class Locate> DEVICE double addRuns(double total, const u32 *runsByBin, u32 at, u32 end, Locate locate) {
	constexpr int AHEAD = 12;
	u32 runs[AHEAD];
	auto lookAhead = [&] {
		UNROLL
		for (int k = 0; k < AHEAD; k++) {
			runs[k] = runsByBin[lesser(at + k, end - 1)];
		}
	};
	if (at < end) {
		lookAhead();
	}
	while (at < end) {
		const double *places[AHEAD];
		double next[AHEAD];
		UNROLL
		for (int k = 0; k < AHEAD; k++) {
			places[k] = locate(runs[k]);
		}
		UNROLL
		for (int k = 0; k < AHEAD; k++) {
			next[k] = at + k < end ? *places[k] : 0;
		}
		at += AHEAD;
		lookAhead();
		UNROLL
		for (int k = 0; k < AHEAD; k++) {
			total += next[k];
		}
	}
	return total;
}

KERNEL(bin_gather, BinArgs, THREADS) {
	const Matrix &m = a.b.matrix;
	i64 perBin = a.terms * a.b.frames.n, i = item(), bin = i / perBin;
	if (bin >= m.bins) {
		return;
	}
	u32 end = findRun(m.runsByBin, m.binRuns[bin], m.binRuns[bin + 1], m.endRun), first = findRun(m.runsByBin, m.binRuns[bin], end, m.firstRun);
	u32 place = u32(i - bin * perBin), term = place / u32(a.b.frames.n), frame = place % u32(a.b.frames.n);
	auto partial = [&](u32 run) -> const double * { return a.b.partials + place + u64(run - u32(m.firstRun)) * u32(perBin); };
	double total = a.b.frames.y0 == 0 ? 0 : a.b.totals[i];
	if (a.plain && term >= PlainSums::KEPT) {
		const u8 *plain = a.plainRuns(frame / PlainPatch::FRAMES);
		const double *ready = m.runTotals + (term - PlainSums::KEPT);
		a.b.totals[i] = addRuns(total, m.runsByBin, first, end, [&](u32 run) { return plain[run] ? ready + 2 * u64(run) : partial(run); });
	} else {
		a.b.totals[i] = addRuns(total, m.runsByBin, first, end, partial);
	}
}
