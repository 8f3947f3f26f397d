#include "pixels.h"

struct CorrectArgs {
	Frames frames;
	double *values, *variances;
};

KERNEL(correct, CorrectArgs, THREADS) {
	i64 i = item(), pixels = a.frames.pixels();
	if (i < pixels) {
		Pixel p = loadPixel(a.frames, blockY(), i, 0);
		a.values[blockY() * pixels + i] = p.value;
		a.variances[blockY() * pixels + i] = isNumber(p.value) ? p.variance : p.value;
	}
}
