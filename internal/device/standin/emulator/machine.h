// What the parts of the emulator share. One lock, in api.cpp, guards all of it.
#pragma once

#include <string>

#include "runtime.h"

#pragma GCC visibility push(hidden)
namespace emulator {

enum Status {
	InvalidValue = 1,
	OutOfMemory = 2,
	NotInitialized = 3,
	NoDevice = 100,
	InvalidDevice = 101,
	InvalidImage = 200,
	InvalidContext = 201,
	SystemFailure = 304,
	InvalidHandle = 400,
	NotFound = 500,
	NotReady = 600,
	IllegalAddress = 700,
	LaunchFailed = 719,
};

// A Refusal is thrown to fail the library call in progress.
struct Refusal {
	int status;
	std::string reason;
};

// support.cpp

struct Settings {
	std::string folder, architecture, failOnly;
	u64 wave, cards, version, memory, seed, failCall, lose;
};
const Settings &settings();
u64 random64();
void poison(void *memory, u64 bytes);
char *reserve(u64 bytes);
std::string format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
std::string sourceLines(const void *returnAddress);

// block.cpp

constexpr int mostThreads = 1024;
struct Grid {
	u32 x, y, threads;
};
const Kernel *findKernel(const std::string &name);
// runKernel throws the first fault.
void runKernel(const Kernel &kernel, Grid grid, const std::string &arguments);
// fault abandons the running kernel. returnAddress, if any, says where.
[[noreturn]] void fault(Status status, const std::string &what, const void *returnAddress);
bool onStack(const void *address);
void releaseStacks();

// heap.cpp

// Each allocation starts on a granule, is followed by an empty one, and has addresses that no other has had.
struct Heap {
	static constexpr u64 bytes = 64ull << 30, granule = 64 << 10;
	char *base;
	u8 *written; // 1 for each byte that has been written
	u64 *ends;   // for each granule, the offset at which its allocation ends
};
extern Heap heap;
void *allocate(u64 bytes);
void release(void *address, u64 bytes);
std::string describeAddress(const void *address);
void copyIn(void *device, const void *host, u64 bytes);
void copyOut(void *host, const void *device, u64 bytes);
void copyWithin(void *to, const void *from, u64 bytes);
void setBytes(void *device, u8 value, u64 bytes);

// access.cpp

void startKernel();
void startBlock();
void passBlockBarrier();
void passWaveBarrier(int wave);

} // namespace emulator
#pragma GCC visibility pop
