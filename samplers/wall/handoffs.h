#ifndef JFRW_SAMPLERS_WALL_HANDOFFS_H_
#define JFRW_SAMPLERS_WALL_HANDOFFS_H_

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "recorder/recorder.h"
#include "samplers/core/context.h"
#include "samplers/core/thread_names.h"

namespace jfrw::internal {

// What a sleeping thread's signal handler found, so that the sampler can go on
// counting the wait without another signal.
struct Handoff {
  // Copies the text.
  void SetThread(const Thread& identity) noexcept;

  Thread thread;
  RetainedStack stack;
  bool failed = false;
  InterruptedCall call{};
  uintptr_t sp = 0;
  int64_t cpu = 0;  // The thread's clock at the end of the handler.
  NameBuffer name;
  NameBuffer group;
};

// A few of those, which the sampler's thread offers to handlers.
class Handoffs {
 public:
  // In the handler of `thread`: calls `fill` if it has been offered one.
  void Fill(pid_t thread, absl::FunctionRef<void(Handoff&)> fill) noexcept;

  // The rest is for the sampler's thread.

  // Does nothing if none is free.
  void Offer(pid_t thread);
  bool is_full() const { return offered_ == kCount; }

  // Lends `take` each one when it has been filled, and its thread has had time
  // to block again. It withdraws those that are not filled in some 10 ms.
  void Collect(absl::FunctionRef<void(pid_t, Handoff&)> take);

 private:
  static constexpr size_t kCount = 64;
  static constexpr pid_t kFree = 0;
  static constexpr pid_t kFilling = -1;
  static constexpr pid_t kFilled = -2;

  struct Entry {
    std::atomic<pid_t> state{kFree};  // Or the thread that it is offered to.
    bool was_filled = false;          // At the last look.
    pid_t thread = 0;                 // 0 once the offer is too old.
    Handoff handoff;
  };

  std::array<Entry, kCount> entries_;
  size_t offered_ = 0;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_WALL_HANDOFFS_H_
