// How pixels fall into the bins of a frame's histogram. levels.go is its twin.
#pragma once

#include "wide.h"

// Values are halved, so that the span of any two is finite.
struct Scale {
	double lo, hi, perHalf;
	int count, shift;

	DEVICE int level(double v) const {
		double place = (v / 2 - lo / 2) * perHalf;
		return place >= count ? count - 1 : place > 0 ? int(place) : 0;
	}
};

struct Levels {
	const u64 *min, *max;
	double lo, hi;
	i64 bins;
	u64 *counts;
	i64 pooled;

	DEVICE u64 *of(i64 frame) const { return pooled ? counts : counts + frame * bins; }

	DEVICE Scale scale(const Frames &f, i64 frame) const {
		Scale s = {lo, hi, 2, int(bins), 0};
		if (min) {
			s.lo = isWhole(f) ? double(i64(min[frame])) : doubleOf(min[frame]);
			s.hi = isWhole(f) ? double(i64(max[frame])) : doubleOf(max[frame]);
		}
		if (!isWhole(f)) {
			s.perHalf = double(bins) / (s.hi / 2 - s.lo / 2);
			return s;
		}
		double span = s.hi - s.lo;
		for (; span >= double(bins); span /= 2) {
			s.perHalf /= 2, s.shift++;
		}
		s.count = int(span) + 1;
		return s;
	}
};
