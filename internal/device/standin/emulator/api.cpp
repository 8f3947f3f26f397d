// The calls of the CUDA driver, or with STANDIN_HIP those of the HIP runtime.
#include <sys/mman.h>

#include <chrono>
#include <cstring>

#include "gate.h"

using namespace emulator;

#ifdef STANDIN_HIP
#include "as_hip.h"
#else
#include "as_cuda.h"
#endif

namespace {

void requireDeviceMemory(const Card &card, const void *address, size_t bytes) {
	if (!card.memory.cover(address, bytes)) throw Refusal{InvalidValue, format("out of bounds: %zu bytes ", bytes) + describeAddress(address)};
}

bool isPinned(const void *address, size_t bytes) {
	for (auto &[index, card] : cards) {
		if (card.pinned.cover(address, bytes)) return true;
	}
	return false;
}

void requireNoLeaks(const Card &card) {
	size_t allocations = card.memory.size(), pinned = card.pinned.size(), streams = card.streams.live.size(), events = card.events.live.size();
	if (allocations + pinned + streams + events == 0) return;
	Refusal leak{InvalidValue, format("leaked: %zu allocations of %llu bytes, %zu pinned of %llu bytes, %zu streams, %zu events",
	                                  allocations, card.memory.total(), pinned, card.pinned.total(), streams, events)};
	fprintf(stderr, "emulator: %s\n", leak.reason.c_str()); // for a child process that ignores the error
	throw leak;
}

std::string launchArguments(const Kernel &kernel, void **options) {
	const char *buffer = nullptr;
	size_t bytes = 0;
	for (; options && reinterpret_cast<u64>(options[0]) != launchEnd; options += 2) {
		switch (reinterpret_cast<u64>(options[0])) {
		case 1: buffer = static_cast<char *>(options[1]); break;
		case 2: bytes = *static_cast<size_t *>(options[1]); break;
		default: throw Refusal{InvalidValue, "unknown launch option"};
		}
	}
	if (!buffer || bytes != kernel.argumentBytes) {
		throw Refusal{InvalidValue, format("the kernel takes %llu fields, not %zu", kernel.argumentBytes / 8, bytes / 8)};
	}
	return {buffer, bytes};
}

} // namespace

extern "C" {

int version(int *version) {
	return onLibrary(__func__, [&] { *version = settings().version; });
}

int init(unsigned flags) {
	return onLibrary(__func__, [&] {
		require(flags == 0, InvalidValue, "the flags must be 0");
		require(settings().cards > 0, NoDevice, "no device");
		for (u64 i = 0; i < settings().cards; i++) cards[i];
	});
}

int deviceCount(int *count) {
	return onLibrary(__func__, [&] { cardAt(0), *count = cards.size(); });
}

int deviceGet(int *card, int index) {
	return onLibrary(__func__, [&] { cardAt(index), *card = index; });
}

int deviceName(char *name, int room, int card) {
	return onLibrary(__func__, [&] { cardAt(card), snprintf(name, room, "Emulated card with waves of %llu", settings().wave); });
}

int deviceMemory(size_t *bytes, int card) {
	return onLibrary(__func__, [&] { cardAt(card), *bytes = settings().memory; });
}

int memoryInfo(size_t *free, size_t *total) {
	return onCard(__func__, [&](Card &card) {
		*total = settings().memory;
		*free = *total - card.memory.total();
	});
}

int alloc(void **address, size_t bytes) {
	return onCard(__func__, [&](Card &card) {
		require(bytes > 0, InvalidValue, "no bytes were asked for");
		require(bytes <= settings().memory - card.memory.total(), OutOfMemory, "out of memory");
		*address = allocate(bytes);
		card.memory[static_cast<char *>(*address)] = bytes;
	});
}

int dealloc(void *address) {
	return releasing(__func__, [&](Card &card) {
		card.finishAll();
		release(address, card.memory.take(address));
	});
}

int allocPinned(void **address, size_t bytes, unsigned) {
	return onCard(__func__, [&](Card &card) {
		require(bytes > 0, InvalidValue, "no bytes were asked for");
		require(bytes <= settings().memory, OutOfMemory, "out of memory");
		poison(*address = reserve(bytes), bytes);
		card.pinned[static_cast<char *>(*address)] = bytes;
	});
}

int deallocPinned(void *address) {
	return releasing(__func__, [&](Card &card) {
		card.finishAll();
		munmap(address, card.pinned.take(address));
	});
}

#ifndef STANDIN_HIP
int pin(void *address, size_t bytes, unsigned) {
	return onCard(__func__, [&](Card &card) {
		require(bytes <= settings().memory, OutOfMemory, "out of memory");
		poison(address, bytes);
		card.pinned[static_cast<char *>(address)] = bytes;
	});
}

int unpin(void *address) {
	return releasing(__func__, [&](Card &card) {
		card.finishAll();
		card.pinned.take(address);
	});
}
#endif

// As in the real libraries, memory that is not pinned is read before an upload returns, and written before a download does.
int upload(void *to, void *from, size_t bytes, void *stream) {
	return onCard(__func__, [&](Card &card) {
		requireDeviceMemory(card, to, bytes);
		if (isPinned(from, bytes)) return card.enqueue(stream, [=] { copyIn(to, from, bytes); });
		card.enqueue(stream, [=, staged = std::string(static_cast<char *>(from), bytes)] { copyIn(to, staged.data(), bytes); });
	});
}

int download(void *to, void *from, size_t bytes, void *stream) {
	return onCard(__func__, [&](Card &card) {
		requireDeviceMemory(card, from, bytes);
		card.enqueue(stream, [=] { copyOut(to, from, bytes); });
		if (!isPinned(to, bytes)) card.finish(stream);
	});
}

int copy(void *to, void *from, size_t bytes, void *stream) {
	return onCard(__func__, [&](Card &card) {
		requireDeviceMemory(card, to, bytes);
		requireDeviceMemory(card, from, bytes);
		require(size_t(std::abs(static_cast<char *>(to) - static_cast<char *>(from))) >= bytes, InvalidValue, "the two spans overlap");
		card.enqueue(stream, [=] { copyWithin(to, from, bytes); });
	});
}

int set(void *to, unsigned char value, size_t bytes, void *stream) {
	return onCard(__func__, [&](Card &card) {
		requireDeviceMemory(card, to, bytes);
		card.enqueue(stream, [=] { setBytes(to, value, bytes); });
	});
}

int streamCreate(void **stream, unsigned flags) {
	return onCard(__func__, [&](Card &card) {
		require(flags == 1, InvalidValue, "only non-blocking streams are emulated");
		*stream = card.streams.add({});
	});
}

int streamDestroy(void *stream) {
	return releasing(__func__, [&](Card &card) {
		card.finish(stream);
		card.streams.remove(stream);
	});
}

int streamWait(void *stream, void *event, unsigned) {
	return onCard(__func__, [&](Card &card) { card.enqueue(stream, [] {}, card.events[event].mark); });
}

int streamSync(void *stream) {
	return onCard(__func__, [&](Card &card) { card.finish(stream); });
}

int eventCreate(void **event, unsigned flags) {
	constexpr unsigned untimed = 2;
	return onCard(__func__, [&](Card &card) { *event = card.events.add({!(flags & untimed), nullptr}); });
}

int eventDestroy(void *event) {
	return releasing(__func__, [&](Card &card) { card.events.remove(event); });
}

int eventRecord(void *event, void *stream) {
	return onCard(__func__, [&](Card &card) {
		card.enqueue(stream, [mark = card.events[event].mark = std::make_shared<Mark>()] {
			*mark = {true, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count()};
		});
	});
}

int eventSync(void *event) {
	return onCard(__func__, [&](Card &card) {
		card.workUntil([mark = card.events[event].mark] { return !mark || mark->reached; });
	});
}

// The card works only while the host is told to wait, so one who takes the first answer for a yes is found out.
int eventQuery(void *event) {
	return onCard(__func__, [&](Card &card) {
		if (auto mark = card.events[event].mark; mark && !mark->reached) {
			card.workUntil([&] { return mark->reached || random64() % 8 == 0; });
			throw Refusal{NotReady, "the event has yet to happen"};
		}
	});
}

int eventElapsed(float *milliseconds, void *start, void *end) {
	return onCard(__func__, [&](Card &card) {
		const Event &first = card.events[start], &last = card.events[end];
		require(first.timed && last.timed && first.mark && last.mark, InvalidHandle, "an event is untimed, or was never recorded");
		require(first.mark->reached && last.mark->reached, NotReady, "an event has yet to happen");
		*milliseconds = last.mark->milliseconds - first.mark->milliseconds;
	});
}

int moduleLoad(void **module, const void *image) {
	return onCard(__func__, [&](Card &card) {
		require(fitsCard(static_cast<const char *>(image)), InvalidImage, "the code is not for this card");
		*module = card.modules.add({});
	});
}

// A Go program runs no exit handlers and HIP has no call that closes a card, so the last module stands for the end.
int moduleUnload(void *module) {
	return releasing(__func__, [&](Card &card) {
		card.finishAll();
		card.modules.remove(module);
		if (!card.modules.live.empty()) return;
		releaseStacks();
		requireNoLeaks(card);
	});
}

int moduleKernel(void **kernel, void *module, const char *name) {
	return onCard(__func__, [&](Card &card) { card.modules[module], *kernel = const_cast<Kernel *>(findKernel(name)); });
}

int launch(void *function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned threadsX, unsigned threadsY, unsigned threadsZ,
           unsigned sharedBytes, void *stream, void **parameters, void **options) {
	return onCard(__func__, [&](Card &card) {
		const Kernel &kernel = *static_cast<Kernel *>(function);
		require(gridZ == 1 && threadsY == 1 && threadsZ == 1 && !sharedBytes && !parameters, InvalidValue, "this form of launch is not emulated");
		require(threadsX >= 1 && threadsX <= unsigned(std::min(kernel.maxThreads, mostThreads)), InvalidValue, "the kernel does not allow that many threads");
		require(gridX >= 1 && gridY >= 1 && gridY <= 65535 && u64(gridX) * threadsX <= widestGrid, InvalidValue, "the grid is too large");
		card.enqueue(stream, [&kernel, grid = Grid{gridX, gridY, threadsX}, arguments = launchArguments(kernel, options)] {
			runKernel(kernel, grid, arguments);
		});
	});
}

#define CALL(ours, exported, result, parameters) \
	result ours parameters; \
	result exported parameters __attribute__((alias(#ours), visibility("default")));
#include "calls.h"
}
