// What a compiled kernel calls.
#pragma once

#pragma GCC visibility push(hidden)
namespace emulator {

using u8 = unsigned char;
using u32 = unsigned int;
using u64 = unsigned long long;

struct Kernel {
	const char *name;
	u64 argumentBytes;
	int maxThreads;
	void (*run)(const void *arguments);
};
bool addKernel(const Kernel &kernel);

// The thread that is running.
struct Position {
	int thread, blockX, blockY, gridX;
};
extern Position position;

struct SharedArray {
	const char *name;
	u64 bytes;
};
void *sharedMemory(const SharedArray *array);

// meet suspends the thread until the rest of its wave or block has reached the same place.
enum Meeting { SyncWave, Shuffle, Ballot, SyncBlock, Ended };
u64 meet(Meeting meeting, u32 value, int lane, const char *file, int line);

enum Operation { Add, Min, Max, Or };
u32 atomic(Operation operation, u32 *address, u32 value);
u64 atomic(Operation operation, u64 *address, u64 value);
double atomicAdd(double *address, double value);

} // namespace emulator
#pragma GCC visibility pop
