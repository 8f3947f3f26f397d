// The machine that runs byte code for events. events.go is its twin, and internal/expr defines the operations.
#pragma once

#include "pixels.h"

enum Op { CONSTANT, LOAD, NUMBER, ABS, ROOT, FLOOR, LOOKUP, RANK, ADD, SUB, MUL, DIV, MOD, MIN, MAX, LESS, AT_MOST, EQUAL, UNLESS, REQUIRE, BIN };
enum Order { IN_ORDER, REVERSED, IMMEDIATE };
enum Outside { MISSING, BELOW, ABOVE };

constexpr int STACK_DEPTH = 8, MAX_COLUMNS = 16;
// A thread takes this many events through each instruction, so that decoding it costs little.
constexpr int BATCH = 4;
constexpr int BLOCK_EVENTS = BATCH * THREADS;

struct Instruction {
	i32 op, mode, at, count;
	double value;
};

struct Events {
	const Instruction *code;
	i64 length;
	const double *tables;
	const u8 *columns[MAX_COLUMNS];
	i64 first, n;
	u8 *verdicts;
};

#define EACH_EVENT UNROLL for (int k = 0; k < BATCH; k++)

template <class T> DEVICE double widen(T stored, double) { return double(stored); }
DEVICE double widen(i64 stored, double origin) { return double(stored & ~2047ll) - origin + double(stored & 2047); }
DEVICE double widen(u64 stored, double origin) { return double(stored & ~2047ull) - origin + double(stored & 2047); }

DEVICE int rankOf(const double *sorted, int count, double x) {
	int rank = 0;
	while (count > 0) {
		int half = count / 2;
		bool after = sorted[rank + half] <= x;
		rank += after ? half + 1 : 0;
		count = after ? count - half - 1 : half;
	}
	return rank;
}

DEVICE double applyUnary(const Instruction &in, const double *table, double x) {
	switch (in.op) {
	case ABS:
		return doubleOf(bitsOf(x) << 1 >> 1);
	case ROOT:
		return squareRoot(x);
	case FLOOR:
		return roundDown(x);
	case LOOKUP:
		x -= in.value;
		return x >= 0 && x < in.count ? table[int(x)] : notANumber();
	}
	return isNumber(x) ? rankOf(table, in.count, x) : x;
}

DEVICE double applyBinary(int op, double a, double b) {
	switch (op) {
	case ADD:
		return a + b;
	case SUB:
		return a - b;
	case MUL:
		return a * b;
	case DIV:
		return a / b;
	case MOD: {
		double rest = fused(-roundDown(a / b), b, a);
		return rest * b < 0 ? rest + b : rest;
	}
	}
	if (!isNumber(a) || !isNumber(b)) {
		return notANumber();
	}
	switch (op) {
	case MIN:
		return lesser(a, b);
	case MAX:
		return greater(a, b);
	case UNLESS:
		return a == b ? notANumber() : a;
	}
	return (op == LESS ? a < b : op == AT_MOST ? a <= b : a == b) ? 1 : 0;
}

// The bin of x, or the negative of a reason.
DEVICE int locate(const Instruction &in, const double *edges, double perWidth, double x) {
	int bins = in.count - 1;
	if (!(x >= edges[0] && x < edges[bins])) {
		return -(in.mode + (!isNumber(x) ? MISSING : x < edges[0] ? BELOW : ABOVE));
	}
	if (in.value == 0) {
		return rankOf(edges, in.count, x) - 1;
	}
	int guess = lesser(int((x - edges[0]) * perWidth), bins - 1);
	return guess - (x < edges[guess]) + (x >= edges[guess + 1]);
}

// The top of the stack is its entry 0. Pushing moves every entry, as registers cannot be picked at run time.
struct Machine {
	double stack[STACK_DEPTH][BATCH] = {};
	int place[BATCH]; // the bin so far, or the negative of a reason
	i64 start;

	DEVICE i64 event(int k) const { return start + k * THREADS; }

	DEVICE void push() {
		UNROLL
		for (int level = STACK_DEPTH - 1; level > 0; level--) {
			EACH_EVENT stack[level][k] = stack[level - 1][k];
		}
	}

	DEVICE void pop() {
		UNROLL
		for (int level = 0; level < STACK_DEPTH - 1; level++) {
			EACH_EVENT stack[level][k] = stack[level + 1][k];
		}
	}

	DEVICE void fetch(const Events &events, const Instruction &in) {
		push();
		if (in.op != LOAD) {
			EACH_EVENT stack[0][k] = in.op == CONSTANT ? in.value : double(events.first + event(k));
			return;
		}
		const u8 *column = events.columns[in.at];
		switch (in.mode) { AS_ANY(EACH_EVENT stack[0][k] = widen(((const T *)column)[lesser(event(k), events.n - 1)], in.value)) }
	}

	DEVICE void combine(const Instruction &in) {
		double second[BATCH];
		EACH_EVENT second[k] = in.mode == IMMEDIATE ? in.value : stack[0][k];
		if (in.mode != IMMEDIATE) {
			pop();
		}
		EACH_EVENT {
			bool reversed = in.mode == REVERSED;
			stack[0][k] = applyBinary(in.op, reversed ? second[k] : stack[0][k], reversed ? stack[0][k] : second[k]);
		}
	}

	DEVICE void judge(const Instruction &in, const double *edges) {
		if (in.op == REQUIRE) {
			EACH_EVENT place[k] = place[k] < 0 || magnitude(stack[0][k]) > 0 ? place[k] : -in.mode;
		} else {
			double perWidth = 1 / in.value;
			EACH_EVENT {
				int bin = locate(in, edges, perWidth, stack[0][k]);
				place[k] = place[k] < 0 ? place[k] : bin < 0 ? bin : place[k] * (in.count - 1) + bin;
			}
		}
		pop();
	}

	// Runs the code for this thread's share of BLOCK_EVENTS events. Those beyond the last come out as rejected.
	DEVICE void run(const Events &events, i64 first) {
		start = first + threadIndex();
		EACH_EVENT place[k] = event(k) < events.n ? 0 : -1;
		for (int i = 0; i < events.length; i++) {
			Instruction in = events.code[i];
			if (in.op < ABS) {
				fetch(events, in);
			} else if (in.op < ADD) {
				EACH_EVENT stack[0][k] = applyUnary(in, events.tables + in.at, stack[0][k]);
			} else if (in.op < REQUIRE) {
				combine(in);
			} else {
				judge(in, events.tables + in.at);
			}
		}
		EACH_EVENT if (events.verdicts && event(k) < events.n) {
			events.verdicts[event(k)] = u8(greater(-place[k], 0));
		}
	}
};
