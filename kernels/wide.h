// Integers of up to 32 bits, read 16 bytes at a time. Each is seen as an unsigned word: its distance from its type's least value.
#pragma once

#include "pixels.h"

constexpr int WIDE_LOADS = 4; // that a thread has in flight

DEVICE bool isWhole(const Frames &f) { return f.type < FLOAT32 && !f.dark && !f.flat; }

// This runs a statement with U as the unsigned type of the same size as the stored pixels.
#define AS_WORDS(...)                               \
	case INT8: AS_UNSIGNED(UINT8, u8, __VA_ARGS__)    \
	case INT16: AS_UNSIGNED(UINT16, u16, __VA_ARGS__) \
	case INT32: AS_UNSIGNED(UINT32, u32, __VA_ARGS__)
#define AS_UNSIGNED(code, type, ...) \
	case code: {                     \
		typedef type U;              \
		__VA_ARGS__;                 \
		break;                       \
	}

// The word of the value 0.
template <class U> DEVICE u32 zeroWord(const Frames &f) { return f.type >= INT8 ? 1u << (8 * sizeof(U) - 1) : 0; }

struct WordRange {
	u32 lo, span, blank;
	bool hasBlank;

	DEVICE bool holds(u32 word) const { return (word - lo <= span) & !(hasBlank & (word == blank)); }
};

// The words of the valid values that are above a bound.
template <class U> DEVICE WordRange validWords(const Frames &f, double above) {
	double zero = zeroWord<U>(f), blank = f.valid.blank;
	double lo = greater(greater(roundDown(above) + 1, -roundDown(-f.valid.lo)), -zero), hi = lesser(roundDown(f.valid.hi), U(-1) - zero);
	if (!(lo <= hi)) {
		return {0, 0, 0, true};
	}
	bool hasBlank = blank >= lo && blank <= hi && blank == roundDown(blank);
	return {u32(lo + zero), u32(hi - lo), hasBlank ? u32(blank + zero) : 0, hasBlank};
}

// The block calls visit with the word of each pixel from first up to end that is not masked, in no particular order.
template <class U, bool MASKED, class Visit> DEVICE void eachWord(const Frames &f, i64 frame, i64 first, i64 end, Visit visit) {
	constexpr int PER_WORD = 4 / sizeof(U), PER_LOAD = 4 * PER_WORD;
	const U *pixels = f.of<U>(frame) + first;
	const u8 *mask = MASKED ? f.mask + f.y0 * f.width + first : nullptr;
	u32 signs = zeroWord<U>(f) * (~0u / U(-1));
	i64 head = lesser<i64>(end - first, -u64(pixels) % 16 / sizeof(U)), loads = (end - first - head) / PER_LOAD;
	auto unpack = [&](u32x4 loaded, i64 load) {
		u32 words[] = {loaded.x ^ signs, loaded.y ^ signs, loaded.z ^ signs, loaded.w ^ signs};
		UNROLL
		for (int j = 0; j < PER_LOAD; j++) {
			if (!MASKED || !mask[head + load * PER_LOAD + j]) {
				visit(U(words[j / PER_WORD] >> 8 * sizeof(U) * (j % PER_WORD)));
			}
		}
	};
	const u32x4 *wide = (const u32x4 *)(pixels + head);
	i64 load = threadIndex();
	for (; load + (WIDE_LOADS - 1) * THREADS < loads; load += WIDE_LOADS * THREADS) {
		u32x4 loaded[WIDE_LOADS];
		UNROLL
		for (int k = 0; k < WIDE_LOADS; k++) {
			loaded[k] = wide[load + k * THREADS];
		}
		UNROLL
		for (int k = 0; k < WIDE_LOADS; k++) {
			unpack(loaded[k], load + k * THREADS);
		}
	}
	for (; load < loads; load += THREADS) {
		unpack(wide[load], load);
	}
	i64 edge = threadIndex() + (threadIndex() < head ? 0 : loads * PER_LOAD);
	if (edge < end - first && (!MASKED || !mask[edge])) {
		visit(U(pixels[edge] ^ signs));
	}
}
