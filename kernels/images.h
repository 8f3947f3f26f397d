// Frames as readings. images.go is its twin.
#pragma once

#include "pixels.h"
#include "readings.h"

struct NoisyFrames {
	Frames frames;
	const u8 *common;

	DEVICE Reading load(i64 frame, i64 i) const {
		Pixel p = loadPixel(frames, frame, i, 0);
		if (!common) {
			return {p.value, p.variance, 0, 0};
		}
		Frames part = frames;
		part.variance = common;
		double shared = part.corrected(frame, i, 0, 0).variance;
		return {p.value, greater(p.variance - shared, 0.0), 0, squareRoot(shared)};
	}
};

struct Images {
	double *values, *variances, *common;

	DEVICE void store(i64 i, Reading r) const {
		values[i] = r.value, variances[i] = r.own + square(r.common);
		if (common) {
			common[i] = square(r.common);
		}
	}
};
