#include "curves.h"

struct CombineArgs {
	Curves a, b, to;
	double weightA, weightB;
};

// A bin's variance with its floor, which is infinite if the bin is empty.
DEVICE double floored(const Curves &c, i64 i) { return c.norm[i] > 0 ? square(c.sigma[i] * c.norm[i]) : infinity(); }
DEVICE double shared(const Curves &c, i64 i) { return c.norm[i] > 0 ? square(c.commonAt(i) * c.norm[i]) : 0; }

KERNEL(combine, CombineArgs, THREADS) {
	i64 i = item();
	if (i >= a.to.n * a.to.bins) {
		return;
	}
	double signal = a.a.signal[i] + a.b.signal[i], variance = a.a.variance[i] + a.b.variance[i];
	double norm = a.weightA * a.a.norm[i] + a.weightB * a.b.norm[i], count = a.a.count[i] + a.b.count[i];
	Reading r = {notANumber(), notANumber(), notANumber(), notANumber()};
	if (norm > 0) {
		double common = shared(a.a, i) + shared(a.b, i), stated = greater(variance, lesser(floored(a.a, i), floored(a.b, i)));
		r = {signal / norm, greater(variance - common, 0.0) / square(norm), greater(stated - common, 0.0) / square(norm), squareRoot(common) / norm};
	}
	a.to.store(i, r);
	a.to.signal[i] = signal, a.to.variance[i] = variance, a.to.norm[i] = norm, a.to.count[i] = count;
}
