#include "events.h"

struct EvaluateArgs {
	Events events;
	u8 *values;
	i64 type;
};

KERNEL(evaluate, EvaluateArgs, THREADS) {
	Machine machine;
	machine.run(a.events, i64(blockX()) * BLOCK_EVENTS);
	EACH_EVENT if (a.values && machine.event(k) < a.events.n) {
		if (a.type == FLOAT32) {
			((float *)a.values)[machine.event(k)] = float(machine.stack[0][k]);
		} else {
			((double *)a.values)[machine.event(k)] = machine.stack[0][k];
		}
	}
}

constexpr int REASONS = 256, TALLY_EVENTS = 32 * THREADS;

struct TallyArgs {
	u8 *verdicts;
	const u8 *later;
	i64 n;
	u64 *counts;
};

KERNEL(tally_verdicts, TallyArgs, THREADS) {
	static_assert(REASONS == THREADS, "each thread looks after one reason");
	SHARED(u32, counts, REASONS);
	counts[threadIndex()] = 0;
	syncBlock();
	i64 first = i64(blockX()) * TALLY_EVENTS, end = lesser(first + TALLY_EVENTS, a.n);
	for (i64 i = first + threadIndex(); i < end; i += THREADS) {
		u8 verdict = a.verdicts[i];
		if (verdict != 0 && !(a.later && a.later[i] != 0)) {
			atomicAdd32(counts + verdict, 1);
			if (a.later) {
				a.verdicts[i] = 0;
			}
		}
	}
	syncBlock();
	if (counts[threadIndex()] > 0) {
		atomicAdd64(a.counts + threadIndex(), counts[threadIndex()]);
	}
}
