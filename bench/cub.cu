// Times CUB on resident values by the rules of `jobrunner bench`, and prints each case's samples in seconds on a line.
//
// usage: cub TYPE:COUNT:BINS...    where 0 bins means a sum
#include <cub/cub.cuh>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <type_traits>
#include <vector>

constexpr int WARM_UPS = 5, ROUNDS = 30, PERIOD = (1 << 20) - 3;

void require(bool holds, const char *failure) {
	if (!holds) {
		std::fprintf(stderr, "cub: %s\n", failure);
		std::exit(1);
	}
}

void must(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorString(status)); }

template <class T> struct Array {
	T *data;
	size_t count;

	explicit Array(size_t count) : count(count) { must(cudaMalloc(&data, count * sizeof(T))); }
	Array(const Array &) = delete;
	~Array() { cudaFree(data); }
};

// Fills the values with a repeated pattern of multiples of unit, and tells note of each multiple and how often it occurs.
template <class T, class Note> void fill(Array<T> &values, int lo, int hi, T unit, Note note) {
	std::mt19937 random(1);
	std::vector<T> pattern(std::min<size_t>(PERIOD, values.count));
	for (size_t i = 0; i < pattern.size(); i++) {
		int64_t k = lo + int(random() % (hi - lo));
		pattern[i] = T(k) * unit;
		note(k, int64_t((values.count - i + pattern.size() - 1) / pattern.size()));
	}
	must(cudaMemcpy(values.data, pattern.data(), pattern.size() * sizeof(T), cudaMemcpyHostToDevice));
	for (size_t done = pattern.size(); done < values.count; done *= 2) {
		must(cudaMemcpy(values.data + done, values.data, std::min(done, values.count - done) * sizeof(T), cudaMemcpyDeviceToDevice));
	}
}

// call takes CUB's scratch memory, its size, and where the result goes. Every run's result is checked.
template <class R, class Call> void measure(const std::vector<R> &want, Call call) {
	Array<R> result(want.size());
	size_t bytes = 0;
	must(call(nullptr, bytes, result.data));
	Array<char> scratch(bytes + 1);
	cudaEvent_t start, end;
	must(cudaEventCreate(&start));
	must(cudaEventCreate(&end));
	std::vector<R> got(want.size());
	for (int round = -WARM_UPS; round < ROUNDS; round++) {
		must(cudaMemsetAsync(result.data, 0, got.size() * sizeof(R)));
		must(cudaEventRecord(start));
		must(call(scratch.data, bytes, result.data));
		must(cudaEventRecord(end));
		must(cudaMemcpy(got.data(), result.data, got.size() * sizeof(R), cudaMemcpyDeviceToHost));
		float milliseconds;
		must(cudaEventElapsedTime(&milliseconds, start, end));
		require(got == want, "a result is wrong");
		require(milliseconds > 0, "the clock gave an impossible interval");
		if (round >= 0) {
			std::printf("%.9f%c", milliseconds / 1e3, round + 1 < ROUNDS ? ' ' : '\n');
		}
	}
}

template <class T, class Sum> void sum(int count, int lo, int hi, T unit) {
	Array<T> values(count);
	int64_t total = 0;
	fill(values, lo, hi, unit, [&](int64_t k, int64_t times) { total += k * times; });
	measure(std::vector<Sum>{Sum(total) * unit},
	        [&](void *scratch, size_t &bytes, Sum *out) { return cub::DeviceReduce::Sum(scratch, bytes, values.data, out, count); });
}

// The values run from 0 up to top, in so many steps for each whole number.
template <class T> void histogram(int count, int bins, int top, int steps = 1) {
	using Level = std::conditional_t<std::is_floating_point_v<T>, float, int>;
	Array<T> values(count);
	std::vector<unsigned> want(bins);
	fill(values, 0, top * steps, T(T(1) / steps), [&](int64_t k, int64_t times) { want[k * bins / (top * steps)] += times; });
	measure(want, [&](void *scratch, size_t &bytes, unsigned *out) {
		return cub::DeviceHistogram::HistogramEven(scratch, bytes, values.data, out, bins + 1, Level(0), Level(top), count);
	});
}

int main(int argc, char **argv) {
	for (int i = 1; i < argc; i++) {
		char type[16];
		int count, bins;
		require(std::sscanf(argv[i], "%15[^:]:%d:%d", type, &count, &bins) == 3 && count > 0 && bins >= 0, "usage: cub TYPE:COUNT:BINS...");
		auto is = [&](const char *name) { return std::strcmp(type, name) == 0; };
		if (is("float32")) {
			bins ? histogram<float>(count, bins, 4096, 256) : sum<float, float>(count, -16, 17, 1.0f / 32);
		} else if (is("uint32")) {
			bins ? histogram<uint32_t>(count, bins, 4096) : sum<uint32_t, uint64_t>(count, 0, 4096, 1);
		} else {
			require(bins > 0 && (is("uint8") || is("uint16")), "sums are of float32 or uint32, and histograms also of uint8 or uint16");
			is("uint8") ? histogram<uint8_t>(count, bins, 256) : histogram<uint16_t>(count, bins, 4096);
		}
	}
}
