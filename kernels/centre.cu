#include "pixels.h"

constexpr int RINGS = 64, SECTORS = 36, NO_CELL = RINGS * SECTORS;
constexpr int LANES = 64, MOMENTS = 3, TERMS = 5;

struct Vector {
	double x, y, z;
};

struct Layout {
	Vector origin, across, down;
	const float *places;
	Vector normal;
	double tilt;

	DEVICE Vector at(i64 x, i64 y, i64 pixel) const {
		if (places) {
			const float *p = places + 3 * pixel;
			return {origin.x + p[0], origin.y + p[1], origin.z + p[2]};
		}
		return {origin.x + y * down.x + x * across.x, origin.y + y * down.y + x * across.y, origin.z + y * down.z + x * across.z};
	}
};

// Each side is measured so that it only grows from zero.
struct Box {
	u32 fromRight, right, fromBottom, bottom;
};

struct Level {
	double mean, margin;
};

struct CellArgs {
	Frames sum;
	const double *count;
	double frames;
	Layout layout;
	const double *edges;
	double polarization;
	i64 rounds;
	double photon;
	double *values;
	u16 *numbers;
	Box *boxes;
	Level *levels;
	double *cells;
};

// The last of n intervals whose first edge is not below the cosine, or else the first.
DEVICE int interval(const double *edges, int n, double cosine) {
	int low = 0;
	while (n - low > 1) {
		int middle = (low + n) / 2;
		if (cosine <= edges[middle]) {
			low = middle;
		} else {
			n = middle;
		}
	}
	return low;
}

KERNEL(centre_place, CellArgs, THREADS) {
	i64 i = item();
	if (i >= a.sum.pixels()) {
		return;
	}
	a.numbers[i] = NO_CELL;
	Vector p = a.layout.at(i % a.sum.width, i / a.sum.width, i), n = a.layout.normal;
	double xx = p.x * p.x, yy = p.y * p.y, zz = p.z * p.z, cosine = p.z / squareRoot(xx + yy + zz);
	if (!(cosine <= a.edges[0] && cosine > a.edges[RINGS])) {
		return;
	}
	double r = squareRoot(xx + yy), incidence = (n.x * p.x + n.y * p.y + n.z * p.z) / (a.layout.tilt * r + n.z * p.z);
	double efficiency = incidence * incidence * incidence * (1 - a.polarization * (xx - yy) / (xx + yy + zz + zz));
	double value = loadPixel(a.sum, 0, i, 0).value * a.frames / (a.count[i] * efficiency);
	if (r > 0 && efficiency > 0 && magnitude(value) < infinity()) {
		int sector = interval(a.edges + RINGS + 1, SECTORS / 2, p.x / r);
		a.numbers[i] = u16(interval(a.edges, RINGS, cosine) * SECTORS + (p.y < 0 ? SECTORS - 1 - sector : sector));
		a.values[i] = value;
	}
}

// Only the ends of a row's run of one cell can widen its box.
KERNEL(centre_bound, CellArgs, THREADS) {
	i64 i = item(), width = a.sum.width, x = i % width, y = i / width;
	if (i >= a.sum.pixels() || a.numbers[i] == NO_CELL) {
		return;
	}
	Box *box = a.boxes + a.numbers[i];
	if (x == 0 || a.numbers[i - 1] != a.numbers[i]) {
		atomicMax32(&box->fromRight, u32(width - x));
		atomicMax32(&box->fromBottom, u32(a.sum.y1 - y));
		atomicMax32(&box->bottom, u32(y + 1));
	}
	if (x == width - 1 || a.numbers[i + 1] != a.numbers[i]) {
		atomicMax32(&box->right, u32(x + 1));
	}
}

DEVICE void addSlope(const Layout &layout, Vector p, double *slope) {
	double rr = p.x * p.x + p.y * p.y, scale = 1 / (squareRoot(rr) * (rr + p.z * p.z));
	slope[0] += (rr * layout.across.z - p.z * (p.x * layout.across.x + p.y * layout.across.y)) * scale;
	slope[1] += (rr * layout.down.z - p.z * (p.x * layout.down.x + p.y * layout.down.y)) * scale;
}

// A block takes a cell. A thread visits the cell's pixels in every 64th row of the frame.
template <class Visit> DEVICE void eachOfCell(const CellArgs &a, Visit visit) {
	int cell = blockX();
	Box box = a.boxes[cell];
	i64 top = a.sum.y1 - box.fromBottom;
	for (i64 y = top + (threadIndex() + LANES - top % LANES) % LANES; y < box.bottom; y += LANES) {
		for (i64 x = a.sum.width - box.fromRight, i = y * a.sum.width + x; x < box.right; x++, i++) {
			if (a.numbers[i] == cell) {
				visit(x, y, i);
			}
		}
	}
}

DEVICE void addValue(double value, double *sums) { sums[0] += 1, sums[1] += value, sums[2] += value * value; }

template <int N> DEVICE void addLanes(const double (&sums)[N], double *parts, double *totals) {
	int lane = threadIndex();
	UNROLL for (int term = 0; term < N; term++) { parts[term * LANES + lane] = sums[term]; }
	syncBlock();
	if (lane < N) {
		double total = 0;
		for (int k = 0; k < LANES; k++) {
			total += parts[lane * LANES + k];
		}
		totals[lane] = total;
	}
	syncBlock();
}

KERNEL(centre_level, CellArgs, LANES) {
	SHARED(double, parts, MOMENTS * LANES);
	SHARED(double, totals, MOMENTS);
	Level level = {0, infinity()};
	for (i64 round = 0; round < a.rounds; round++) {
		double sums[MOMENTS] = {};
		eachOfCell(a, [&](i64, i64, i64 i) {
			if (a.values[i] - level.mean <= level.margin) {
				addValue(a.values[i], sums);
			}
		});
		addLanes(sums, parts, totals);
		double count = greater(totals[0], 1.0), mean = totals[1] / count;
		level = {mean, 3 * squareRoot(greater(0.0, totals[2] / count - mean * mean)) + a.photon};
	}
	if (threadIndex() == 0) {
		a.levels[blockX()] = level;
	}
}

DEVICE bool inSpot(const CellArgs &a, i64 column, i64 row, double margin) {
	bool bright = false;
	double total = 0;
	for (i64 y = row - (row > 0); y <= row + 1 && y < a.sum.y1; y++) {
		for (i64 x = column - (column > 0), i = y * a.sum.width + x; x <= column + 1 && x < a.sum.width; x++, i++) {
			if (a.numbers[i] != NO_CELL) {
				Level level = a.levels[a.numbers[i]];
				double excess = a.values[i] - level.mean;
				bright |= excess > level.margin, total += excess;
			}
		}
	}
	return bright && total > 3 * margin;
}

KERNEL(centre_sum, CellArgs, LANES) {
	SHARED(double, parts, TERMS * LANES);
	SHARED(double, totals, TERMS);
	double sums[TERMS] = {}, margin = a.levels[blockX()].margin;
	eachOfCell(a, [&](i64 x, i64 y, i64 i) {
		if (!inSpot(a, x, y, margin)) {
			addValue(a.values[i], sums);
			addSlope(a.layout, a.layout.at(x, y, i), sums + MOMENTS);
		}
	});
	addLanes(sums, parts, totals);
	if (int term = threadIndex(); term < TERMS) {
		a.cells[blockX() * TERMS + term] = term < MOMENTS ? totals[term] : totals[term] / greater(totals[0], 1.0);
	}
}
