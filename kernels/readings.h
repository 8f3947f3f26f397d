// Values with their noise, and totals of them over records. readings.go is its twin.
#pragma once

#include "common.h"

DEVICE double square(double x) { return x * x; }

// own is the variance of the noise that no other record shares, and stated is that with a curve's floor.
// common is the sigma of the noise that all records share.
struct Reading {
	double value, own, stated, common;
};

struct Total {
	double value, count, own, stated, common;

	DEVICE void add(Reading r) {
		if (isNumber(r.value)) {
			value += r.value, count += 1, own += r.own, stated += r.stated, common += r.common;
		}
	}
	DEVICE Reading mean() const {
		return {value / count, own / square(count), greater(own, stated / count) / square(count), common / count};
	}
};

struct Totals {
	double *value, *count, *own, *stated, *common;

	DEVICE Total load(i64 i) const { return {value[i], count[i], own[i], stated ? stated[i] : 0, common ? common[i] : 0}; }
	DEVICE void store(i64 i, Total t) const {
		value[i] = t.value, count[i] = t.count, own[i] = t.own;
		if (stated) {
			stated[i] = t.stated;
		}
		if (common) {
			common[i] = t.common;
		}
	}
};
