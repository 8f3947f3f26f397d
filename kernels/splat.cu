#include "splat.h"

constexpr double REJECTED = -1, OUTSIDE = -2;

struct SpotArgs {
	const double *x, *y, *radius, *amplitudes[MAX_CHANNELS];
	const u8 *verdicts;
	i64 n;
	Canvas canvas;
	Spot *spots;
};

KERNEL(make_spots, SpotArgs, THREADS) {
	i64 i = item();
	if (i >= a.n) {
		return;
	}
	Spot spot = {0, 0, REJECTED, {}};
	if (a.verdicts[i] == 0) {
		double x = a.x[i], y = a.y[i], s = roundUp(a.radius[i]);
		bool touches = x >= -s && x < double(a.canvas.width) + s && y >= -s && y < double(a.canvas.height) + s;
		spot = {x, y, touches ? a.radius[i] : OUTSIDE, {}};
		EACH_CHANNEL if (c < a.canvas.channels) spot.amplitudes[c] = a.amplitudes[c][i];
	}
	a.spots[i] = spot;
}

// Adds up the block's values by halving. Every thread gets the sum.
DEVICE double blockSum(double value, double *sums) {
	syncBlock();
	sums[threadIndex()] = value;
	for (int half = THREADS / 2; half > 0; half /= 2) {
		syncBlock();
		if (threadIndex() < half) {
			sums[threadIndex()] += sums[threadIndex() + half];
		}
	}
	syncBlock();
	return sums[0];
}

constexpr int SQUARE = 32, SQUARE_WORDS = 8192;

struct Survey {
	i64 counts[4];
	double flux[MAX_CHANNELS];
};

struct SurveyArgs {
	const Spot *spots;
	i64 n, chunk;
	Canvas canvas;
	Survey *surveys;
};

KERNEL(survey_spots, SurveyArgs, THREADS) {
	SHARED(u32, seen, SQUARE_WORDS);
	SHARED(double, sums, THREADS);
	SHARED(u64, counts, 1);
	i64 across = (a.canvas.width + SQUARE - 1) / SQUARE, down = (a.canvas.height + SQUARE - 1) / SQUARE;
	for (int word = threadIndex(); word < SQUARE_WORDS && 32 * word < across * down; word += THREADS) {
		seen[word] = 0;
	}
	if (threadIndex() == 0) {
		counts[0] = 0;
	}
	syncBlock();
	u64 mine = 0; // the four counts, in 16 bits each
	double flux[MAX_CHANNELS] = {};
	for (i64 i = blockX() * a.chunk + threadIndex(); i < lesser((blockX() + 1) * a.chunk, a.n); i += THREADS) {
		Spot spot = a.spots[i];
		EACH_CHANNEL flux[c] += spot.amplitudes[c];
		if (a.canvas.serves(spot)) {
			i64 x = lesser(greater<i64>(i64(spot.x), 0), a.canvas.width - 1), y = lesser(greater<i64>(i64(spot.y), 0), a.canvas.height - 1);
			u32 square = u32((y / SQUARE * across + x / SQUARE) % (32 * SQUARE_WORDS)), bit = 1u << square % 32;
			mine += 1 + (u64((atomicOr32(seen + square / 32, bit) & bit) == 0) << 48);
		}
		mine += u64(spot.radius > double(a.canvas.reach)) << 16 | u64(spot.radius == OUTSIDE) << 32;
	}
	atomicAdd64(counts, mine);
	EACH_CHANNEL flux[c] = blockSum(flux[c], sums);
	if (threadIndex() == 0) {
		u64 all = counts[0];
		a.surveys[blockX()] = {{u16(all), u16(all >> 16), u16(all >> 32), u16(all >> 48)}, {flux[0], flux[1], flux[2]}};
	}
}

struct AtomicArgs {
	const Spot *spots;
	i64 n;
	Canvas canvas;
};

// The most lanes in a wave, so that the grid is the same on every card.
constexpr int TEAM = 64;

// A team takes an event. Lanes work out the limits of one row each, and are then the columns of one row after another.
KERNEL(splat_atomic, AtomicArgs, THREADS) {
	constexpr int WAVES = TEAM / WAVE;
	i64 event = item() / TEAM;
	if (event >= a.n || !a.canvas.serves(a.spots[event])) {
		return;
	}
	Spot spot = a.spots[event];
	Footprint f(spot, a.canvas);
	Blend blend;
	int lane = threadIndex() % WAVE, corner = blend.aim(f, a.canvas, f.left, f.top);
	for (int top = f.top + threadIndex() % TEAM / WAVE; top <= f.bottom; top += TEAM) {
		int first, last;
		f.row(top + lane * WAVES, first, last);
		u32 limits = first > last ? 0 : u32(first - f.left) << 16 | u32(last + 1 - f.left);
		for (int k = 0, y = top; k < WAVE && y <= f.bottom; k++, y += WAVES) {
			u32 row = shuffle(limits, k);
			for (int x = int(row >> 16) + lane; x < int(row & 0xffff); x += WAVE) {
				float entries[4];
				a.canvas.fetch(corner + (y - f.top) * a.canvas.side() + x, entries);
				double weight = blend.weight(entries);
				EACH_CHANNEL if (c < a.canvas.channels) atomicAddDouble(a.canvas.pixel(c, f.left + x, y), weight * spot.amplitudes[c]);
			}
		}
	}
}

struct PatchArgs {
	const double *weights;
	i64 left, top, width;
	double amplitudes[MAX_CHANNELS];
	i64 n;
	Canvas canvas;
};

KERNEL(add_patch, PatchArgs, THREADS) {
	i64 i = item();
	EACH_CHANNEL if (i < a.n && c < a.canvas.channels) {
		double *pixel = a.canvas.pixel(c, a.left + i % a.width, a.top + i / a.width);
		*pixel = fused(a.weights[i], a.amplitudes[c], *pixel);
	}
}

struct RowArgs {
	Canvas canvas;
	double *sums;
};

KERNEL(sum_canvas_rows, RowArgs, THREADS) {
	SHARED(double, sums, THREADS);
	double sum = 0;
	for (i64 x = threadIndex(); x < a.canvas.width; x += THREADS) {
		sum += a.canvas.pixels[blockX() * a.canvas.width + x];
	}
	sum = blockSum(sum, sums);
	if (threadIndex() == 0) {
		a.sums[blockX()] = sum;
	}
}
