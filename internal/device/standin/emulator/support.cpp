// Settings, random numbers and text.
#include <dlfcn.h>
#include <sys/mman.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "machine.h"

namespace emulator {
namespace {

Dl_info thisLibrary() {
	Dl_info library;
	dladdr(reinterpret_cast<void *>(&thisLibrary), &library);
	return library;
}

// The settings lie beside the library, so that a test and its child process find them alike.
Settings readSettings() {
	Settings s{};
	s.folder = thisLibrary().dli_fname;
	s.folder.erase(s.folder.rfind('/') + 1);
	FILE *file = fopen((s.folder + "settings").c_str(), "re");
	if (!file) throw Refusal{SystemFailure, "the stand-in has no settings in " + s.folder};
	char architecture[32] = "", failOnly[32] = "";
	int count = fscanf(file, "%llu %llu %llu %llu %llu %llu %llu %31s %31s", &s.wave, &s.cards, &s.version, &s.memory,
	                   &s.seed, &s.failCall, &s.lose, architecture, failOnly);
	fclose(file);
	if (count < 8) throw Refusal{SystemFailure, "the stand-in's settings are cut short"};
	s.architecture = architecture;
	s.failOnly = failOnly;
	return s;
}

} // namespace

const Settings &settings() {
	static const Settings read = readSettings();
	return read;
}

// SplitMix64.
u64 random64() {
	static u64 state = settings().seed;
	u64 z = state += 0x9e3779b97f4a7c15;
	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

// All ones is a NaN, which survives being multiplied by zero; but it is also an invalid pixel, which is ignored.
void poison(void *memory, u64 bytes) {
	u64 pattern = random64() % 4 ? random64() | 0x0101010101010101 : ~0ull;
	char *next = static_cast<char *>(memory);
	for (; bytes >= 8; bytes -= 8, next += 8) memcpy(next, &pattern, 8);
	memcpy(next, &pattern, bytes);
}

// reserve returns zeroed memory that costs nothing until it is touched.
char *reserve(u64 bytes) {
	void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (memory == MAP_FAILED) throw Refusal{OutOfMemory, format("the emulator cannot map %llu bytes", bytes)};
	return static_cast<char *>(memory);
}

std::string format(const char *pattern, ...) {
	char text[512];
	va_list arguments;
	va_start(arguments, pattern);
	vsnprintf(text, sizeof text, pattern, arguments);
	va_end(arguments);
	return text;
}

// sourceLines names the line that made a call, and the lines into which that was inlined.
std::string sourceLines(const void *returnAddress) {
	Dl_info library = thisLibrary();
	u64 offset = static_cast<const char *>(returnAddress) - static_cast<char *>(library.dli_fbase) - 1;
	std::string path = library.dli_fname, lines;
	if (path.find('\'') != path.npos) return lines;
	FILE *output = popen(("addr2line -is -e '" + path + format("' %llx 2>/dev/null", offset)).c_str(), "re");
	if (!output) return lines;
	for (char line[256]; fgets(line, sizeof line, output);) {
		if (strncmp(line, "emulator.h", 10) != 0) lines += (lines.empty() ? " at " : " from ") + std::string(line, strcspn(line, " \n"));
	}
	pclose(output);
	return lines;
}

} // namespace emulator
