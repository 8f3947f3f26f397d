// Decodes bitshuffle-LZ4. One wave takes one block: it undoes LZ4 into shared memory, and then each lane
// transposes bits in its registers.
#include "census.h"
#include "lz4.h"

constexpr int UNPACK_THREADS = 64, WINDOWS_PER_GROUP = 2;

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
	Tally tally;
	i64 validBits;
	double allOnes;
};

// What the bit planes show of 32 elements at a time. Nearly all are small, and so valid, or have every bit set, as in a gap.
struct Glance {
	u32 highPlanes, allOnes, others;

	template <int PLANES> DEVICE void at(const u32 *planes, u32 which) {
		u32 every = ~0u, high = 0;
		UNROLL
		for (int p = 0; p < PLANES; p++) {
			every &= planes[p];
			high |= which >> p & 1 ? planes[p] : 0;
		}
		allOnes += countBits(every), others |= high & ~every;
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
template <int SIZE> DEVICE void gatherElements(u32 *elements, const u8 *column, int planeBytes, Glance &glance) {
	u32 planes[8 * SIZE];
	UNROLL
	for (int p = 0; p < 8 * SIZE; p++) {
		planes[p] = *(const u32 *)(column + p * planeBytes);
	}
	u32 top = planes[8 * SIZE - 1], unlike = 0;
	UNROLL
	for (int p = 8; p < 8 * SIZE; p++) {
		unlike |= planes[p] ^ top;
	}
	// Counts below 256 leave nothing in the upper planes but the gaps, which are the same in all.
	if (SIZE > 1 && !ballot(unlike)) {
		glance.at<SIZE == 1 ? 8 : 9>(planes, glance.highPlanes | 1 << 8);
		UNROLL
		for (int p = 8; p < 8 * SIZE; p++) {
			planes[p] = (top >> p % 8 & 0x01010101) * 255;
		}
	} else {
		glance.at<8 * SIZE>(planes, glance.highPlanes);
		UNROLL
		for (int k = 1; k < SIZE; k++) {
			transposeBits(planes + 8 * k);
		}
	}
	transposeBits(planes);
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
DEVICE u32x4 *stagingPlace(u8 *columns, int planeBytes, u32 piece) {
	piece ^= piece >> 3 & 7;
	return (u32x4 *)(columns + piece / (WAVE / 4) * planeBytes) + piece % (WAVE / 4);
}

// Elements go back through shared memory, so that the wave writes neighbouring addresses.
template <int SIZE> DEVICE void unshuffleFull(u8 *out, u8 *planes, int lane, Glance &glance) {
	constexpr int planeBytes = MAX_BLOCK / (8 * SIZE);
	UNROLL
	for (int column = 0; column < planeBytes; column += 4 * WAVE) {
		u32 e[8 * SIZE];
		gatherElements<SIZE>(e, planes + column + 4 * lane, planeBytes, glance);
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

DEVICE void unshuffle(u8 *out, u8 *planes, int bytes, int size, int lane, Glance &glance) {
	switch (bytes == MAX_BLOCK && u64(out) % 16 == 0 ? size : 0) {
	case 1:
		return unshuffleFull<1>(out, planes, lane, glance);
	case 2:
		return unshuffleFull<2>(out, planes, lane, glance);
	case 4:
		return unshuffleFull<4>(out, planes, lane, glance);
	}
	glance.others = 1;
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

template <class T> DEVICE u32 tallyEach(const Tally &tally, const u8 *out, int bytes, int lane) {
	u32 found = 0;
	for (int i = lane; i < bytes / int(sizeof(T)); i += WAVE) {
		found += tally.of(double(((const T *)out)[i]));
	}
	return found;
}

DEVICE void tallyWindow(const UnpackArgs &a, Glance glance, const u8 *out, int bytes, int lane) {
	u32 found = glance.allOnes * a.tally.of(a.allOnes);
	if (a.validBits < 0 || ballot(glance.others)) {
		switch (a.tally.type) { AS_ANY(found = tallyEach<T>(a.tally, out, bytes, lane)) }
	}
	found = sumOverWave(found) >> 16 * (lane & 1) & 0xffff;
	if (lane < 2 && found > 0) {
		atomicAdd64(a.tally.counts + lane, found);
	}
}

// Shared memory has room for 12 blocks on the newest cards.
CROWDED_KERNEL(unpack, UnpackArgs, UNPACK_THREADS, 12) {
	SHARED(DecoderMemory, shared, UNPACK_THREADS / WAVE);
	const Packed &p = a.packed;
	int lane = threadIndex() % WAVE, wave = shuffle(threadIndex() / WAVE, 0), frame = blockY();
	DecoderMemory &memory = shared[wave];
	NO_UNROLL
	for (int turn = 0; turn < WINDOWS_PER_GROUP * WAVE / UNPACK_THREADS; turn++) {
		i64 i = i64(blockX()) * WINDOWS_PER_GROUP + wave + turn;
		if (i >= a.count) {
			return;
		}
		PackedBlock block = p.blocks[frame * a.windows + a.first + i];
		const u8 *in = p.stored + block.offset;
		u8 *out = a.out + frame * a.stride + i * p.blockBytes;
		int bytes = int(lesser(p.blockBytes, p.frameBytes - (a.first + i) * p.blockBytes));
		int loose = bytes & int(8 * p.elementSize - 1), shuffled = bytes - loose;
		if (!Decoder{memory, in, shuffled, int(block.size), lane, 0, 0}.decode()) {
			if (lane == 0) {
				atomicOr32(p.damaged + frame, 1);
			}
			return;
		}
		syncWave();
		Glance glance = {~0u << (a.validBits & 31), 0, 0};
		unshuffle(out, memory.out, shuffled, int(p.elementSize), lane, glance);
		NO_UNROLL
		for (int k = lane; k < loose; k += WAVE) {
			out[shuffled + k] = in[block.size + k];
		}
		syncWave();
		if (a.tally.counts) {
			tallyWindow(a, glance, out, bytes, lane);
		}
	}
}
