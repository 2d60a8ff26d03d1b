#ifndef JFRW_RECORDER_BUFFERS_PRODUCER_STATE_H_
#define JFRW_RECORDER_BUFFERS_PRODUCER_STATE_H_

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/static_tls.h"
#include "base/thread.h"
#include "recorder/buffers/block.h"
#include "recorder/types.h"

namespace jfrw::internal {

struct PublishedState;

// This many recorders at once can lease blocks; more use their shared lane.
inline constexpr size_t kLeaseSlots = 8;
inline constexpr uint32_t kLeasedBlockWords = 1024;

// A thread's exclusive use of a block of one recorder. Serials are never
// reused, so an entry that outlives its recorder is never dereferenced.
struct Lease {
  // `serial` if there is a block and its last thread record is this thread's
  // present identity, else 0.
  uint32_t ready_for = 0;
  uint32_t serial = 0;
  Block* block = nullptr;
  uint32_t shared_commits = 0;  // Commits made before getting a block.
};

// Signal handlers use only the atomics, unless they interrupt no commit.
struct ProducerState {
  Lease leases[kLeaseSlots];
  std::atomic<const Thread*> identity{nullptr};
  std::atomic<PublishedState*> published{nullptr};
  // Sends a commit that interrupts another to the signal lane.
  std::atomic<bool> is_committing{false};
  uint64_t callback_of = 0;  // See CallbackScope.
  pid_t os_id = 0;
  KernelThreadName name;
  int64_t name_expires = 0;  // On CLOCK_MONOTONIC_COARSE.
};

// It has no destructor: the writer reclaims the blocks of exited threads.
JFRW_STATIC_TLS extern constinit thread_local ProducerState producer_state;

// Marks the calling thread as committing, for a scope. Async-signal-safe.
class CommitScope {
 public:
  CommitScope() noexcept
      : is_nested_(
            producer_state.is_committing.load(std::memory_order_relaxed)) {
    producer_state.is_committing.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  CommitScope(const CommitScope&) = delete;
  CommitScope& operator=(const CommitScope&) = delete;
  ~CommitScope() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    producer_state.is_committing.store(is_nested_, std::memory_order_relaxed);
  }

  // Whether this is a signal handler that has interrupted a commit.
  bool is_nested() const noexcept { return is_nested_; }

 private:
  const bool is_nested_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_BUFFERS_PRODUCER_STATE_H_
