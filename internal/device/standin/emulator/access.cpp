// Checks every load and store of a kernel. Kernels are compiled with -fsanitize=thread, but linked to the hooks
// below in place of that sanitizer's library. Unlike guard pages this is exact to the byte, and needs no signals.
#include <cstring>

#include "machine.h"

extern "C" __attribute__((visibility("hidden"))) char __ehdr_start[], _end[];

namespace emulator {
namespace {

// Each shared array has a slot to itself, with empty room on both sides.
constexpr u64 slots = 32, slotBytes = 128 << 10, margin = 32 << 10, mostSharedBytes = 48 << 10;
constexpr u64 slotWords = mostSharedBytes / 4;
alignas(16) char sharedSlots[slots][slotBytes];
SharedArray arrays[slots];
const SharedArray *declarations[slots];
u64 arrayCount;

// Who last touched a byte of shared memory, and when. Time advances at each barrier.
enum Crowd { OneThread, OneWave, ManyWaves };
struct Touch {
	u64 thread : 10, crowd : 2, time : 52;
};
struct History {
	Touch write, read;
};
// A word's bytes share the first history until one of them is touched alone.
History histories[slots][4][slotWords];
bool isSplit[slots][slotWords];
u64 now, blockBarrier, waveBarrier[mostThreads / 32];
int waveShift;

enum Access { Read, Write, Update };
const char *const verbs[] = {"reads", "writes", "updates"};

inline bool inMyWave(Touch t) { return t.crowd != ManyWaves && t.thread >> waveShift == position.thread >> waveShift; }

inline bool concurrent(Touch t) {
	if (t.time < blockBarrier || (t.crowd == OneThread && t.thread == position.thread)) return false;
	return !inMyWave(t) || t.time >= waveBarrier[position.thread >> waveShift];
}

[[noreturn]] __attribute__((cold, noinline)) void race(Access access, u64 slot, u64 byte, History history, const void *caller) {
	bool wrote = concurrent(history.write);
	Touch other = wrote ? history.write : history.read;
	std::string who = other.crowd == OneThread ? format("thread %d", int(other.thread)) : "other threads";
	fault(LaunchFailed, format("race: %s byte %llu of shared %s, which %s %s with no barrier since", verbs[access], byte,
	                           arrays[slot].name, who.c_str(), wrote ? "wrote" : "used"), caller);
}

// An atomic update counts as a read: it races with plain writes, and not with its own kind.
template <Access access> inline void touch(u64 slot, u64 byte, const void *caller) {
	History &history = histories[slot][byte % 4][byte / 4];
	if (concurrent(history.write) || (access == Write && concurrent(history.read))) race(access, slot, byte, history, caller);
	Touch mine{u64(position.thread), OneThread, now};
	if (access == Write) {
		history.write = mine;
		return;
	}
	if (concurrent(history.read)) mine.crowd = inMyWave(history.read) ? OneWave : ManyWaves;
	history.read = mine;
}

[[noreturn]] __attribute__((cold, noinline)) void overrunShared(Access access, u64 slot, u64 start, u64 bytes, const void *caller) {
	fault(IllegalAddress, format("out of bounds: %s %llu bytes at byte %lld of shared %s, which has %llu", verbs[access], bytes,
	                             static_cast<long long>(start), slot < arrayCount ? arrays[slot].name : "memory", arrays[slot].bytes), caller);
}

template <Access access> inline void checkShared(u64 offset, u64 bytes, const void *caller) {
	u64 slot = offset / slotBytes, start = offset % slotBytes - margin;
	if (start >= arrays[slot].bytes || start + bytes > arrays[slot].bytes) overrunShared(access, slot, start, bytes, caller);
	for (u64 byte = start, end = start + bytes; byte < end;) {
		bool &split = isSplit[slot][byte / 4];
		if (!split && (byte % 4 || end - byte < 4)) {
			for (int i = 1; i < 4; i++) histories[slot][i][byte / 4] = histories[slot][0][byte / 4];
			split = true;
		}
		touch<access>(slot, byte, caller);
		byte += split ? 1 : 4;
	}
}

inline bool allocated(u64 offset, u64 bytes) {
	return heap.base && offset < Heap::bytes && offset + bytes <= heap.ends[offset / Heap::granule];
}

[[noreturn]] __attribute__((cold, noinline)) void badGlobal(Access access, const char *address, u64 bytes, const void *caller) {
	const char *kind = allocated(address - heap.base, bytes) ? "never written" : "out of bounds";
	fault(IllegalAddress, format("%s: %s %llu bytes %s", kind, verbs[access], bytes, describeAddress(address).c_str()), caller);
}

inline bool allWritten(const u8 *written, u64 bytes) {
	constexpr u64 ones = 0x0101010101010101;
	for (; bytes > 8; bytes -= 8, written += 8) {
		if (memcmp(written, &ones, 8) != 0) return false;
	}
	return memcmp(written, &ones, bytes) == 0;
}

template <Access access> __attribute__((always_inline)) inline void check(const void *pointer, u64 bytes, const void *caller) {
	const char *address = static_cast<const char *>(pointer);
	if (u64 offset = address - heap.base; offset < Heap::bytes && heap.base) {
		// A byte that has been written is within bounds.
		if (access == Write ? !allocated(offset, bytes) : !allWritten(heap.written + offset, bytes)) badGlobal(access, address, bytes, caller);
		if (access == Write) memset(heap.written + offset, 1, bytes);
	} else if (u64 offset = address - sharedSlots[0]; offset < sizeof sharedSlots) {
		checkShared<access>(offset, bytes, caller);
	} else if ((address < __ehdr_start || address >= _end) && !onStack(address)) { // neither a constant nor a local
		badGlobal(access, address, bytes, caller);
	}
}

void refresh(u64 slot) {
	poison(sharedSlots[slot] + margin, arrays[slot].bytes);
	memset(isSplit[slot], 0, (arrays[slot].bytes + 3) / 4);
}

template <class T> inline T update(Operation operation, T *address, T value, const void *caller) {
	if (reinterpret_cast<u64>(address) % sizeof(T)) fault(IllegalAddress, "misaligned: atomic operation", caller);
	check<Update>(address, sizeof(T), caller);
	T old = *address, results[] = {T(old + value), old < value ? old : value, old > value ? old : value, T(old | value)};
	*address = results[operation];
	return old;
}

} // namespace

void startKernel() {
	waveShift = __builtin_ctz(settings().wave);
	while (arrayCount > 0) arrays[--arrayCount] = {};
}

void startBlock() {
	passBlockBarrier();
	for (u64 slot = 0; slot < arrayCount; slot++) refresh(slot);
}

void passBlockBarrier() { blockBarrier = ++now; }
void passWaveBarrier(int wave) { waveBarrier[wave] = ++now; }

void *sharedMemory(const SharedArray *array) {
	u64 slot = 0, total = array->bytes;
	for (; slot < arrayCount && declarations[slot] != array; slot++) total += arrays[slot].bytes;
	if (slot == arrayCount) {
		if (slot == slots || total > mostSharedBytes) fault(LaunchFailed, "declares too much shared memory", __builtin_return_address(0));
		declarations[arrayCount++] = array;
		arrays[slot] = *array;
		refresh(slot);
	}
	return sharedSlots[slot] + margin;
}

u32 atomic(Operation operation, u32 *address, u32 value) { return update(operation, address, value, __builtin_return_address(0)); }
u64 atomic(Operation operation, u64 *address, u64 value) { return update(operation, address, value, __builtin_return_address(0)); }

double atomicAdd(double *address, double value) {
	update(Add, reinterpret_cast<u64 *>(address), u64(0), __builtin_return_address(0)); // only for its checks
	double old = *address;
	*address = old + value;
	return old;
}

extern "C" {

#define SIZED_HOOKS(bytes) \
	void __tsan_read##bytes(void *p) { check<Read>(p, bytes, __builtin_return_address(0)); } \
	void __tsan_write##bytes(void *p) { check<Write>(p, bytes, __builtin_return_address(0)); }
SIZED_HOOKS(1)
SIZED_HOOKS(2)
SIZED_HOOKS(4)
SIZED_HOOKS(8)
SIZED_HOOKS(16)
void __tsan_read_range(void *p, unsigned long bytes) { check<Read>(p, bytes, __builtin_return_address(0)); }
void __tsan_write_range(void *p, unsigned long bytes) { check<Write>(p, bytes, __builtin_return_address(0)); }
void __tsan_init() {}
void __tsan_func_entry(void *) {}
void __tsan_func_exit() {}

// What C++ leaves undefined, the CPU, NVIDIA and AMD each do differently.
#define UNDEFINED(hook, status, what) \
	void __ubsan_handle_##hook##_abort() { fault(status, what, __builtin_return_address(0)); }
UNDEFINED(type_mismatch_v1, IllegalAddress, "misaligned: uses an address that is no multiple of its type's alignment")
UNDEFINED(out_of_bounds, IllegalAddress, "out of bounds: indexes past an array's ends")
UNDEFINED(shift_out_of_bounds, LaunchFailed, "undefined: shifts by a negative count, or by the type's width or more")
UNDEFINED(divrem_overflow, LaunchFailed, "undefined: divides an integer by zero")
UNDEFINED(float_cast_overflow, LaunchFailed, "undefined: converts a float to an integer type that cannot hold it")
}

} // namespace emulator
