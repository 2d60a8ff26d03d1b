// Records the waits of native threads, with their stacks and the lock's owner.
#ifndef JFRW_TOOLS_PRELOAD_LOCK_WAITS_H_
#define JFRW_TOOLS_PRELOAD_LOCK_WAITS_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "base/owning_process.h"
#include "base/thread.h"
#include "samplers/core/host.h"
#include "samplers/core/stack_buffers.h"
#include "samplers/lock/open_waits.h"
#include "samplers/native/native_stacks.h"
#include "tools/preload/thread_names.h"

namespace jfrw::preload {

// The lock sampler of a native program. What a waiter calls never allocates,
// since the waiter may be malloc.
class LockWaits final : public internal::Sampler {
 public:
  // On the waiter's stack. It has no destructor, for a thread that is cancelled
  // or exits while it is blocked.
  struct Wait {
    uintptr_t lock = 0;
    const char* class_name = nullptr;
    pid_t owner = 0;  // 0 if it is not known.
    internal::KernelThreadName owner_name;
    int64_t start = kNow;
    bool is_visible = false;
    std::optional<internal::OpenWaitsBase::Index> index;
  };

  // `stacks` must outlive the result.
  static absl::StatusOr<std::shared_ptr<LockWaits>> Start(
      std::shared_ptr<internal::SamplerContext> context,
      const LockSamplerOptions& options, NativeStacks& stacks);

  // False in a forked child's copy, which must not be used.
  bool IsInOwningProcess() const { return process_.IsCurrent(); }

  // Before blocking, with the first three members of `wait` set. Returns false
  // if the wait is likely to be too short to record, and then starts the clock.
  bool Begin(Wait& wait) noexcept;

  // Takes the stack, starts the clock if need be, and lets a flush write the
  // wait. Here and in End(), the stack starts at the caller's caller.
  [[gnu::noinline]] void MakeVisible(Wait& wait) noexcept;

  // Follows each Begin(). Records nothing unless the thread `waited`.
  [[gnu::noinline]] void End(const Wait& wait, bool waited) noexcept;

  void Stop() noexcept override;
  internal::SamplerStatistics statistics() const override {
    return open_.statistics();
  }

 private:
  struct OpenWait {
    Wait wait;
    pid_t waiter;
    internal::KernelThreadName waiter_name;
    RetainedStack stack;
  };

  LockWaits(std::shared_ptr<internal::SamplerContext> context,
            NativeStacks& stacks,
            std::unique_ptr<internal::DescriptorThread> reader);

  // Lends `use` the stack from the caller's caller.
  template <typename Use>
  [[gnu::always_inline]] inline void WithStack(Use use) noexcept;
  // `rest` has the waiter and the stack.
  void Record(LockWait times, const Wait& wait, LockInfo rest) noexcept;
  void WritePending(FlushReason reason);

  const internal::OwningProcess process_;
  const std::shared_ptr<internal::SamplerContext> context_;
  NativeStacks& stacks_;
  internal::StackBuffers buffers_;
  ThreadNames names_;
  internal::OpenWaits<OpenWait> open_;
  Subscription on_flush_;
  std::atomic<bool> stopped_{false};
};

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_LOCK_WAITS_H_
