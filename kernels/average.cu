#include "images.h"

struct Grouping {
	i64 every, before, left, summed;
};

struct AverageArgs {
	NoisyFrames from;
	Grouping groups;
	Totals totals;
	Images to;
};

// A thread takes one pixel through the frames, in order.
KERNEL(average, AverageArgs, THREADS) {
	const Frames &f = a.from.frames;
	i64 i = item(), pixel = f.y0 * f.width + i;
	if (i >= f.pixels()) {
		return;
	}
	Total total = a.totals.load(pixel);
	for (i64 frame = 0, size = a.groups.before, done = 0; frame < f.n; frame++) {
		total.add(a.from.load(frame, i));
		if (++size == a.groups.every || frame + 1 == a.groups.left) {
			total.count /= a.groups.summed ? size : 1;
			a.to.store(done++ * f.pixels() + i, total.mean());
			total = {}, size = 0;
		}
	}
	a.totals.store(pixel, total);
}
