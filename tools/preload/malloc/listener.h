// Passes calls on to the listener, if there is one. Nothing here allocates,
// waits or changes errno, and all of it works before any constructor has run.
#ifndef JFRW_TOOLS_PRELOAD_MALLOC_LISTENER_H_
#define JFRW_TOOLS_PRELOAD_MALLOC_LISTENER_H_

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "samplers/malloc/hook.h"

namespace jfrw::interposers {

struct ThreadState {
  AllocationCounter counter;
  // The last block that was reported. While it is null, the next one is, even
  // without a listener.
  const void* last_block = nullptr;
  // If not 0, the return address of an interposer that is calling another.
  uintptr_t outer_caller = 0;
  bool is_recording = false;
  bool is_looking_up = false;
};

[[gnu::tls_model(
    "initial-exec")]] inline constinit thread_local ThreadState this_thread;

inline constinit std::atomic<internal::MallocListener*> installed{nullptr};

// In place of Weigh(), if it returns true: nobody is listening. The counter
// stays due, so that a new listener misses no call.
inline bool SkipIfIdle() {
  if (installed.load(std::memory_order_relaxed) != nullptr ||
      this_thread.last_block == nullptr) {
    return false;
  }
  this_thread.counter = {};
  return true;
}

// The sampled blocks that have not been freed.
inline constinit internal::AddressFilter sampled_blocks;

inline bool MayBeSampled(const void* block) {
  return sampled_blocks.MayContain(reinterpret_cast<uintptr_t>(block));
}

// Follows a Count() that returned true, before the allocator is called. Returns
// the weight for ReportAllocation().
uint64_t Weigh(size_t bytes);

// Reports nothing if `block` is null or `weight` is 0.
void ReportAllocation(const void* block, uint64_t weight, uintptr_t caller);

// Before the allocator gets the block back.
void ReportFree(const void* block);

// The same, around a call that may leave the block as it is.
class PendingFree {
 public:
  explicit PendingFree(const void* block);
  PendingFree(const PendingFree&) = delete;
  PendingFree& operator=(const PendingFree&) = delete;

  // Exactly once.
  void End(bool was_freed);

 private:
  internal::MallocListener* listener_ = nullptr;  // Null unless it is sampled.
  internal::MallocListener::Release release_{};
};

}  // namespace jfrw::interposers

#endif  // JFRW_TOOLS_PRELOAD_MALLOC_LISTENER_H_
