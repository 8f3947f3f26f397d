// A thread takes one bin or pixel of every record, so that it forms the reference's mean once.
#include "curves.h"
#include "images.h"

struct Reference {
	Totals totals;
	double scale;
	i64 divides;

	DEVICE double slope(Reading r) const { return divides ? 1 / (scale * r.value) : 1; }
	DEVICE double applied(double x, double norm, Reading r) const { return divides ? x / (scale * r.value) : x - scale * r.value * norm; }
	DEVICE Reading apply(Reading x, Reading r) const {
		double value = applied(x.value, 1, r);
		if (!(magnitude(value) < infinity())) {
			return {notANumber(), notANumber(), notANumber(), notANumber()};
		}
		double a = slope(r), b = divides ? -value / r.value : -scale;
		return {value, square(a) * x.own, square(a) * x.stated, squareRoot(square(a * x.common + b * r.common) + square(b) * r.stated)};
	}
};

struct ReferCurvesArgs {
	Curves from, to;
	Reference reference;
};

KERNEL(refer_curves, ReferCurvesArgs, THREADS) {
	const Curves &from = a.from, &to = a.to;
	i64 bin = item();
	if (bin >= from.bins) {
		return;
	}
	Reading r = a.reference.totals.load(bin).mean();
	for (i64 i = bin; i < from.n * from.bins; i += from.bins) {
		Reading x = from.load(i), y = a.reference.apply(x, r);
		to.store(i, y);
		if (!to.signal) {
			continue;
		}
		double signal = from.signal[i], variance = from.variance[i], norm = from.norm[i], count = from.count[i];
		if (isNumber(y.value)) {
			signal = a.reference.applied(signal, norm, r);
			variance = square(a.reference.slope(r)) * greater(variance - square(x.common * norm), 0.0) + square(y.common * norm);
		} else if (isNumber(x.value)) {
			signal = variance = norm = count = 0;
		}
		to.signal[i] = signal, to.variance[i] = variance, to.norm[i] = norm, to.count[i] = count;
	}
}

struct ReferFramesArgs {
	NoisyFrames from;
	Images to;
	Reference reference;
};

KERNEL(refer_frames, ReferFramesArgs, THREADS) {
	const Frames &f = a.from.frames;
	i64 i = item();
	if (i >= f.pixels()) {
		return;
	}
	Reading r = a.reference.totals.load(f.y0 * f.width + i).mean();
	for (i64 frame = 0; frame < f.n; frame++) {
		a.to.store(frame * f.pixels() + i, a.reference.apply(a.from.load(frame, i), r));
	}
}
