// The one way in which kernels read pixels. pixels.go is its twin.
#pragma once

#include "common.h"

enum Type { UINT8 = 1, UINT16, UINT32, UINT64, INT8, INT16, INT32, INT64, FLOAT32, FLOAT64 };

struct Range {
	double lo, hi, blank;
	DEVICE bool holds(double v) const { return v >= lo && v <= hi && v != blank; }
};

// A value of NaN marks a pixel that is not valid.
struct Pixel {
	double value, variance;
};

struct Frames {
	const u8 *data, *variance;
	i64 stride, type, n, width, y0, y1;
	Range valid;
	const u8 *mask;
	const float *dark, *flat;

	DEVICE i64 pixels() const { return (y1 - y0) * width; }
	template <class T> DEVICE const T *of(i64 frame) const { return (const T *)(data + frame * stride); }
	DEVICE bool masked(i64 i) const { return mask && mask[y0 * width + i]; }

	// Pixel i of the band, given its stored value. A count's variance is at least floor.
	DEVICE Pixel corrected(i64 frame, i64 i, double stored, double floor) const {
		Pixel p = {stored, variance ? ((const double *)(variance + frame * stride))[i] : greater(floor, stored)};
		bool usable = valid.holds(stored) && !masked(i);
		if (dark) {
			p.value -= dark[y0 * width + i];
		}
		if (flat) {
			double gain = flat[y0 * width + i];
			usable = usable && gain > 0 && gain < infinity();
			p = {p.value / gain, p.variance / (gain * gain)};
		}
		if (!usable || magnitude(p.value) == infinity()) {
			p.value = notANumber();
		}
		return p;
	}
};

// These run a statement with T as the type of the stored pixels.
#define AS_TYPE(code, type, ...) \
	case code: {                 \
		typedef type T;          \
		__VA_ARGS__;             \
		break;                   \
	}
#define AS_NARROW(...)                \
	AS_TYPE(UINT8, u8, __VA_ARGS__)   \
	AS_TYPE(UINT16, u16, __VA_ARGS__) \
	AS_TYPE(UINT32, u32, __VA_ARGS__) \
	AS_TYPE(INT8, i8, __VA_ARGS__)    \
	AS_TYPE(INT16, i16, __VA_ARGS__)  \
	AS_TYPE(INT32, i32, __VA_ARGS__)
#define AS_INTEGER(...) AS_NARROW(__VA_ARGS__) AS_TYPE(UINT64, u64, __VA_ARGS__) AS_TYPE(INT64, i64, __VA_ARGS__)
#define AS_ANY(...) AS_INTEGER(__VA_ARGS__) AS_TYPE(FLOAT32, float, __VA_ARGS__) AS_TYPE(FLOAT64, double, __VA_ARGS__)

DEVICE Pixel loadPixel(const Frames &frames, i64 frame, i64 i, double floor) {
	double stored = 0;
	switch (frames.type) { AS_ANY(stored = double(frames.of<T>(frame)[i])) }
	return frames.corrected(frame, i, stored, floor);
}
