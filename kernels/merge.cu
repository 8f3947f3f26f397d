// To add curves up, a thread takes one bin of each in turn: loads are coalesced, and the order is that of the records.
#include "curves.h"

struct Selection {
	const double *scores;
	double limit;
	DEVICE bool admits(i64 row) const { return !scores || scores[row] <= limit; }
};

struct SumTotals {
	double *signal, *norm, *count, *own, *common;
};

struct MergeArgs {
	Curves curves;
	Selection rows;
	Totals totals;
	SumTotals sums;
};

KERNEL(merge_add, MergeArgs, THREADS) {
	i64 bin = item();
	if (bin >= a.curves.bins) {
		return;
	}
	Total total = a.totals.load(bin);
	for (i64 row = 0; row < a.curves.n; row++) {
		Reading r = a.curves.load(row * a.curves.bins + bin);
		if (a.rows.admits(row)) {
			total.add(r);
		}
	}
	a.totals.store(bin, total);
}

KERNEL(merge_add_sums, MergeArgs, THREADS) {
	const Curves &c = a.curves;
	i64 bin = item();
	if (bin >= c.bins) {
		return;
	}
	const SumTotals &s = a.sums;
	double signal = s.signal[bin], norm = s.norm[bin], count = s.count[bin], own = s.own[bin], common = s.common[bin];
	for (i64 row = 0, i = bin; row < c.n; row++, i += c.bins) {
		if (a.rows.admits(row) && isNumber(c.intensity[i])) {
			double shared = c.commonAt(i) * c.norm[i];
			signal += c.signal[i], norm += c.norm[i], count += c.count[i];
			own += greater(c.variance[i] - square(shared), 0.0), common += shared;
		}
	}
	s.signal[bin] = signal, s.norm[bin] = norm, s.count[bin] = count, s.own[bin] = own, s.common[bin] = common;
}

KERNEL(merge_finish, MergeArgs, THREADS) {
	const Curves &c = a.curves;
	i64 bin = item();
	if (bin >= c.bins) {
		return;
	}
	c.store(bin, a.totals.load(bin).mean());
	if (c.signal) {
		c.signal[bin] = a.sums.signal[bin], c.norm[bin] = a.sums.norm[bin], c.count[bin] = a.sums.count[bin];
		c.variance[bin] = a.sums.own[bin] + square(a.sums.common[bin]);
	}
}

struct ScoreArgs {
	Curves curves;
	Totals baseline;
	Selection members;
	double *scores;
};

// A block takes a curve. Its threads stop at the first bin that they find filled.
KERNEL(merge_present, ScoreArgs, THREADS) {
	SHARED(u32, found, THREADS);
	const float *intensity = a.curves.intensity + blockX() * a.curves.bins;
	i64 bin = threadIndex();
	while (bin < a.curves.bins && !isNumber(intensity[bin])) {
		bin += THREADS;
	}
	found[threadIndex()] = bin < a.curves.bins;
	syncBlock();
	if (threadIndex() == 0) {
		int thread = 0;
		while (thread < THREADS && !found[thread]) {
			thread++;
		}
		a.scores[blockX()] = thread < THREADS ? 0 : notANumber();
	}
}

KERNEL(merge_score, ScoreArgs, THREADS) {
	SHARED(double, sums, THREADS);
	SHARED(u32, counts, THREADS);
	i64 row = blockX();
	double member = a.members.admits(row) ? 1 : 0, sum = 0;
	u32 count = 0;
	for (i64 bin = threadIndex(); bin < a.curves.bins; bin += THREADS) {
		Reading r = a.curves.load(row * a.curves.bins + bin);
		Total t = a.baseline.load(bin);
		double typical = t.stated / t.count;
		double variance = greater(r.stated, typical) * (1 - 2 * member / t.count) + typical / t.count;
		if (isNumber(r.value) && t.count > member && variance != 0) {
			sum += square(r.value - t.value / t.count) / variance, count++;
		}
	}
	sums[threadIndex()] = sum, counts[threadIndex()] = count;
	syncBlock();
	if (threadIndex() == 0 && isNumber(a.scores[row])) {
		for (int thread = 1; thread < THREADS; thread++) {
			sum += sums[thread], count += counts[thread];
		}
		a.scores[row] = isNumber(sum) ? sum / greater(count, 1u) : infinity();
	}
}
