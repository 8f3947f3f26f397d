// Device memory, with a record of which bytes have been written.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "machine.h"

namespace emulator {

Heap heap;

namespace {

constexpr u64 granules = Heap::bytes / Heap::granule;
constexpr u64 mappedBytes = 2 * Heap::bytes + granules * sizeof(u64);
u64 nextGranule, allocations;

u64 granulesFor(u64 bytes) { return (bytes + Heap::granule - 1) / Heap::granule; }
u64 offsetOf(const void *address) { return reinterpret_cast<u64>(address) - reinterpret_cast<u64>(heap.base); }
u8 *writtenAt(const void *address) { return heap.written + offsetOf(address); }

} // namespace

void *allocate(u64 bytes) {
	if (!heap.base) {
		char *mapping = reserve(mappedBytes);
		heap = {mapping, reinterpret_cast<u8 *>(mapping + Heap::bytes), reinterpret_cast<u64 *>(mapping + 2 * Heap::bytes)};
		nextGranule = 1;
	}
	u64 first = nextGranule, count = granulesFor(bytes);
	if (first + count >= granules) throw Refusal{OutOfMemory, "the emulator has run out of fresh addresses"};
	std::fill_n(heap.ends + first, count, first * Heap::granule + bytes);
	nextGranule += count + 1;
	allocations++;
	return heap.base + first * Heap::granule;
}

void release(void *address, u64 bytes) {
	std::fill_n(heap.ends + offsetOf(address) / Heap::granule, granulesFor(bytes), 0);
	madvise(address, bytes, MADV_DONTNEED);
	madvise(writtenAt(address), bytes, MADV_DONTNEED);
	if (--allocations == 0) {
		munmap(heap.base, mappedBytes);
		heap = {};
	}
}

// describeAddress places an address that an access overran.
std::string describeAddress(const void *address) {
	u64 offset = offsetOf(address), granule = offset / Heap::granule, within = offset % Heap::granule;
	if (!heap.base || granule == 0 || granule + 1 >= granules) {
		return granule == 0 && heap.base ? "before the start of an allocation" : format("at %p, which is not device memory", address);
	}
	if (!heap.ends[granule] && within > Heap::granule / 2 && heap.ends[granule + 1]) return "before the start of an allocation";
	u64 end = heap.ends[granule] ? heap.ends[granule] : heap.ends[granule - 1];
	if (!end) return "in device memory that is not allocated";
	while (heap.ends[granule - 1] == end) granule--;
	u64 start = granule * Heap::granule;
	return format("at byte %llu of an allocation of %llu", offset - start, end - start);
}

void copyIn(void *device, const void *host, u64 bytes) {
	memcpy(device, host, bytes);
	memset(writtenAt(device), 1, bytes);
}

// Copying padding that nothing wrote is harmless unless it is used, so it comes out as poison and not as a fault.
void copyOut(void *host, const void *device, u64 bytes) {
	const u8 *written = writtenAt(device);
	if (!memchr(written, 0, bytes)) {
		memcpy(host, device, bytes);
		return;
	}
	poison(host, bytes);
	for (u64 i = 0; i < bytes; i++) {
		if (written[i]) static_cast<u8 *>(host)[i] = static_cast<const u8 *>(device)[i];
	}
}

void copyWithin(void *to, const void *from, u64 bytes) {
	memcpy(to, from, bytes);
	memcpy(writtenAt(to), writtenAt(from), bytes);
}

void setBytes(void *device, u8 value, u64 bytes) {
	memset(device, value, bytes);
	memset(writtenAt(device), 1, bytes);
}

} // namespace emulator
