// What the kernels that spread events over an image share. internal/psf defines the footprint and the table.
#pragma once

#include "common.h"

constexpr int MAX_CHANNELS = 3, PHASES = 32;

#define EACH_CHANNEL UNROLL for (int c = 0; c < MAX_CHANNELS; c++)

struct Spot {
	double x, y, radius, amplitudes[MAX_CHANNELS];
};

struct Canvas {
	double *pixels;
	i64 width, height, channels;
	const float *table;
	i64 reach;

	DEVICE bool serves(const Spot &spot) const { return spot.radius >= 0 && spot.radius <= double(reach); }
	DEVICE int side() const { return 2 * int(reach) + 1; }
	DEVICE double *pixel(int channel, i64 x, i64 y) const { return pixels + (channel * height + y) * width + x; }

	// The four entries around an event's phase, given the first.
	DEVICE void fetch(int at, float entries[4]) const {
		UNROLL
		for (int k = 0; k < 4; k++) {
			entries[k] = table[at + (k / 2 * (PHASES + 1) + k % 2) * side() * side()];
		}
	}
};

DEVICE double roundUp(double x) { return -roundDown(-x); }

struct Footprint {
	int x, y, left, right, top, bottom;
	double fx, fy, radius;

	DEVICE Footprint(const Spot &spot, const Canvas &canvas) {
		x = int(roundDown(spot.x)), y = int(roundDown(spot.y));
		fx = spot.x - roundDown(spot.x), fy = spot.y - roundDown(spot.y), radius = spot.radius;
		int s = int(roundUp(radius));
		left = greater(x - s, 0), right = lesser(x + s, int(canvas.width) - 1);
		top = greater(y - s, 0), bottom = lesser(y + s, int(canvas.height) - 1);
	}

	DEVICE void row(int at, int &first, int &last) const {
		double dy = double(at - y) + 0.5 - fy, g = radius * radius - dy * dy;
		first = 1, last = 0;
		if (g >= 0 && at >= top && at <= bottom) {
			double half = squareRoot(g);
			first = greater(x + int(roundUp(fx - 0.5 - half)), left);
			last = lesser(x + int(roundDown(fx - 0.5 + half)), right);
		}
	}
};

// An event's shares of the four squares around its phase.
struct Blend {
	double shares[4];

	// Gives the index in the table for the pixel x, y, which may lie outside the square.
	DEVICE int aim(const Footprint &f, const Canvas &canvas, int x, int y) {
		int i = lesser(int(f.fx * PHASES), PHASES - 1), j = lesser(int(f.fy * PHASES), PHASES - 1);
		double u = f.fx * PHASES - i, v = f.fy * PHASES - j;
		shares[0] = (1 - u) * (1 - v), shares[1] = u * (1 - v), shares[2] = (1 - u) * v, shares[3] = u * v;
		int side = canvas.side(), reach = int(canvas.reach);
		return ((j * (PHASES + 1) + i) * side + y - f.y + reach) * side + x - f.x + reach;
	}

	DEVICE double weight(const float entries[4]) const {
		return fused(shares[3], entries[3], fused(shares[2], entries[2], fused(shares[1], entries[1], shares[0] * entries[0])));
	}
};
