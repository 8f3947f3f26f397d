// Small things that most kernels need.
#pragma once

#include "device.h"

constexpr int THREADS = 256;

DEVICE i64 item() { return i64(blockX()) * THREADS + threadIndex(); }
DEVICE double notANumber() { return doubleOf(0x7ff8000000000000); }
DEVICE double infinity() { return doubleOf(0x7ff0000000000000); }
DEVICE bool isNumber(double x) { return x == x; }
DEVICE double magnitude(double x) { return x < 0 ? -x : x; }

// If either is NaN, these give a.
template <class T> DEVICE T lesser(T a, T b) { return b < a ? b : a; }
template <class T> DEVICE T greater(T a, T b) { return b > a ? b : a; }
