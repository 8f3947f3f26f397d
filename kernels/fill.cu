#include "device.h"

struct FillArgs {
	u64 *words;
	i64 count;
	u64 value;
};

// Sets count words to value, with a grid of any size.
KERNEL(fill, FillArgs, 256) {
	for (i64 i = i64(blockX()) * 256 + threadIndex(); i < a.count; i += i64(gridX()) * 256) {
		a.words[i] = a.value;
	}
}
