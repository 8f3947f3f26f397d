// A card's resources, and the order in which its streams' work is done.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "machine.h"

namespace emulator {

// Mark is one recording of an event.
struct Mark {
	bool reached;
	double milliseconds;
};

struct Event {
	bool timed;
	std::shared_ptr<Mark> mark;
};

struct Work {
	u64 serial;
	std::function<void()> run;
	std::shared_ptr<Mark> awaits;
};

struct Stream {
	std::deque<Work> work;
};

struct Module {};

// Handles finds the objects that a card has handed out, and refuses any other.
template <class T> struct Handles {
	std::map<void *, std::unique_ptr<T>> live;

	void *add(T value) {
		auto object = std::make_unique<T>(std::move(value));
		void *handle = object.get();
		live[handle] = std::move(object);
		return handle;
	}
	T &operator[](void *handle) {
		auto found = live.find(handle);
		if (found == live.end()) throw Refusal{InvalidHandle, "the handle is closed, or is not of the thread's current device"};
		return *found->second;
	}
	void remove(void *handle) {
		(*this)[handle];
		live.erase(handle);
	}
};

// Spans maps the start of each allocation to its size.
struct Spans : std::map<const char *, u64> {
	bool cover(const void *address, u64 bytes) const {
		const char *start = static_cast<const char *>(address);
		auto after = upper_bound(start);
		return after != begin() && start + bytes <= std::prev(after)->first + std::prev(after)->second;
	}
	u64 take(const void *address) {
		auto node = extract(static_cast<const char *>(address));
		if (!node) throw Refusal{InvalidValue, "the memory is not allocated"};
		return node.mapped();
	}
	u64 total() const {
		u64 sum = 0;
		for (auto &span : *this) sum += span.second;
		return sum;
	}
};

struct Card {
	Handles<Stream> streams;
	Handles<Event> events;
	Handles<Module> modules;
	Spans memory, pinned;
	Refusal loss;
	u64 serial;
	int users;

	void enqueue(void *stream, std::function<void()> run, std::shared_ptr<Mark> awaits = nullptr) {
		streams[stream].work.push_back({++serial, std::move(run), std::move(awaits)});
	}

	// ready lists the streams whose next work may run, from the oldest work to the newest.
	std::vector<Stream *> ready() const {
		std::vector<Stream *> found;
		for (auto &[handle, stream] : streams.live) {
			if (stream->work.empty()) continue;
			if (auto &awaits = stream->work.front().awaits; !awaits || awaits->reached) found.push_back(stream.get());
		}
		std::sort(found.begin(), found.end(), [](Stream *a, Stream *b) { return a->work.front().serial < b->work.front().serial; });
		return found;
	}

	// Nothing runs until the host waits, so whatever it forgot to wait for has not happened. Then either the newest
	// work goes first, overtaking whatever it forgot to wait for, or the streams are interleaved at random.
	void workUntil(const std::function<bool()> &done) {
		bool newestFirst = random64() % 2;
		while (!done()) {
			std::vector<Stream *> choices = ready();
			if (choices.empty()) return;
			Stream *chosen = newestFirst ? choices.back() : choices[random64() % choices.size()];
			Work work = std::move(chosen->work.front());
			chosen->work.pop_front();
			try {
				work.run();
			} catch (const Refusal &fault) {
				lose(fault);
			}
		}
	}

	void finish(void *stream) {
		workUntil([&work = streams[stream].work] { return work.empty(); });
	}

	void finishAll() {
		workUntil([] { return false; });
	}

	void lose(const Refusal &cause) {
		loss = cause;
		for (auto &[handle, stream] : streams.live) stream->work.clear();
	}
};

} // namespace emulator
