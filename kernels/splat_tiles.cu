// Tile-owned accumulation. Atomics only hand out places; the order of every sum is that of the events.
#include "splat.h"

constexpr int TILE = 16, TASK_EVENTS = 256, CHUNK_EVENTS = 16384;
static_assert(TILE * TILE == THREADS && TASK_EVENTS == THREADS && CHUNK_EVENTS == 64 * THREADS, "a thread is a pixel, an event and a word");

// Part of a tile's list.
struct Task {
	u32 tile, start, count, part;
};

// The tasks of tiles that have several come first, each with a private tile. Lone tasks follow from maxShared on.
enum Cursor { ENTRIES, SHARED_TASKS, LONE_TASKS, CURSORS };

struct TileArgs {
	const Spot *spots;
	i64 n;
	Canvas canvas;
	i64 across, down, spanX, spanY, maxShared;
	u32 *counts; // for each tile the length of its list and later its start, and then the cursors
	u16 *entries, *tickets;
	Task *tasks;
	double *privates;

	DEVICE u32 *cursors() const { return counts + across * down; }
};

// Each event has a thread for each tile that it might touch. This gives the thread's tile, or -1.
DEVICE i64 touched(const TileArgs &a, u32 &event) {
	u32 span = u32(a.spanX * a.spanY), place = u32(item()) % span;
	event = u32(item()) / span;
	if (event >= a.n || !a.canvas.serves(a.spots[event])) {
		return -1;
	}
	Footprint f(a.spots[event], a.canvas);
	int x = f.left / TILE + int(place % u32(a.spanX)), y = f.top / TILE + int(place / u32(a.spanX));
	return x <= f.right / TILE && y <= f.bottom / TILE ? y * a.across + x : -1;
}

KERNEL(count_tile_events, TileArgs, THREADS) {
	u32 event;
	if (i64 tile = touched(a, event); tile >= 0) {
		a.tickets[item()] = u16(atomicAdd32(a.counts + tile, 1));
	}
}

// A block takes its share of each cursor at once, as thousands of tiles would otherwise queue for three words.
KERNEL(make_tile_tasks, TileArgs, THREADS) {
	SHARED(u32, taken, CURSORS);
	int thread = threadIndex();
	if (thread < CURSORS) {
		taken[thread] = 0;
	}
	syncBlock();
	u32 count = item() < a.across * a.down ? a.counts[item()] : 0, parts = (count + TASK_EVENTS - 1) / TASK_EVENTS, start = 0, first = 0;
	int kind = parts > 1 ? SHARED_TASKS : LONE_TASKS;
	if (count > 0) {
		start = atomicAdd32(taken + ENTRIES, count);
		first = atomicAdd32(taken + kind, parts);
	}
	syncBlock();
	if (thread < CURSORS && taken[thread] > 0) {
		taken[thread] = atomicAdd32(a.cursors() + thread, taken[thread]);
	}
	syncBlock();
	if (count > 0) {
		a.counts[item()] = start += taken[ENTRIES];
		Task *tasks = a.tasks + (parts > 1 ? 0 : a.maxShared) + taken[kind] + first;
		for (u32 part = 0; part < parts; part++) {
			tasks[part] = {u32(item()), start, count, part};
		}
	}
}

KERNEL(list_tile_events, TileArgs, THREADS) {
	u32 event;
	if (i64 tile = touched(a, event); tile >= 0) {
		a.entries[a.counts[tile] + a.tickets[item()]] = u16(event);
	}
}

// A block's shared memory.
struct Bench {
	Blend blends[TASK_EVENTS];
	double amplitudes[TASK_EVENTS][MAX_CHANNELS];
	int corners[TASK_EVENTS];       // the table's index for the tile's first pixel
	u16 covered[TASK_EVENTS][TILE]; // a bit for each pixel
	u16 events[TASK_EVENTS];
	u32 marks[2 * THREADS], marked[THREADS / WAVE];
};

// A list is in no order. A short one is sorted by counting each entry's betters.
DEVICE void sortShortList(const u16 *list, int count, Bench &b) {
	int thread = threadIndex();
	if (thread < count) {
		b.marks[thread] = list[thread];
	}
	syncBlock();
	if (thread < count) {
		int rank = 0;
		for (int i = 0; i < count; i++) {
			rank += b.marks[i] < b.marks[thread];
		}
		b.events[rank] = u16(b.marks[thread]);
	}
}

// A long one is marked in a bit for each event of the chunk, and the task takes the marks from skip on.
DEVICE void pickFromLongList(const u16 *list, int count, int skip, Bench &b) {
	int thread = threadIndex(), lane = thread % WAVE;
	b.marks[2 * thread] = b.marks[2 * thread + 1] = 0;
	syncBlock();
	for (int i = thread; i < count; i += THREADS) {
		atomicOr32(b.marks + list[i] / 32, 1u << list[i] % 32);
	}
	syncBlock();
	u64 marks = u64(b.marks[2 * thread + 1]) << 32 | b.marks[2 * thread];
	u32 through = countBits(marks);
	for (int step = 1; step < WAVE; step *= 2) {
		u32 earlier = shuffle(through, lane - step);
		through += lane >= step ? earlier : 0;
	}
	if (lane == WAVE - 1) {
		b.marked[thread / WAVE] = through;
	}
	syncBlock();
	int rank = int(through) - countBits(marks) - skip;
	for (int wave = 0; wave < thread / WAVE; wave++) {
		rank += b.marked[wave];
	}
	for (; marks != 0 && rank < TASK_EVENTS; marks &= marks - 1, rank++) {
		if (rank >= 0) {
			b.events[rank] = u16(64 * thread + lowestBit(marks));
		}
	}
}

DEVICE void prepareEvents(const TileArgs &a, int n, int left, int top, Bench &b) {
	for (int e = threadIndex() / TILE, row = threadIndex() % TILE; e < n; e += THREADS / TILE) {
		const Spot &spot = a.spots[b.events[e]];
		Footprint f(spot, a.canvas);
		int first, last;
		f.row(top + row, first, last);
		first = greater(first - left, 0), last = lesser(last - left, TILE - 1);
		b.covered[e][row] = first > last ? 0 : u16((2 << last) - (1 << first));
		if (row == 0) {
			b.corners[e] = b.blends[e].aim(f, a.canvas, left, top);
			EACH_CHANNEL b.amplitudes[e][c] = spot.amplitudes[c];
		}
	}
}

// The table is read for several events before any is added, so that their waits overlap.
DEVICE void sumEvents(const Canvas &canvas, int n, const Bench &b, double sums[MAX_CHANNELS]) {
	constexpr int AHEAD = 4;
	int column = threadIndex() % TILE, row = threadIndex() / TILE, offset = row * canvas.side() + column;
	for (int e = 0; e < n; e += AHEAD) {
		bool covered[AHEAD];
		float entries[AHEAD][4] = {};
		UNROLL
		for (int k = 0; k < AHEAD; k++) {
			covered[k] = e + k < n && (b.covered[e + k][row] >> column & 1);
			if (covered[k]) {
				canvas.fetch(b.corners[e + k] + offset, entries[k]);
			}
		}
		UNROLL
		for (int k = 0; k < AHEAD; k++) {
			if (covered[k]) {
				double weight = b.blends[e + k].weight(entries[k]);
				EACH_CHANNEL sums[c] = fused(weight, b.amplitudes[e + k][c], sums[c]);
			}
		}
	}
}

DEVICE double *ownPixel(const TileArgs &a, const Task &task, int channel) {
	i64 x = task.tile % u32(a.across) * TILE + threadIndex() % TILE, y = task.tile / u32(a.across) * TILE + threadIndex() / TILE;
	return x < a.canvas.width && y < a.canvas.height ? a.canvas.pixel(channel, x, y) : nullptr;
}

DEVICE double *privatePixel(const TileArgs &a, i64 task, int channel) {
	return a.privates + (task * a.canvas.channels + channel) * THREADS + threadIndex();
}

KERNEL(splat_tiles, TileArgs, THREADS) {
	SHARED(Bench, bench, 1);
	u32 shared = a.cursors()[SHARED_TASKS], tasks = shared + a.cursors()[LONE_TASKS];
	for (u32 t = blockX(); t < tasks; t += gridX()) {
		Task task = a.tasks[t < shared ? t : a.maxShared + t - shared];
		int skip = task.part * TASK_EVENTS, n = lesser(int(task.count) - skip, TASK_EVENTS);
		if (t < shared) {
			pickFromLongList(a.entries + task.start, task.count, skip, bench[0]);
		} else {
			sortShortList(a.entries + task.start, n, bench[0]);
		}
		syncBlock();
		prepareEvents(a, n, task.tile % u32(a.across) * TILE, task.tile / u32(a.across) * TILE, bench[0]);
		syncBlock();
		double sums[MAX_CHANNELS] = {};
		sumEvents(a.canvas, n, bench[0], sums);
		EACH_CHANNEL if (c < a.canvas.channels) {
			if (t < shared) {
				*privatePixel(a, t, c) = sums[c];
			} else if (sums[c] != 0) {
				*ownPixel(a, task, c) += sums[c];
			}
		}
	}
}

// The block of a tile's first task adds all of them, for one channel.
KERNEL(add_private_tiles, TileArgs, THREADS) {
	if (u32(blockX()) >= a.cursors()[SHARED_TASKS] || a.tasks[blockX()].part > 0) {
		return;
	}
	Task task = a.tasks[blockX()];
	if (double *pixel = ownPixel(a, task, blockY())) {
		double sum = *pixel;
		for (u32 part = 0; part * TASK_EVENTS < task.count; part++) {
			sum += *privatePixel(a, blockX() + part, blockY());
		}
		*pixel = sum;
	}
}
