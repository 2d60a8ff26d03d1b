#ifndef JFRW_RECORDER_MEMORY_BUDGET_H_
#define JFRW_RECORDER_MEMORY_BUDGET_H_

#include <atomic>
#include <cstddef>
#include <string_view>

#include "absl/status/status.h"

namespace jfrw {

// The part of a recorder's memory limit that is not set aside for buffers.
// Declarations, registered values and samplers reserve from it, up to two
// thirds; the writer's tables use the rest, and are cleared to stay within it.
// Thread-safe and async-signal-safe, except Reserve().
class MemoryBudget {
 public:
  explicit MemoryBudget(size_t bytes) : total_(bytes) {}

  bool TryReserve(size_t bytes) noexcept;
  // The same, with an error that says what the memory was `for_what`.
  absl::Status Reserve(size_t bytes, std::string_view for_what);
  void Release(size_t bytes) noexcept { reserved_.fetch_sub(bytes); }

  size_t unreserved() const noexcept {
    return total_ - reserved_.load(std::memory_order_relaxed);
  }

 private:
  const size_t total_;
  std::atomic<size_t> reserved_{0};
};

}  // namespace jfrw

#endif  // JFRW_RECORDER_MEMORY_BUDGET_H_
