// Decodes bitshuffle-LZ4. One wave takes one block: its lanes parse each token together, share the copying
// into shared memory, and then each transposes bits in its registers.
#include "common.h"

constexpr int MAX_BLOCK = 8192, UNPACK_THREADS = 64, WINDOWS_PER_GROUP = 2;

struct PackedBlock {
	u32 offset, size;
};

struct Packed {
	const u8 *stored;
	const PackedBlock *blocks;
	u32 *damaged;
	i64 n, elementSize, blockBytes, frameBytes;
};

struct UnpackArgs {
	Packed packed;
	i64 windows, first, count;
	u8 *out;
	i64 stride;
};

// Adds the bytes that extend a length of 15. Running out of them gives a length that no block can hold.
DEVICE int extendLength(const u8 *in, int &at, int size) {
	int length = 15;
	NO_UNROLL
	while (at < size && length <= MAX_BLOCK) {
		int more = in[at++];
		length += more;
		if (more != 255) {
			return length;
		}
	}
	return MAX_BLOCK + 1;
}

// A long match whose period divides a word: the empty upper bit planes of most frames.
DEVICE void fillPattern(u8 *out, int at, int length, int period, int lane) {
	const u8 *pattern = out + at - period;
	int start = (at + 15) & ~15, end = (at + length) & ~15;
	u32 word = 0;
	UNROLL
	for (int k = 0; k < 4; k++) {
		word |= u32(pattern[(start - at + k) & (period - 1)]) << 8 * k;
	}
	if (lane < start - at) {
		out[at + lane] = pattern[lane & (period - 1)];
	}
	if (lane < at + length - end) {
		out[end + lane] = u8(word >> 8 * (lane & 3));
	}
	NO_UNROLL
	for (int i = start + 16 * lane; i < end; i += 16 * WAVE) {
		*(u32x4 *)(out + i) = {word, word, word, word};
	}
}

// Every byte is taken from before the match, so no lane waits for another.
DEVICE void copyMatch(u8 *out, int at, int length, int distance, int lane) {
	if (length > WAVE && (distance == 1 || distance == 2 || distance == 4)) {
		return fillPattern(out, at, length, distance, lane);
	}
	int source = u32(lane) % u32(distance), step = u32(WAVE) % u32(distance);
	NO_UNROLL
	for (int i = lane; i < length; i += WAVE) {
		out[at + i] = out[at - distance + source];
		source += step;
		source -= source >= distance ? distance : 0;
	}
}

// No token can make a decoder read or write out of bounds.
struct Decoder {
	u8 *out;
	const u8 *in;
	int want, size, lane, read, written;

	// Takes sequences for as long as one pass of the lanes can copy them, which most are. It leaves faults to takeAny.
	DEVICE void takeShort() {
		u32 reciprocal = 65536 / (lane + 1) + 1; // divides a lane's number by the distance lane + 1
		while (read < size) {
			const u8 *sequence = in + read;
			int token = sequence[0], literals = token >> 4, length = (token & 15) + 4;
			if (literals == 15 || read + literals + 4 > size) {
				return;
			}
			int distance = sequence[literals + 1] | sequence[literals + 2] << 8, at = written + literals;
			int extended = length == 19;
			length += extended ? sequence[literals + 3] : 0;
			if (length > WAVE || at + length > want || u32(distance - 1) >= u32(at)) {
				return;
			}
			if (lane < literals) {
				out[written + lane] = sequence[lane + 1];
			}
			int repeats = shuffle(reciprocal, lesser(distance, WAVE) - 1) * lane >> 16;
			syncWave();
			if (lane < length) {
				out[at + lane] = out[at + lane - (repeats + 1) * distance];
			}
			read += literals + 3 + extended, written = at + length;
		}
	}

	DEVICE bool takeAny() {
		int token = in[read++], literals = token >> 4, length = token & 15;
		if (literals == 15) {
			literals = extendLength(in, read, size);
		}
		if (literals > size - read || literals > want - written) {
			return false;
		}
		NO_UNROLL
		for (int i = lane; i < literals; i += WAVE) {
			out[written + i] = in[read + i];
		}
		read += literals, written += literals;
		if (size - read < 2) {
			return read == size && length == 0;
		}
		int distance = in[read] | in[read + 1] << 8;
		read += 2;
		length = 4 + (length == 15 ? extendLength(in, read, size) : length);
		if (u32(distance - 1) >= u32(written) || length > want - written) {
			return false;
		}
		syncWave();
		copyMatch(out, written, length, distance, lane);
		written += length;
		return true;
	}

	// Reports whether the block gives exactly the bytes wanted.
	DEVICE bool decode() {
		while (read < size) {
			takeShort();
			if (read < size && !takeAny()) {
				return false;
			}
		}
		return written == want;
	}
};

DEVICE void swapBits(u32 &a, u32 &b, int shift, u32 low) {
	u32 first = (a & low) | (b << shift & ~low);
	b = (a >> shift & low) | (b & ~low);
	a = first;
}

// Transposes four 8 × 8 bit matrices, one in each byte of the eight words.
DEVICE void transposeBits(u32 *w) {
	UNROLL
	for (int i = 0; i < 4; i++) {
		swapBits(w[2 * i], w[2 * i + 1], 1, 0x55555555);
	}
	UNROLL
	for (int i = 0; i < 4; i++) {
		swapBits(w[i + (i & 2)], w[i + (i & 2) + 2], 2, 0x33333333);
	}
	UNROLL
	for (int i = 0; i < 4; i++) {
		swapBits(w[i], w[i + 4], 4, 0x0f0f0f0f);
	}
}

// Turns one word of each bit plane into 32 elements.
template <int SIZE> DEVICE void gatherElements(u32 *elements, const u8 *column, int planeBytes) {
	u32 planes[8 * SIZE];
	UNROLL
	for (int p = 0; p < 8 * SIZE; p++) {
		planes[p] = *(const u32 *)(column + p * planeBytes);
	}
	UNROLL
	for (int k = 0; k < SIZE; k++) {
		transposeBits(planes + 8 * k);
	}
	// Byte q of planes[8k + e] is now byte k of element 8q + e.
	UNROLL
	for (int word = 0; word < 2 * SIZE; word++) {
		u32 b[4];
		UNROLL
		for (int i = 0; i < 4; i++) {
			b[i] = planes[(4 * word + i) % SIZE * 8 + (4 * word + i) / SIZE];
		}
		u32 low01 = permuteBytes(b[0], b[1], 0x5140), high01 = permuteBytes(b[0], b[1], 0x7362);
		u32 low23 = permuteBytes(b[2], b[3], 0x5140), high23 = permuteBytes(b[2], b[3], 0x7362);
		elements[word] = permuteBytes(low01, low23, 0x5410);
		elements[word + 2 * SIZE] = permuteBytes(low01, low23, 0x7632);
		elements[word + 4 * SIZE] = permuteBytes(high01, high23, 0x5410);
		elements[word + 6 * SIZE] = permuteBytes(high01, high23, 0x7632);
	}
}

// Where 16 bytes of output wait, in the columns that they came from. The swizzle spreads them over the banks.
DEVICE u32x4 *stagingPlace(u8 *columns, int planeBytes, int piece) {
	piece ^= piece >> 3 & 7;
	return (u32x4 *)(columns + piece / (WAVE / 4) * planeBytes) + piece % (WAVE / 4);
}

// Elements go back through shared memory, so that the wave writes neighbouring addresses.
template <int SIZE> DEVICE void unshuffleFull(u8 *out, u8 *planes, int lane) {
	constexpr int planeBytes = MAX_BLOCK / (8 * SIZE);
	NO_UNROLL
	for (int column = 0; column < planeBytes; column += 4 * WAVE) {
		u32 e[8 * SIZE];
		gatherElements<SIZE>(e, planes + column + 4 * lane, planeBytes);
		syncWave();
		UNROLL
		for (int i = 0; i < 2 * SIZE; i++) {
			*stagingPlace(planes + column, planeBytes, lane * 2 * SIZE + i) = {e[4 * i], e[4 * i + 1], e[4 * i + 2], e[4 * i + 3]};
		}
		syncWave();
		UNROLL
		for (int i = 0; i < 2 * SIZE; i++) {
			((u32x4 *)(out + column * 8 * SIZE))[i * WAVE + lane] = *stagingPlace(planes + column, planeBytes, i * WAVE + lane);
		}
	}
}

DEVICE void unshuffle(u8 *out, u8 *planes, int bytes, int size, int lane) {
	switch (bytes == MAX_BLOCK && u64(out) % 16 == 0 ? size : 0) {
	case 1:
		return unshuffleFull<1>(out, planes, lane);
	case 2:
		return unshuffleFull<2>(out, planes, lane);
	case 4:
		return unshuffleFull<4>(out, planes, lane);
	}
	int planeBytes = bytes / (8 * size);
	NO_UNROLL
	for (int i = lane; i < bytes; i += WAVE) {
		int element = i / size, value = 0;
		for (int bit = 0; bit < 8; bit++) {
			value |= (planes[(i % size * 8 + bit) * planeBytes + element / 8] >> element % 8 & 1) << bit;
		}
		out[i] = u8(value);
	}
}

KERNEL(unpack, UnpackArgs, UNPACK_THREADS) {
	SHARED(u8, shared, UNPACK_THREADS / WAVE * MAX_BLOCK);
	const Packed &p = a.packed;
	int lane = threadIndex() % WAVE, wave = threadIndex() / WAVE, frame = blockY();
	u8 *planes = shared + wave * MAX_BLOCK;
	for (int turn = 0; turn < WINDOWS_PER_GROUP * WAVE / UNPACK_THREADS; turn++) {
		i64 i = i64(blockX()) * WINDOWS_PER_GROUP + wave + turn;
		if (i >= a.count) {
			return;
		}
		PackedBlock block = p.blocks[frame * a.windows + a.first + i];
		const u8 *in = p.stored + block.offset;
		u8 *out = a.out + frame * a.stride + i * p.blockBytes;
		int bytes = int(lesser(p.blockBytes, p.frameBytes - (a.first + i) * p.blockBytes));
		int loose = bytes & int(8 * p.elementSize - 1);
		bytes -= loose;
		bool decoded = Decoder{planes, in, bytes, int(block.size), lane, 0, 0}.decode();
		syncWave();
		if (decoded) {
			unshuffle(out, planes, bytes, int(p.elementSize), lane);
		} else if (lane == 0) {
			atomicOr32(p.damaged + frame, 1);
		}
		NO_UNROLL
		for (int k = lane; k < loose; k += WAVE) {
			out[bytes + k] = in[block.size + k];
		}
		syncWave();
	}
}
