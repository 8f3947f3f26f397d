// A wave decodes one LZ4 block into shared memory. No token can make it read or write out of bounds.
#pragma once

#include "common.h"

constexpr int MAX_BLOCK = 8192;

// Repeats the distance bytes at from. Every byte is taken from before the match, so no lane waits for another.
struct alignas(16) Match {
	u32 lengthAndPlace, from, distance, reciprocal;

	DEVICE static Match at(int place, int length, int distance) {
		return {u32(length << 16 | place), u32(place - distance), u32(distance), ~0u / u32(distance) + 1};
	}
	DEVICE int place() const { return lengthAndPlace & 0xffff; }
	DEVICE bool isLongerThan(int bytes) const { return lengthAndPlace > u32(bytes << 16 | 0xffff); }
	// i % distance: the fractional part of the quotient, times the distance.
	DEVICE u32 wrapped(u32 i) const { return u32(u64(i * reciprocal) * distance >> 32); }
	DEVICE void copyByte(u8 *out, int i) const { out[place() + i] = out[from + wrapped(i)]; }

	DEVICE void copy(u8 *out, int lane) const {
		if (isLongerThan(lane)) {
			copyByte(out, lane);
		}
		if (isLongerThan(WAVE)) {
			copyRest(out, lane);
		}
		syncWave();
	}

	// The upper bit planes of most frames are empty, or each like the one below, and so repeat in whole vectors.
	DEVICE void copyRest(u8 *out, int lane) const {
		int length = lengthAndPlace >> 16, done = WAVE;
		if (length > 4 * WAVE && (distance % 16 == 0 || wrapped(16) == 0)) {
			int start = (place() + WAVE) & ~15, bytes = (place() + length - start) & ~15;
			const u8 *period = out + start - greater<int>(distance, 16);
			syncWave();
			for (int i = 16 * lane; i < bytes; i += 16 * WAVE) {
				*(u32x4 *)(out + start + i) = *(const u32x4 *)(period + wrapped(i));
			}
			done = start + bytes - place();
		}
		NO_UNROLL
		for (int i = done + lane; i < length; i += WAVE) {
			copyByte(out, i);
		}
	}
};

// Copies up to COUNT bytes that lie STEP apart, short of end. All the loads are in flight at once.
template <int COUNT, int STEP> DEVICE void copyBytes(u8 *to, const u8 *from, int end) {
	u32 bytes[COUNT];
	UNROLL
	for (int i = 0; i < COUNT; i++) {
		if (i * STEP < end) {
			bytes[i] = from[i * STEP];
		}
	}
	UNROLL
	for (int i = 0; i < COUNT; i++) {
		if (i * STEP < end) {
			to[i * STEP] = u8(bytes[i]);
		}
	}
}

constexpr int LOOKAHEAD = WAVE == 32 ? 192 : 256; // bytes of input, which mostly hold a sequence for each lane
constexpr int TOGETHER = 4; // matches

struct DecoderMemory {
	u8 out[MAX_BLOCK], ahead[LOOKAHEAD];
	union {
		u8 leaps[3][LOOKAHEAD]; // from each byte, over 1, 2 and 4 sequences
		Match matches[WAVE + TOGETHER];
	};
};

struct Decoder {
	DecoderMemory &memory;
	const u8 *in;
	int want, size, lane, read, written;

	// Gives lane n the place of the nth sequence from here, if those before it are short. Each byte is first taken
	// for a token, so that following the real ones costs a load for every four. Those out of sight end up at the last byte.
	DEVICE int findSequence() {
		constexpr int EACH = LOOKAHEAD / WAVE;
		const u8 *mine = in + read + lane;
		u32 next[EACH], at = 0;
		UNROLL
		for (int k = 0; k < EACH; k++) {
			next[k] = k * WAVE < size - read - lane ? mine[k * WAVE] : 0;
			memory.ahead[k * WAVE + lane] = u8(next[k]);
		}
		UNROLL
		for (int leap = 0; leap < 3; leap++) {
			UNROLL
			for (int k = 0; k < EACH; k++) {
				// A token is followed by its literals, a distance and, after 15 in its low half, one more byte.
				next[k] = leap == 0 ? lesser<u32>(k * WAVE + lane + 3 + (next[k] + 1) / 16, LOOKAHEAD - 1) : memory.leaps[leap - 1][next[k]];
				memory.leaps[leap][k * WAVE + lane] = u8(next[k]);
			}
			syncWave();
		}
		at = lane & 1 ? memory.leaps[0][at] : at;
		at = lane & 2 ? memory.leaps[1][at] : at;
		UNROLL
		for (int k = 4; k < WAVE; k += 4) {
			at = lane >= k ? memory.leaps[2][at] : at;
		}
		syncWave();
		return at;
	}

	DEVICE int sumUpToLane(int value) const {
		UNROLL
		for (int distance = 1; distance < WAVE; distance *= 2) {
			int below = shuffle(value, (lane - distance) & (WAVE - 1));
			value += lane >= distance ? below : 0;
		}
		return value;
	}

	// Matches depend on each other, but their addresses do not, so several go without a branch. A long one ends its stretch.
	DEVICE void copyMatches(int count, u64 longOnes) {
		NO_UNROLL
		for (int first = 0, end; first < count; first = end, longOnes &= longOnes - 1) {
			end = longOnes ? lowestBit(longOnes) + 1 : count;
			NO_UNROLL
			for (; first < end; first += TOGETHER) {
				u32 to[TOGETHER], from[TOGETHER];
				bool mine[TOGETHER];
				UNROLL
				for (int k = 0; k < TOGETHER; k++) {
					Match match = memory.matches[first + k];
					to[k] = match.place() + lane, from[k] = match.from + match.wrapped(lane);
					mine[k] = match.isLongerThan(lane) & (first + k < end);
				}
				UNROLL
				for (int k = 0; k < TOGETHER; k++) {
					if (mine[k]) {
						memory.out[to[k]] = memory.out[from[k]];
					}
					syncWave();
				}
			}
			if (longOnes) {
				Match(memory.matches[end - 1]).copyRest(memory.out, lane);
				syncWave();
			}
		}
	}

	// Lanes parse a sequence each and copy its literals; only the matches are then copied in turn.
	// It stops at anything unusual or wrong, and reports whether it took a sequence at all.
	DEVICE bool takeMany() {
		int at = findSequence(), length = 0, distance = 0;
		const u8 *sequence = memory.ahead + at;
		int token = sequence[0], literals = token >> 4, next = at + 3 + (token + 1) / 16;
		if (literals < 15 && next < lesser(size - read, LOOKAHEAD - 1)) {
			const u8 *match = sequence + literals;
			distance = match[1] | match[2] << 8;
			length = (token & 15) + 4 + ((token & 15) == 15 ? match[3] : 0);
		}
		int end = written + sumUpToLane(literals + length), place = end - length;
		u64 unusual = ballot(length == 19 + 255 || end > want || u32(distance - 1) >= u32(place));
		int count = unusual ? lowestBit(unusual) : WAVE;
		if (count == 0) {
			return false;
		}
		if (lane < count) {
			memory.matches[lane] = Match::at(place, length, distance);
			u8 *to = memory.out + place - literals;
			if (copyBytes<5, 1>(to, sequence + 1, literals); literals > 5) {
				copyBytes<9, 1>(to + 5, sequence + 6, literals - 5);
			}
		}
		syncWave();
		copyMatches(count, ballot(lane < count && length > WAVE));
		read += shuffle(next, count - 1), written = shuffle(end, count - 1);
		return true;
	}

	// Adds the bytes that extend a length of 15. Running out of them gives a length that no block can hold.
	DEVICE int extended(int length) {
		for (bool more = length == 15; more; read += WAVE, length += 255 * WAVE) {
			int byte = read + lane < size ? in[read + lane] : 255;
			if (u64 ends = ballot(byte != 255)) {
				int last = lowestBit(ends);
				read += last + 1;
				return length + 255 * last + shuffle(byte, last);
			}
			more = length <= MAX_BLOCK;
		}
		return length;
	}

	DEVICE bool takeAny() {
		int token = in[read++], literals = extended(token >> 4);
		if (literals > size - read || literals > want - written) {
			return false;
		}
		const u8 *from = in + read + lane;
		u8 *to = memory.out + written + lane;
		NO_UNROLL
		for (int left = literals - lane; left > 0; left -= 8 * WAVE, from += 8 * WAVE, to += 8 * WAVE) {
			copyBytes<8, WAVE>(to, from, left);
		}
		read += literals, written += literals;
		if (size - read < 2) {
			return read == size; // like liblz4, whatever match length the last token holds
		}
		int distance = in[read] | in[read + 1] << 8;
		read += 2;
		int length = 4 + extended(token & 15);
		if (u32(distance - 1) >= u32(written) || length > want - written) {
			return false;
		}
		syncWave();
		Match::at(written, length, distance).copy(memory.out, lane);
		written += length;
		return true;
	}

	DEVICE bool isShortAhead() const {
		int token = in[read], end = read + (token >> 4) + 3;
		return token < 0xf0 && end < size && ((token & 15) < 15 || in[end] < 255);
	}

	// Reports whether the block gives exactly the bytes wanted.
	DEVICE bool decode() {
		if (32 * lane < size) {
			prefetch(in + 32 * lane);
		}
		while (read < size) {
			if (!(isShortAhead() && takeMany()) && !takeAny()) {
				return false;
			}
		}
		return written == want;
	}
};
