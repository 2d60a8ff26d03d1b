// Ordering for plain accesses, such as those to the JVM's memory or to the data
// of a seqlock. Only FullFence() is an instruction on x86-64.
// Async-signal-safe.
#ifndef JFRW_BASE_FENCE_H_
#define JFRW_BASE_FENCE_H_

#include <atomic>

namespace jfrw::internal {

// ThreadSanitizer ignores fences, and GCC says so. These order only accesses
// that it does not see.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wtsan"
#endif

// Earlier loads come before every later access.
inline void AcquireFence() noexcept {
  std::atomic_thread_fence(std::memory_order_acquire);
}

// Every earlier access comes before later stores.
inline void ReleaseFence() noexcept {
  std::atomic_thread_fence(std::memory_order_release);
}

// Earlier stores also come before later loads.
inline void FullFence() noexcept {
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

#pragma GCC diagnostic pop

}  // namespace jfrw::internal

#endif  // JFRW_BASE_FENCE_H_
