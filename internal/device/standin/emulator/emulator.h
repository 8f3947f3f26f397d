// The emulator's part of kernels/device.h. WAVE comes from the command line.
// runtime.h is included first, outside the namespace that keeps one module's names from another's.

#define KERNEL(name, Args, maxThreads) \
	void name(Args a); \
	constexpr emulator::Kernel name##Entry{ \
	    #name, sizeof(Args), maxThreads, [](const void *a) { name(*static_cast<const Args *>(a)); }}; \
	const bool name##IsKnown = emulator::addKernel(name##Entry); \
	void name([[maybe_unused]] Args a)
#define DEVICE inline
#define SHARED(type, name, count) \
	static constexpr emulator::SharedArray name##Array{#name, sizeof(type[count])}; \
	auto &name = *static_cast<type(*)[count]>(emulator::sharedMemory(&name##Array))
#define UNROLL
#define NO_UNROLL

// The caller's place in the source, by which barriers are told apart.
#define SITE const char *file = __builtin_FILE(), int line = __builtin_LINE()

DEVICE int threadIndex() { return emulator::position.thread; }
DEVICE int blockX() { return emulator::position.blockX; }
DEVICE int blockY() { return emulator::position.blockY; }
DEVICE int gridX() { return emulator::position.gridX; }

DEVICE void syncBlock(SITE) { emulator::meet(emulator::SyncBlock, 0, 0, file, line); }
DEVICE void syncWave(SITE) { emulator::meet(emulator::SyncWave, 0, 0, file, line); }
DEVICE u32 shuffle(u32 v, int lane, SITE) { return emulator::meet(emulator::Shuffle, v, lane & (WAVE - 1), file, line); }
DEVICE u32 shuffleXor(u32 v, int mask, SITE) { return shuffle(v, threadIndex() ^ mask, file, line); }
DEVICE u64 ballot(bool condition, SITE) { return emulator::meet(emulator::Ballot, condition, 0, file, line); }
#undef SITE

DEVICE u32 atomicAdd32(u32 *p, u32 v) { return emulator::atomic(emulator::Add, p, v); }
DEVICE u64 atomicAdd64(u64 *p, u64 v) { return emulator::atomic(emulator::Add, p, v); }
DEVICE u32 atomicMin32(u32 *p, u32 v) { return emulator::atomic(emulator::Min, p, v); }
DEVICE u64 atomicMin64(u64 *p, u64 v) { return emulator::atomic(emulator::Min, p, v); }
DEVICE u32 atomicMax32(u32 *p, u32 v) { return emulator::atomic(emulator::Max, p, v); }
DEVICE u64 atomicMax64(u64 *p, u64 v) { return emulator::atomic(emulator::Max, p, v); }
DEVICE u32 atomicOr32(u32 *p, u32 v) { return emulator::atomic(emulator::Or, p, v); }
DEVICE double atomicAddDouble(double *p, double v) { return emulator::atomicAdd(p, v); }

template <class To, class From> DEVICE To sameBits(From from) {
	To to;
	__builtin_memcpy(&to, &from, sizeof to);
	return to;
}

DEVICE double fused(double a, double b, double c) { return __builtin_fma(a, b, c); }
DEVICE double squareRoot(double x) { return __builtin_sqrt(x); }
DEVICE double roundDown(double x) { return __builtin_floor(x); }
DEVICE u64 bitsOf(double x) { return sameBits<u64>(x); }
DEVICE double doubleOf(u64 bits) { return sameBits<double>(bits); }
DEVICE u32 bitsOfFloat(float x) { return sameBits<u32>(x); }
DEVICE float floatOf(u32 bits) { return sameBits<float>(bits); }
DEVICE int countBits(u64 v) { return __builtin_popcountll(v); }
DEVICE int lowestBit(u64 v) { return v ? __builtin_ctzll(v) : -1; }
DEVICE u32 funnelRight(u32 lo, u32 hi, u32 shift) { return (u64(hi) << 32 | lo) >> (shift & 31); }
DEVICE u32 permuteBytes(u32 a, u32 b, u32 selector) {
	auto pick = [&](int i) { return u32((u64(b) << 32 | a) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i; };
	return pick(0) | pick(1) | pick(2) | pick(3);
}
