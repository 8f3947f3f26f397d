// Other ways to sum float32 values, which only the benchmark runs.
#include "common.h"

enum Tree { HALVING, NEIGHBOURS, PACKED_NEIGHBOURS };
constexpr float FIXED_ONE = 65536;

struct TreeArgs {
	const float *values;
	i64 count;
	void *sums;
};

// The result is for the first thread.
template <Tree TREE> DEVICE float blockSum(const TreeArgs &a) {
	SHARED(float, slots, THREADS);
	int t = threadIndex();
	float own = 0;
	for (i64 i = item(); i < a.count; i += i64(gridX()) * THREADS) {
		own += a.values[i];
	}
	slots[t] = own;
	syncBlock();
	for (int step = 1; step < THREADS; step *= 2) {
		int distance = TREE == HALVING ? THREADS / 2 / step : step;
		int slot = TREE == PACKED_NEIGHBOURS ? 2 * step * t : t;
		if (TREE == NEIGHBOURS ? t % (2 * step) == 0 : t < THREADS / 2 / step) {
			slots[slot] += slots[slot + distance];
		}
		syncBlock();
	}
	return slots[0];
}

template <Tree TREE> DEVICE void storeSum(const TreeArgs &a) {
	float sum = blockSum<TREE>(a);
	if (threadIndex() == 0) {
		((float *)a.sums)[blockX()] = sum;
	}
}

KERNEL(tree_halving, TreeArgs, THREADS) { storeSum<HALVING>(a); }
KERNEL(tree_neighbours, TreeArgs, THREADS) { storeSum<NEIGHBOURS>(a); }
KERNEL(tree_packed_neighbours, TreeArgs, THREADS) { storeSum<PACKED_NEIGHBOURS>(a); }

KERNEL(tree_atomic, TreeArgs, THREADS) {
	float sum = blockSum<HALVING>(a);
	if (threadIndex() == 0) {
		atomicAdd64((u64 *)a.sums, i64(sum * FIXED_ONE));
	}
}
