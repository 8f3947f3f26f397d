#include "bins.h"
#include "curves.h"

constexpr int FINISH_BINS = 8;

struct Finishing {
	const double *sums, *spread, *windows, *common, *quanta;
	double floor, factor;
};

struct FinishArgs {
	Finishing from;
	Curves to;
};

// A block takes 8 bins of 32 frames, so that both its reads and its writes fill whole sectors.
KERNEL(finish, FinishArgs, THREADS) {
	Cell c = {i64(blockX()) * FINISH_BINS + threadIndex() % FINISH_BINS,
	          i64(blockY()) * (THREADS / FINISH_BINS) + threadIndex() / FINISH_BINS, a.to.n};
	if (c.bin >= a.to.bins || c.frame >= c.n) {
		return;
	}
	const Finishing &f = a.from;
	double signal = f.sums[c.sum(SUM_SIGNAL)], norm = f.sums[c.sum(SUM_NORM)];
	double variance = f.factor * (f.spread ? f.spread[c.spread(SPREAD_SQUARES)] : f.sums[c.sum(SUM_VARIANCE)]);
	double intensity = notANumber(), sigma = notANumber();
	if (norm > 0) {
		intensity = signal / norm;
		if (f.windows) {
			intensity = f.windows[c.window(WINDOW_HI)] + 0.0;
			signal = intensity * norm;
		}
		sigma = squareRoot(greater(variance, f.quanta ? f.floor * f.quanta[c.frame] : f.floor)) / norm;
	}
	i64 i = c.frame * a.to.bins + c.bin;
	a.to.intensity[i] = float(intensity), a.to.sigma[i] = float(sigma);
	double common = f.common ? f.factor * f.common[c.sum(SUM_VARIANCE)] : 0;
	if (a.to.own) {
		a.to.own[i] = float(squareRoot(greater(variance - common, 0.0)) / norm);
	}
	if (a.to.common) {
		a.to.common[i] = float(squareRoot(common) / norm);
	}
	if (a.to.signal) {
		a.to.signal[i] = signal, a.to.variance[i] = variance, a.to.norm[i] = norm, a.to.count[i] = f.sums[c.sum(SUM_COUNT)];
	}
}
