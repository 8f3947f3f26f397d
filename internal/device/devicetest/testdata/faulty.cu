// Kernels with mistakes that the emulator must expose. A real card never runs them.
#include "device.h"

struct Args {
	u32 *words; // 128 of them
	i64 n;
};

// Reverses the words through shared memory. n takes a barrier away.
KERNEL(reverse, Args, 128) {
	SHARED(u32, staged, 128);
	int i = threadIndex();
	staged[i] = a.words[i];
	if (a.n == 0) syncBlock();
	if (a.n == 1) syncWave();
	a.words[i] = staged[127 - i];
}

// Lanes trade bytes as if they ran in lock step; with n, a shuffle stands in for the barrier.
KERNEL(lockStep, Args, 128) {
	SHARED(u8, staged, 128);
	int i = threadIndex();
	staged[i] = i;
	if (a.n) shuffle(0, 0);
	a.words[i] = staged[i ^ 1];
}

// Overwrites what other waves may still be reading.
KERNEL(overwrite, Args, 128) {
	SHARED(u32, value, 1);
	if (threadIndex() == 0) value[0] = 1;
	syncBlock();
	a.words[threadIndex()] = value[0];
	syncWave();
	if (threadIndex() == 0) value[0] = 2;
	syncBlock();
	a.words[threadIndex()] += value[0];
}

KERNEL(writeGlobal, Args, 128) { a.words[threadIndex() + a.n] = 1; }
KERNEL(readGlobal, Args, 128) { a.words[threadIndex()] += a.words[a.n]; }
KERNEL(addGlobal, Args, 128) { atomicAdd32(a.words + a.n, 1); }
KERNEL(readVector, Args, 128) { a.words[0] = reinterpret_cast<u32x4 *>(a.words + a.n)->w; }
KERNEL(shift, Args, 128) { a.words[threadIndex()] <<= a.n; }
KERNEL(divide, Args, 128) { a.words[threadIndex()] /= u32(a.n); }
KERNEL(convert, Args, 128) { a.words[threadIndex()] = u32(double(a.n)); }

// The last thread makes no use of what it reads.
KERNEL(readUnused, Args, 128) {
	u32 word = a.words[threadIndex() + a.n];
	if (threadIndex() < 127) a.words[threadIndex()] = word;
}

KERNEL(writeShared, Args, 128) {
	SHARED(u32, staged, 128);
	u32 *shifted = staged + a.n;
	shifted[threadIndex()] = 1;
	syncBlock();
	a.words[threadIndex()] = staged[threadIndex()];
}

KERNEL(writeLocal, Args, 128) {
	u32 local[4] = {};
	local[a.n] = 1;
	a.words[threadIndex()] = local[threadIndex() % 4];
}

KERNEL(readFreshShared, Args, 128) {
	SHARED(u32, fresh, 128);
	if (a.n) fresh[threadIndex()] = 0;
	syncBlock();
	a.words[threadIndex()] = fresh[threadIndex()];
}

KERNEL(skipBarrier, Args, 128) {
	if (threadIndex() < a.n) syncBlock();
}

KERNEL(skipShuffle, Args, 128) {
	if (threadIndex() != a.n) a.words[threadIndex()] = shuffle(1, 0);
}

// Each thread notes when its turn came.
KERNEL(takeTurns, Args, 128) { a.words[1 + blockX() * 8 + threadIndex()] = atomicAdd32(a.words, 1); }
