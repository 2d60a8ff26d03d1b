#ifndef JFRW_RECORDER_MEMORY_BUDGET_H_
#define JFRW_RECORDER_MEMORY_BUDGET_H_

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <string_view>

#include "absl/status/status.h"

namespace jfrw {

// The part of a recorder's memory limit that is not set aside for buffers. Up
// to four fifths of it can be reserved, directly or through a MemoryAccount.
// The writer's tables use whatever is not reserved, and are cleared to stay
// within that. Thread-safe and async-signal-safe, except Reserve().
class MemoryBudget {
 public:
  explicit MemoryBudget(size_t bytes) : total_(bytes) {}

  bool TryReserve(size_t bytes) noexcept;
  // The same, with an error that says what the memory was `for_what`.
  absl::Status Reserve(size_t bytes, std::string_view for_what);
  // Reserves memory that is allocated already, even if it does not fit.
  void Charge(size_t bytes) noexcept;
  void Release(size_t bytes) noexcept;

  size_t unreserved() const noexcept;

  // The part that can never be reserved.
  size_t least_unreserved() const noexcept {
    return total_ - Reservable(total_);
  }

  // How much of a budget of `bytes` can be reserved.
  static constexpr size_t Reservable(size_t bytes) { return bytes / 5 * 4; }

 private:
  friend class MemoryAccount;

  bool TryPromise(size_t bytes) noexcept;

  const size_t total_;
  std::atomic<size_t> reserved_{0};
  // What is reserved, plus the parts of accounts' floors that are not.
  std::atomic<size_t> promised_{0};
};

// One user's share of a budget. No other user can take the first `floor` bytes.
// From there to `ceiling` it competes for what the budget has left.
// Thread-safe and async-signal-safe, except Reserve().
class MemoryAccount {
 public:
  // `name` is a literal, for errors. The floor is lowered if it would leave
  // the budget too little for declarations; RecorderOptions::planned_memory
  // makes room for it.
  MemoryAccount(MemoryBudget& budget, std::string_view name, size_t floor,
                size_t ceiling = SIZE_MAX) noexcept;
  MemoryAccount(const MemoryAccount&) = delete;
  MemoryAccount& operator=(const MemoryAccount&) = delete;
  // Releases everything.
  ~MemoryAccount();

  bool TryReserve(size_t bytes) noexcept;
  absl::Status Reserve(size_t bytes);
  void Release(size_t bytes) noexcept;

 private:
  size_t PromiseFor(size_t reserved) const {
    return std::max(reserved, floor_);
  }

  MemoryBudget& budget_;
  const std::string_view name_;
  const size_t ceiling_;
  size_t floor_;
  std::atomic<size_t> reserved_{0};
};

}  // namespace jfrw

#endif  // JFRW_RECORDER_MEMORY_BUDGET_H_
