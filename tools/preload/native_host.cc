#include "tools/preload/native_host.h"

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "clocks/posix_clock.h"
#include "samplers/malloc/malloc_sampler.h"
#include "samplers/malloc/native_walk.h"
#include "samplers/native/native_stacks.h"
#include "tools/preload/interpose.h"
#include "tools/preload/lock_waits.h"
#include "tools/preload/locks.h"
#include "tools/preload/signals.h"

namespace jfrw::preload {

namespace {

using internal::SamplerContext;

// On the clock that dates files. An older perf map is that of an earlier
// process with this id, or of this one before an exec.
constinit int64_t loaded_at = 0;

// Before the constructor that starts a recording.
[[gnu::constructor(101)]] void NoteLoadTime() {
  loaded_at = internal::ReadNanos(CLOCK_REALTIME_COARSE);
}

class NativeCallers final : public internal::MallocCallers {
 public:
  explicit NativeCallers(std::shared_ptr<NativeStacks> stacks)
      : stacks_(std::move(stacks)) {}

  void Identify(
      absl::FunctionRef<void(const Thread*, bool)> use) noexcept override {
    use(nullptr, in_own_code);
  }

  WalkResult Walk(uintptr_t return_address,
                  std::span<Frame> frames) noexcept override {
    return internal::WalkNativeFrom(*stacks_, return_address, frames);
  }

 private:
  const std::shared_ptr<NativeStacks> stacks_;
};

}  // namespace

class NativeHost::NativeSources final : public internal::Sources {
 public:
  NativeSources(NativeHost& host, const Options& options,
                std::shared_ptr<NativeStacks> stacks)
      : host_(host), options_(options), stacks_(std::move(stacks)) {}

  internal::Stacks stacks() const override { return {stacks_, stacks_}; }

  size_t planned_memory() const override {
    return native::Access::FixedBytes(*stacks_) +
           (options_.native_memory
                ? internal::PlannedMallocMemory(options_.memory_limit)
                : 0);
  }

  absl::StatusOr<std::shared_ptr<internal::Sampler>> StartLockSampler(
      const std::shared_ptr<SamplerContext>& context,
      const LockSamplerOptions& options) override {
    JFRW_ASSIGN_OR_RETURN(locks_, LockWaits::Start(context, options, *stacks_));
    return locks_;
  }

  absl::StatusOr<std::shared_ptr<internal::Sampler>> StartNativeMemorySampler(
      const std::shared_ptr<SamplerContext>& context,
      uint64_t interval) override {
    return internal::StartMallocSampler(
        context, interval, std::make_unique<NativeCallers>(stacks_));
  }

  absl::Status Subscribe(
      const std::shared_ptr<SamplerContext>& context) override {
    host_.threads_.store(&context->threads);
    WatchLocks(locks_.get());
    return absl::OkStatus();
  }

  void Unsubscribe() override {
    WatchLocks(nullptr);
    host_.threads_.store(nullptr);
  }

 private:
  NativeHost& host_;
  const Options options_;
  const std::shared_ptr<NativeStacks> stacks_;
  std::shared_ptr<LockWaits> locks_;
};

absl::StatusOr<int> NativeHost::ReserveSignal(int wanted) {
  return preload::ReserveSignal(wanted);
}

absl::StatusOr<std::shared_ptr<internal::Sources>> NativeHost::Prepare(
    const Options& options) {
  if (options.allocations) {
    return absl::InvalidArgumentError(
        "options alloc and live are for the Java heap; for malloc, use "
        "nativemem");
  }
  if (options.native_memory && !internal::HasMallocLibrary()) {
    return absl::InvalidArgumentError(
        "option nativemem needs libjfrw_malloc.so; put it first in LD_PRELOAD, "
        "or use jfrw record");
  }
  JFRW_ASSIGN_OR_RETURN(auto stacks, NativeStacks::Create());
  native::Access::ReadPerfMap(
      *stacks, absl::StrCat("/tmp/perf-", getpid(), ".map"), loaded_at);
  return std::make_shared<NativeSources>(*this, options, std::move(stacks));
}

}  // namespace jfrw::preload
