// Kernels that make images of frames.
#include "levels.h"

struct Image {
	u8 *pixels;
	i64 type;

	DEVICE void store(i64 i, double value) const {
		switch (type) { AS_ANY(((T *)pixels)[i] = T(value)) }
	}
};

struct RenderArgs {
	Frames frames;
	Image to;
};

KERNEL(render, RenderArgs, THREADS) {
	if (item() < a.frames.pixels()) {
		a.to.store(blockY() * a.frames.pixels() + item(), loadPixel(a.frames, blockY(), item(), 0).value);
	}
}

struct EqualizeArgs {
	Frames frames;
	Levels levels;
	const u16 *tables;
	Image to;
};

constexpr int EQUALIZE_PIXELS = 16 * THREADS, EQUALIZE_BYTES = 16 * WIDE_LOADS * THREADS;

KERNEL(equalize, EqualizeArgs, THREADS) {
	Scale scale = a.levels.scale(a.frames, blockY());
	const u16 *table = a.tables + blockY() * a.levels.bins;
	i64 pixels = a.frames.pixels(), first = i64(blockX()) * EQUALIZE_PIXELS;
	for (i64 i = first + threadIndex(); i < lesser(first + EQUALIZE_PIXELS, pixels); i += THREADS) {
		double value = loadPixel(a.frames, blockY(), i, 0).value;
		a.to.store(blockY() * pixels + i, isNumber(value) ? table[scale.level(value)] : value);
	}
}

// From bytes, all of them valid, to bytes.
KERNEL(equalize_bytes, EqualizeArgs, THREADS) {
	SHARED(u8, table, 256);
	double value = a.frames.type == INT8 ? i8(threadIndex()) : threadIndex();
	table[threadIndex()] = u8(a.tables[blockY() * a.levels.bins + a.levels.scale(a.frames, blockY()).level(value)]);
	syncBlock();
	i64 first = i64(blockX()) * EQUALIZE_BYTES, count = lesser<i64>(EQUALIZE_BYTES, a.frames.pixels() - first);
	const u8 *from = a.frames.of<u8>(blockY()) + first;
	u8 *to = a.to.pixels + blockY() * a.frames.pixels() + first;
	if (count < EQUALIZE_BYTES || (u64(from) | u64(to)) % 16 != 0) {
		for (int i = threadIndex(); i < count; i += THREADS) {
			to[i] = table[from[i]];
		}
		return;
	}
	auto map = [&](u32 w) { return table[w & 255] | table[w >> 8 & 255] << 8 | table[w >> 16 & 255] << 16 | u32(table[w >> 24]) << 24; };
	u32x4 loaded[WIDE_LOADS];
	UNROLL
	for (int k = 0; k < WIDE_LOADS; k++) {
		loaded[k] = ((const u32x4 *)from)[k * THREADS + threadIndex()];
	}
	UNROLL
	for (int k = 0; k < WIDE_LOADS; k++) {
		((u32x4 *)to)[k * THREADS + threadIndex()] = {map(loaded[k].x), map(loaded[k].y), map(loaded[k].z), map(loaded[k].w)};
	}
}

struct ShrinkArgs {
	Frames frames;
	i64 factor, height;
	Image to;
};

// Valid pixels.
struct BoxSum {
	double sum, count;
};

// A thread adds up a strip of COLUMNS columns, and then the first of each box adds up its strips.
template <int COLUMNS, class SumStrip> DEVICE void shrinkBoxes(const ShrinkArgs &a, SumStrip sumStrip) {
	SHARED(BoxSum, strips, THREADS);
	const Frames &f = a.frames;
	int t = threadIndex(), perBox = int(a.factor) / COLUMNS, perBlock = THREADS / perBox;
	i64 boxes = (f.width + a.factor - 1) / a.factor, blocks = (boxes + perBlock - 1) / perBlock;
	i64 row = blockX() / blocks, box = blockX() % blocks * perBlock + t / perBox, x = box * a.factor + t % perBox * COLUMNS;
	bool inside = t < perBlock * perBox && x < f.width;
	strips[t] = inside ? sumStrip(row * a.factor * f.width + x, int(lesser(a.factor, f.y1 - f.y0 - row * a.factor))) : BoxSum{};
	syncBlock();
	if (inside && t % perBox == 0) {
		BoxSum all = {};
		for (int k = 0; k < perBox; k++) {
			all = {all.sum + strips[t + k].sum, all.count + strips[t + k].count};
		}
		double mean = all.sum / all.count;
		a.to.store((blockY() * a.height + f.y0 / a.factor + row) * boxes + box, isWhole(f) ? roundDown(mean) : mean);
	}
}

KERNEL(shrink, ShrinkArgs, THREADS) {
	shrinkBoxes<1>(a, [&](i64 first, int rows) {
		BoxSum strip = {};
		for (int y = 0; y < rows; y++) {
			double value = loadPixel(a.frames, blockY(), first + y * a.frames.width, 0).value;
			if (isNumber(value)) {
				strip = {strip.sum + value, strip.count + 1};
			}
		}
		return strip;
	});
}

// Unsigned bytes, all of them valid, in rows and boxes that start at multiples of 16.
KERNEL(shrink_bytes, ShrinkArgs, THREADS) {
	shrinkBoxes<16>(a, [&](i64 first, int rows) {
		auto pairs = [](u32 w) { return (w & 0xff00ff) + (w >> 8 & 0xff00ff); };
		const u32x4 *wide = (const u32x4 *)(a.frames.of<u8>(blockY()) + first);
		u32 sum = 0;
		for (int y = 0; y < rows; y++) {
			u32x4 w = wide[y * (a.frames.width / 16)];
			sum += (pairs(w.x) + pairs(w.y) + pairs(w.z) + pairs(w.w)) * 0x10001 >> 16;
		}
		return BoxSum{double(sum), 16.0 * rows};
	});
}
