#include "tools/preload/native_host.h"

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "clocks/posix_clock.h"
#include "samplers/native/native_stacks.h"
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

}  // namespace

class NativeHost::NativeSources final : public internal::Sources {
 public:
  NativeSources(NativeHost& host, std::shared_ptr<NativeStacks> stacks)
      : host_(host), stacks_(std::move(stacks)) {}

  internal::Stacks stacks() const override { return {stacks_, stacks_}; }

  size_t planned_memory() const override {
    return native::Access::FixedBytes(*stacks_);
  }

  absl::StatusOr<std::shared_ptr<internal::Sampler>> StartLockSampler(
      const std::shared_ptr<SamplerContext>& context,
      const LockSamplerOptions& options) override {
    JFRW_ASSIGN_OR_RETURN(locks_, LockWaits::Start(context, options, *stacks_));
    return locks_;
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
  const std::shared_ptr<NativeStacks> stacks_;
  std::shared_ptr<LockWaits> locks_;
};

absl::StatusOr<int> NativeHost::ReserveSignal(int wanted) {
  return preload::ReserveSignal(wanted);
}

absl::StatusOr<std::shared_ptr<internal::Sources>> NativeHost::Prepare(
    const Options& /*options*/) {
  JFRW_ASSIGN_OR_RETURN(auto stacks, NativeStacks::Create());
  native::Access::ReadPerfMap(
      *stacks, absl::StrCat("/tmp/perf-", getpid(), ".map"), loaded_at);
  return std::make_shared<NativeSources>(*this, std::move(stacks));
}

}  // namespace jfrw::preload
