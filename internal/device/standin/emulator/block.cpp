// Runs a grid. Each thread is a fiber that runs until it must meet others. Blocks, waves and lanes take their turns
// in random order, and a wave runs as far ahead of the others as the barriers let it.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "machine.h"

// Saves the running fiber's registers and stack pointer, and resumes another's.
extern "C" void switchFiber(void **save, void *resume);
asm(R"(
	.text
	.type switchFiber, @function
switchFiber:
	push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
	mov %rsp, (%rdi)
	mov %rsi, %rsp
	pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
	ret
)");

namespace emulator {

Position position;

namespace {

struct Thread {
	void *stack;
	Meeting meeting;
	int line;
	const char *file;
	u32 value;
	int lane;
	u64 result;
};

// The odd size spreads the stacks' tops over the cache.
constexpr u64 stackBytes = (128 << 10) + 320, allStackBytes = stackBytes * mostThreads;
char *stacks;
Thread threads[mostThreads];
void *scheduler;
const Kernel *running;
alignas(16) char argumentCopy[4096];

// Shuffled visits 0 to count-1 in one of many orders, without storing it.
struct Shuffled {
	u64 count, left, at, step;
	explicit Shuffled(u64 count) : count(count), left(count), at(random64() % count), step(random64() % count) {
		while (std::gcd(step, count) != 1) step++;
	}
	u64 next() {
		left--;
		at += step;
		return at = at >= count ? at - count : at;
	}
};

// The lanes that have yet to run in this round.
int firstLane;
Shuffled *turns;

struct Fault {
	int status;
	std::string what;
	const void *returnAddress;
} pending;

std::vector<Kernel> &kernels() {
	static std::vector<Kernel> all;
	return all;
}

inline void passTurn(void **save) {
	if (turns->left == 0) return switchFiber(save, scheduler);
	position.thread = firstLane + turns->next();
	switchFiber(save, threads[position.thread].stack);
}

void threadMain() {
	running->run(argumentCopy);
	meet(Ended, 0, 0, "", 0);
}

void startThread(int index) {
	void **top = reinterpret_cast<void **>(stacks + (index + 1) * stackBytes);
	top[-2] = reinterpret_cast<void *>(threadMain);
	threads[index].stack = top - 8; // below six registers, and aligned as after a call
}

[[noreturn]] void fail(int status, const std::string &what) {
	throw Refusal{status, format("kernel %s, block (%d, %d), thread %d: ", running->name, position.blockX, position.blockY, position.thread) + what};
}

std::string whereabouts(const Thread &t) {
	const char *const names[] = {"syncWave", "shuffle", "ballot", "syncBlock"};
	return t.meeting == Ended ? "has ended" : format("waits in %s at %s:%d", names[t.meeting], t.file, t.line);
}

void requireTogether(int one, int other) {
	const Thread &a = threads[one], &b = threads[other];
	if (a.meeting == b.meeting && a.line == b.line && (a.file == b.file || strcmp(a.file, b.file) == 0)) return;
	position.thread = one;
	fail(LaunchFailed, "divergent: " + whereabouts(a) + format(", but thread %d ", other) + whereabouts(b));
}

void exchange(int first, int lanes) {
	Thread *wave = threads + first;
	u64 votes = 0;
	for (int i = 0; i < lanes; i++) votes |= u64(wave[i].value & 1) << i;
	for (int i = 0; i < lanes; i++) {
		if (wave[i].lane >= lanes) {
			position.thread = first + i;
			fail(LaunchFailed, "divergent: " + whereabouts(wave[i]) + format(" for lane %d, which the block lacks", wave[i].lane));
		}
		wave[i].result = wave[i].meeting == Ballot ? votes : wave[wave[i].lane].value;
	}
}

// runWave returns when every lane has ended or reached a block barrier.
void runWave(int wave, int first, int lanes) {
	for (;;) {
		Shuffled order(lanes);
		turns = &order;
		firstLane = first;
		passTurn(&scheduler);
		if (pending.status) {
			Fault found = std::move(pending);
			pending = {};
			fail(found.status, found.what + sourceLines(found.returnAddress));
		}
		for (int i = 1; i < lanes; i++) requireTogether(first, first + i);
		switch (threads[first].meeting) {
		case SyncWave: passWaveBarrier(wave); break;
		case Shuffle:
		case Ballot: exchange(first, lanes); break;
		default: return;
		}
	}
}

void runBlock(int count) {
	int width = settings().wave, waves = (count + width - 1) / width;
	startBlock();
	for (int i = 0; i < count; i++) startThread(i);
	do {
		for (Shuffled order(waves); order.left;) {
			int wave = order.next();
			runWave(wave, wave * width, std::min(width, count - wave * width));
		}
		for (int wave = 1; wave < waves; wave++) requireTogether(0, wave * width);
		passBlockBarrier();
	} while (threads[0].meeting != Ended);
}

} // namespace

bool addKernel(const Kernel &kernel) {
	kernels().push_back(kernel);
	return true;
}

const Kernel *findKernel(const std::string &name) {
	for (const Kernel &kernel : kernels()) {
		if (name == kernel.name) return &kernel;
	}
	throw Refusal{NotFound, "the source has no kernel " + name + "; run go generate ./kernels"};
}

void runKernel(const Kernel &kernel, Grid grid, const std::string &arguments) {
	if (!stacks) stacks = reserve(allStackBytes);
	running = &kernel;
	arguments.copy(argumentCopy, sizeof argumentCopy);
	startKernel();
	for (Shuffled order(u64(grid.x) * grid.y); order.left;) {
		u64 block = order.next();
		position = {0, int(block % grid.x), int(block / grid.x), int(grid.x)};
		runBlock(grid.threads);
	}
}

u64 meet(Meeting meeting, u32 value, int lane, const char *file, int line) {
	Thread &me = threads[position.thread];
	me = {nullptr, meeting, line, file, value, lane, 0};
	passTurn(&me.stack);
	return me.result;
}

void fault(Status status, const std::string &what, const void *returnAddress) {
	pending = {status, what, returnAddress};
	switchFiber(&threads[position.thread].stack, scheduler);
	__builtin_unreachable();
}

bool onStack(const void *address) { return u64(static_cast<const char *>(address) - stacks) / stackBytes == u64(position.thread); }

void releaseStacks() {
	if (stacks) munmap(stacks, allStackBytes);
	stacks = nullptr;
}

} // namespace emulator
