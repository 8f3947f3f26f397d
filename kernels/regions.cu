#include "bins.h"

enum { REGION_SUM, REGION_SIGMA, REGION_VALID, REGION_TERMS };

struct RegionArgs {
	const double *sums, *quanta;
	double *to;
	i64 regions, n;
};

KERNEL(finish_regions, RegionArgs, THREADS) {
	Cell c = {item() / a.n, item() % a.n, a.n};
	if (c.bin >= a.regions) {
		return;
	}
	double *to = a.to + c.bin * REGION_TERMS * a.n + c.frame, count = a.sums[c.sum(SUM_COUNT)];
	double variance = greater(a.sums[c.sum(SUM_VARIANCE)], a.quanta ? a.quanta[c.frame] : 1);
	to[REGION_SUM * a.n] = count > 0 ? a.sums[c.sum(SUM_SIGNAL)] : notANumber();
	to[REGION_SIGMA * a.n] = count > 0 ? squareRoot(variance) : notANumber();
	((i64 *)to)[REGION_VALID * a.n] = i64(count);
}
