#include "pixels.h"

struct ScaleArgs {
	const void *from;
	void *to;
	const double *factors;
	i64 type, n, length, power;
};

template <class T> DEVICE void scaleAs(const ScaleArgs &a, i64 i) {
	double value = ((const T *)a.from)[i], factor = a.factors[i / a.length];
	((T *)a.to)[i] = T(a.power < 0 ? value / factor : value * (a.power == 2 ? factor * factor : factor));
}

KERNEL(scale, ScaleArgs, THREADS) {
	if (item() < a.n * a.length) {
		a.type == FLOAT32 ? scaleAs<float>(a, item()) : scaleAs<double>(a, item());
	}
}
