// Three ways to share out a search for hits, which find the same ones.
#include "wide.h"

constexpr int MAX_WINDOW = 8;

struct Search {
	Frames frames;
	double threshold;
	const double *thresholds;
	i64 window, summed, peaks;
	i64 firstFrame, endFrame, first, end;
	u64 *count, *keys;
	i64 capacity;

	DEVICE double thresholdAt(i64 i) const { return thresholds ? thresholds[frames.y0 * frames.width + i] : threshold; }

	// NaN if the pixel rules out every window that holds it.
	DEVICE double usable(i64 frame, i64 i) const {
		double value = loadPixel(frames, frame, i, 0).value;
		return summed || value > thresholdAt(i) ? value : notANumber();
	}

	DEVICE bool isHit(double sum) const { return summed ? sum > threshold : isNumber(sum); }

	// NaN if the window is no hit.
	DEVICE double sumOfHit(i64 frame, i64 y, i64 x) const {
		if (y < 0 || x < 0 || y + window > frames.y1 - frames.y0 || x + window > frames.width) {
			return notANumber();
		}
		double sum = 0;
		for (int dy = 0; dy < window; dy++) {
			for (int dx = 0; dx < window && isNumber(sum); dx++) {
				sum += usable(frame, (y + dy) * frames.width + x + dx);
			}
		}
		return isHit(sum) ? sum : notANumber();
	}

	DEVICE bool isPeak(i64 frame, i64 y, i64 x, double sum) const {
		for (int dy = 1 - int(window); dy < window; dy++) {
			for (int dx = 1 - int(window); dx < window; dx++) {
				double other = sumOfHit(frame, y + dy, x + dx);
				if (other > sum || (other == sum && (dy < 0 || (dy == 0 && dx < 0)))) {
					return false;
				}
			}
		}
		return true;
	}

	DEVICE void keep(i64 frame, i64 y, i64 x, double sum) const {
		if (isNumber(sum) && (!peaks || isPeak(frame, y, x, sum))) {
			u64 ticket = atomicAdd64(count, 1);
			if (ticket < u64(capacity)) {
				keys[ticket] = frame * frames.pixels() + y * frames.width + x;
			}
		}
	}

	DEVICE void judge(i64 frame, i64 corner) const {
		i64 y = corner / frames.width, x = corner % frames.width;
		keep(frame, y, x, sumOfHit(frame, y, x));
	}
};

KERNEL(hits_by_frame, Search, THREADS) {
	for (i64 frame = a.firstFrame + item(); frame < a.endFrame; frame += i64(gridX()) * THREADS) {
		for (i64 corner = a.first; corner < a.end; corner++) {
			a.judge(frame, corner);
		}
	}
}

// A thread screens this many frames at once, and gives a bit for each that may have a hit at its corner.
constexpr int SCREENED = 8;

// A stored value at or below this cannot be above the pixel's threshold. With corrections, it leaves room for their rounding.
DEVICE double storedBound(const Search &s, i64 i) {
	const Frames &f = s.frames;
	if (!f.dark && !f.flat) {
		return s.thresholdAt(i);
	}
	i64 pixel = f.y0 * f.width + i;
	double dark = f.dark ? f.dark[pixel] : 0, scaled = s.thresholdAt(i) * (f.flat ? f.flat[pixel] : 1);
	return dark + scaled - (magnitude(dark) + magnitude(scaled) + 0x1p-900) * 0x1p-40;
}

// Calls use(k, value) with the same pixel of count frames.
template <class T, class Use> DEVICE void eachScreened(const T *pixel, i64 stride, int count, Use use) {
	UNROLL
	for (int k = 0; k < SCREENED; k++) {
		use(k, k < count ? *pixel : T(0));
		pixel = (const T *)((const u8 *)pixel + stride);
	}
}

template <class T> DEVICE u32 screenCorner(const Frames &f, i64 frame, int count, i64 corner, double bound) {
	u32 bits = 0;
	eachScreened(f.of<T>(frame) + corner, f.stride, count, [&](int k, T stored) {
		bits |= ((double(stored) > bound) & (double(stored) <= f.valid.hi)) << k;
	});
	return bits;
}

// A value above the valid ones spoils a sum, or every window that touches a detector's gaps would pass.
template <class T> DEVICE u32 screenSum(const Search &s, i64 frame, int count, i64 corner) {
	constexpr i64 SPOILT = -(1ll << 48);
	constexpr double GREATEST = T(-1) > 0 ? double(T(-1)) : double((1ll << (8 * sizeof(T) - 1)) - 1);
	T top = T(greater(0.0, lesser(s.frames.valid.hi, GREATEST)));
	i64 sums[SCREENED] = {};
	const T *row = s.frames.of<T>(frame) + corner;
	for (int dy = 0; dy < s.window; dy++, row += s.frames.width) {
		for (int dx = 0; dx < s.window; dx++) {
			eachScreened(row + dx, s.frames.stride, count, [&](int k, T stored) { sums[k] += stored > top ? SPOILT : stored; });
		}
	}
	u32 bits = 0;
	UNROLL
	for (int k = 0; k < SCREENED; k++) {
		bits |= (double(sums[k]) > s.threshold) << k;
	}
	return bits;
}

template <class Screen> DEVICE void searchPositions(const Search &s, Screen screen) {
	for (i64 corner = s.first + item(); corner < s.end; corner += i64(gridX()) * THREADS) {
		if (s.frames.masked(corner)) {
			continue;
		}
		double bound = storedBound(s, corner);
		for (i64 frame = s.firstFrame; frame < s.endFrame; frame += SCREENED) {
			int count = int(lesser<i64>(SCREENED, s.endFrame - frame));
			for (u32 bits = screen(frame, count, corner, bound) & ((1u << count) - 1); bits != 0; bits &= bits - 1) {
				s.judge(frame + lowestBit(bits), corner);
			}
		}
	}
}

KERNEL(hits_by_position, Search, THREADS) {
	searchPositions(a, [&](i64 frame, int count, i64 corner, double bound) {
		u32 bits = ~0u;
		switch (a.frames.type) { AS_ANY(bits = screenCorner<T>(a.frames, frame, count, corner, bound)) }
		return bits;
	});
}

KERNEL(hits_by_position_summed, Search, THREADS) {
	searchPositions(a, [&](i64 frame, int count, i64 corner, double) {
		u32 bits = ~0u;
		switch (isWhole(a.frames) ? a.frames.type : 0) { AS_NARROW(bits = screenSum<T>(a, frame, count, corner)) }
		return bits;
	});
}

constexpr int SIDE = 16, PATCH = SIDE + MAX_WINDOW - 1;

// Integers of up to 32 bits are summed by rows and then by columns, which is exact. Other sums keep the order of the pixels.
KERNEL(hits_by_tile, Search, THREADS) {
	SHARED(double, patch, PATCH * PATCH);
	SHARED(double, rowSums, PATCH * SIDE);
	const Frames &f = a.frames;
	int n = int(a.window), span = SIDE + n - 1, ty = threadIndex() / SIDE, tx = threadIndex() % SIDE;
	bool separable = isWhole(f) && f.type != INT64 && f.type != UINT64;
	i64 top = a.first / f.width, across = (f.width + SIDE - 1) / SIDE, tiles = across * (((a.end - 1) / f.width - top) / SIDE + 1);
	for (i64 task = blockX(); task < tiles * (a.endFrame - a.firstFrame); task += gridX()) {
		i64 frame = a.firstFrame + task / tiles, y0 = top + task % tiles / across * SIDE, x0 = task % across * SIDE;
		for (int i = threadIndex(); i < span * span; i += THREADS) {
			i64 y = y0 + i / span, x = x0 + i % span;
			patch[i] = y < f.y1 - f.y0 && x < f.width ? a.usable(frame, y * f.width + x) : notANumber();
		}
		syncBlock();
		for (int i = threadIndex(); separable && i < span * SIDE; i += THREADS) {
			rowSums[i] = 0;
			for (int dx = 0; dx < n; dx++) {
				rowSums[i] += patch[i / SIDE * span + i % SIDE + dx];
			}
		}
		syncBlock();
		double sum = 0;
		for (int dy = 0; dy < n; dy++) {
			for (int dx = 0; dx < (separable ? 1 : n); dx++) {
				sum += separable ? rowSums[(ty + dy) * SIDE + tx] : patch[(ty + dy) * span + tx + dx];
			}
		}
		i64 corner = (y0 + ty) * f.width + x0 + tx;
		if (corner >= a.first && corner < a.end && a.isHit(sum)) {
			a.keep(frame, y0 + ty, x0 + tx, sum);
		}
		syncBlock();
	}
}

struct DescribeArgs {
	Search search;
	const i64 *numbers;
	i64 *frame;
	i32 *y, *x;
	u64 *sum;
	i64 n;
};

KERNEL(hits_describe, DescribeArgs, THREADS) {
	const Search &s = a.search;
	const Frames &f = s.frames;
	i64 hit = item();
	if (hit >= a.n) {
		return;
	}
	i64 frame = s.keys[hit] / f.pixels(), corner = s.keys[hit] % f.pixels(), y = corner / f.width, x = corner % f.width;
	a.frame[hit] = a.numbers[frame], a.y[hit] = i32(f.y0 + y), a.x[hit] = i32(x);
	u64 sum = isWhole(f) ? 0 : bitsOf(s.sumOfHit(frame, y, x));
	for (int i = 0; isWhole(f) && i < s.window * s.window; i++) {
		switch (f.type) { AS_INTEGER(sum += f.of<T>(frame)[corner + i / s.window * f.width + i % s.window]) }
	}
	a.sum[hit] = sum;
}
