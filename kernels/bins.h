// Values for each bin of each frame, laid out [bin][term][frame].
#pragma once

#include "common.h"

enum { SUM_SIGNAL, SUM_VARIANCE, SUM_NORM, SUM_COUNT, SUM_TERMS };
enum { SPREAD_SQUARES, SPREAD_NORM, SPREAD_TERMS };
enum { WINDOW_LO, WINDOW_HI, WINDOW_CENTRE, WINDOW_TERMS };

// One bin of one frame, among n frames.
struct Cell {
	i64 bin, frame, n;
	DEVICE i64 sum(int term) const { return (bin * SUM_TERMS + term) * n + frame; }
	DEVICE i64 spread(int term) const { return (bin * SPREAD_TERMS + term) * n + frame; }
	DEVICE i64 window(int term) const { return (bin * WINDOW_TERMS + term) * n + frame; }
};
