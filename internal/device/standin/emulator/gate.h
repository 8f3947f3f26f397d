// What every call goes through: the lock, the thread's current card, lost cards and failures on demand.
#pragma once

#include <cstdio>
#include <mutex>

#include "card.h"

namespace emulator {

inline std::mutex lock;
inline std::map<int, Card> cards;
inline thread_local Card *current;
inline thread_local Refusal lastRefusal;

// reasonFor is how the emulator's findings reach a test: as the library's text for a status.
inline const char *reasonFor(int status) { return status == lastRefusal.status ? lastRefusal.reason.c_str() : ""; }

inline void require(bool condition, Status status, const char *otherwise) {
	if (!condition) throw Refusal{status, otherwise};
}

inline Card &cardAt(int index) {
	require(!cards.empty(), NotInitialized, "the library has not been started");
	require(cards.count(index), InvalidDevice, "no such device");
	return cards[index];
}

inline Card &currentCard() {
	require(current, InvalidContext, "no device is current on this thread");
	return *current;
}

inline void checkAlive(const Card &card) {
	if (card.loss.status) throw card.loss;
}

inline void failOnDemand(const std::string &call, Card *card) {
	static u64 count;
	const Settings &s = settings();
	if ((!s.failOnly.empty() && s.failOnly != call) || ++count != s.failCall) return;
	if (FILE *evidence = fopen((s.folder + "failed").c_str(), "we")) fclose(evidence);
	Refusal failure{call.rfind("alloc", 0) == 0 ? OutOfMemory : SystemFailure, "failed on demand"};
	if (s.lose && card) card->lose(failure = {LaunchFailed, "lost on demand"});
	throw failure;
}

// uncounted is a call that is never made to fail.
inline int uncounted(const std::function<void()> &body) {
	std::lock_guard guard(lock);
	try {
		body();
		return 0;
	} catch (const Refusal &refusal) {
		lastRefusal = refusal;
		return refusal.status;
	}
}

inline int onLibrary(const char *call, const std::function<void()> &body) {
	return uncounted([&] {
		failOnDemand(call, nullptr);
		body();
	});
}

inline int onCard(const char *call, const std::function<void(Card &)> &body) {
	return uncounted([&] {
		Card &card = currentCard();
		checkAlive(card);
		failOnDemand(call, &card);
		body(card);
		checkAlive(card);
	});
}

// releasing takes effect even when it fails, so that a leak is always the caller's fault.
inline int releasing(const char *call, const std::function<void(Card &)> &body) {
	return uncounted([&] {
		Card &card = currentCard();
		body(card);
		checkAlive(card);
		failOnDemand(call, &card);
	});
}

} // namespace emulator
