#include "bins.h"

struct WindowArgs {
	double *windows;
	const double *sums, *other, *cuts;
	i64 bins, n, count;
	double fraction;
};

DEVICE Cell cellOfThread(const WindowArgs &a) { return {item() / a.n, item() % a.n, a.n}; }

KERNEL(window_open, WindowArgs, THREADS) {
	Cell c = cellOfThread(a);
	if (c.bin < a.bins) {
		a.windows[c.window(WINDOW_LO)] = -infinity();
		a.windows[c.window(WINDOW_HI)] = infinity();
		a.windows[c.window(WINDOW_CENTRE)] = 0;
	}
}

KERNEL(window_centre, WindowArgs, THREADS) {
	Cell c = cellOfThread(a);
	if (c.bin < a.bins) {
		a.windows[c.window(WINDOW_CENTRE)] = a.sums[c.sum(SUM_SIGNAL)] / a.sums[c.sum(SUM_NORM)];
	}
}

// other is the spread, count the number of cuts, and fraction 1 if the sums' variance is to be used.
KERNEL(window_clip, WindowArgs, THREADS) {
	Cell c = cellOfThread(a);
	if (c.bin >= a.bins) {
		return;
	}
	double variance = a.fraction != 0 ? a.sums[c.sum(SUM_VARIANCE)] : a.other[c.spread(SPREAD_SQUARES)];
	double cut = a.cuts[lesser(i64(a.sums[c.sum(SUM_COUNT)] + 0.5), a.count - 1)];
	double centre = a.windows[c.window(WINDOW_CENTRE)];
	double reach = cut * squareRoot(variance / a.other[c.spread(SPREAD_NORM)]) + magnitude(centre) * 0x1p-40;
	a.windows[c.window(WINDOW_LO)] = greater(a.windows[c.window(WINDOW_LO)], centre - reach);
	a.windows[c.window(WINDOW_HI)] = lesser(a.windows[c.window(WINDOW_HI)], centre + reach);
}

// other is the sums within the window, and count the bit that they decide.
KERNEL(window_bisect, WindowArgs, THREADS) {
	Cell c = cellOfThread(a);
	if (c.bin >= a.bins) {
		return;
	}
	u64 rank = u64(a.windows[c.window(WINDOW_CENTRE)]), bit = u64(1) << a.count;
	if (a.count < 32) {
		double below = a.other[c.sum(SUM_NORM)];
		rank += below > 0 && below >= a.fraction * a.sums[c.sum(SUM_NORM)] ? 0 : bit;
	}
	u32 trial = u32(lesser<u64>(rank + (bit - 1) / 2, 0xff800000));
	a.windows[c.window(WINDOW_CENTRE)] = double(rank);
	a.windows[c.window(WINDOW_HI)] = floatOf(trial >> 31 ? trial ^ 0x80000000 : ~trial);
}
