#ifndef JFRW_SAMPLERS_CORE_STACK_BUFFERS_H_
#define JFRW_SAMPLERS_CORE_STACK_BUFFERS_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <span>

#include "absl/status/status.h"
#include "base/mapping.h"
#include "recorder/recorder.h"

namespace jfrw::internal {

// Room to walk a stack into, for code that cannot allocate and whose own stack
// may be small. A buffer is borrowed for microseconds, and never by a thread
// that is about to block. Only those that were ever needed at once take memory.
class StackBuffers {
 public:
  explicit StackBuffers(Recorder& recorder);

  // Once, before the rest.
  absl::Status Prepare();

  // A buffer, for a scope. Async-signal-safe.
  class Loan {
   public:
    explicit Loan(StackBuffers& from) noexcept;
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() {
      if (busy_ != nullptr) busy_->store(false, std::memory_order_release);
    }

    // One frame more than the recorder keeps, so that it marks a stack which
    // fills them as truncated. Empty if no buffer was free.
    std::span<Frame> frames() const { return frames_; }

   private:
    std::atomic<bool>* busy_ = nullptr;
    std::span<Frame> frames_;
  };

  // The floor of its account.
  static size_t PlannedMemory(size_t memory_limit) {
    return memory_limit / 128;
  }

 private:
  static constexpr size_t kCount = 64;
  struct alignas(64) Buffer {
    std::atomic<bool> busy{false};
    bool is_reserved = false;  // Guarded by `busy`.
  };

  size_t BufferBytes() const { return depth_ * sizeof(Frame); }

  const size_t depth_;
  MemoryAccount account_;
  Mapping frames_;
  std::array<Buffer, kCount> buffers_;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CORE_STACK_BUFFERS_H_
