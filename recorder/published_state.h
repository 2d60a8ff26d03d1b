#ifndef JFRW_RECORDER_PUBLISHED_STATE_H_
#define JFRW_RECORDER_PUBLISHED_STATE_H_

#include <sys/types.h>

#include <atomic>

#include "recorder/buffers/producer_state.h"
#include "recorder/trace_context.h"

namespace jfrw::internal {

// What a thread has set, where a sampler can read it while the thread sleeps.
// Thread-local storage would not do, since a thread's exit frees that. This is
// never freed, and passes to a later thread.
struct PublishedState {
  TraceContext context;
  std::atomic<bool> has_identity{false};  // From SetCurrentThread().
  std::atomic<pid_t> owner{0};            // 0 if it is free.
  PublishedState* next = nullptr;
};

// The calling thread's, or null if it has claimed none. Async-signal-safe.
inline PublishedState* OwnPublishedState() noexcept {
  return producer_state.published.load(std::memory_order_relaxed);
}

[[gnu::cold]] PublishedState* ClaimPublishedStateSlowly() noexcept;

// The same, but null only if memory has run out. Not async-signal-safe.
inline PublishedState* ClaimPublishedState() noexcept {
  PublishedState* const own = OwnPublishedState();
  return own != nullptr ? own : ClaimPublishedStateSlowly();
}

// Null if that thread has claimed none. Async-signal-safe.
const PublishedState* FindPublishedState(pid_t thread) noexcept;

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_PUBLISHED_STATE_H_
