// Records the waits of native threads, with their stacks and the lock's owner.
#ifndef JFRW_TOOLS_PRELOAD_LOCK_WAITS_H_
#define JFRW_TOOLS_PRELOAD_LOCK_WAITS_H_

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/home_process.h"
#include "base/mapping.h"
#include "base/thread.h"
#include "samplers/lock/lock_sampler.h"
#include "samplers/native/native_stacks.h"
#include "tools/preload/thread_names.h"

namespace jfrw::preload {

// Begin() and End() never allocate, since the waiter may be malloc.
class LockWaits {
 public:
  struct Wait {
    int64_t start = 0;
    std::span<Frame> stack;  // Empty if every buffer was in use.
    pid_t owner = 0;
    internal::KernelThreadName owner_name;
  };

  static absl::StatusOr<std::unique_ptr<LockWaits>> Start(
      Recorder& recorder, const LockSamplerOptions& options,
      NativeStacks& stacks);

  // False in a forked child's copy, which must not be used.
  bool IsAtHome() const { return home_.IsCurrent(); }

  // Before blocking. The stack starts at the caller's caller. An `owner` of 0
  // is unknown.
  [[gnu::noinline]] void Begin(pid_t owner, Wait& wait) noexcept;

  // Follows each Begin(). Records nothing unless the thread `waited`.
  void End(const Wait& wait, bool waited, const void* lock,
           std::string_view class_name) noexcept;

  void Stop() {
    sampler_->Stop();
    names_.Stop();
  }

  bool has_recorded() const { return has_recorded_.load(); }

 private:
  static constexpr size_t kBuffers = 1024;

  LockWaits(std::unique_ptr<LockSampler> sampler, NativeStacks& stacks,
            size_t buffer_frames, internal::Mapping buffers,
            std::unique_ptr<internal::DescriptorThread> reader);

  std::span<Frame> TakeBuffer();
  void ReturnBuffer(const Frame* buffer);

  const internal::HomeProcess home_;
  const std::unique_ptr<LockSampler> sampler_;
  NativeStacks& stacks_;
  const size_t buffer_frames_;
  const internal::Mapping buffers_;
  ThreadNames names_;
  std::atomic<bool> has_recorded_{false};
  std::array<std::atomic<uint64_t>, kBuffers / 64> taken_{};  // A bit each.
};

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_LOCK_WAITS_H_
