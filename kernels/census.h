// Counts of unusable pixels, within a wave: the invalid in the low half of a word, and the saturated in the high half.
#pragma once

#include "pixels.h"

struct Tally {
	i64 type;
	Range valid, saturated;
	u64 *counts;

	DEVICE u32 of(double v) const { return valid.holds(v) ? 0 : saturated.holds(v) ? 1 << 16 : 1; }
};

DEVICE u32 sumOverWave(u32 found) {
	UNROLL
	for (int distance = WAVE / 2; distance > 0; distance /= 2) {
		found += shuffleXor(found, distance);
	}
	return found;
}
