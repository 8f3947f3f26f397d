// Curves as kernels read and write them. curves.go is its twin.
#pragma once

#include "readings.h"

struct Curves {
	float *intensity, *sigma;
	double *signal, *variance, *norm, *count;
	float *own, *common;
	i64 n, bins;

	DEVICE double commonAt(i64 i) const { return common ? common[i] : 0; }
	DEVICE Reading load(i64 i) const {
		double shared = commonAt(i), stated = greater(square(sigma[i]) - square(shared), 0.0);
		return {intensity[i], own ? square(own[i]) : stated, stated, shared};
	}
	DEVICE void store(i64 i, Reading r) const {
		intensity[i] = float(r.value), sigma[i] = float(squareRoot(r.stated + square(r.common)));
		if (own) {
			own[i] = float(squareRoot(r.own));
		}
		if (common) {
			common[i] = float(r.common);
		}
	}
};
