#include "tools/preload/native_host.h"

#include <cstddef>
#include <utility>

#include "base/status.h"
#include "samplers/native/native_stacks.h"
#include "tools/preload/lock_waits.h"
#include "tools/preload/locks.h"
#include "tools/preload/signals.h"

namespace jfrw::preload {

using internal::SamplerContext;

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
  return std::make_shared<NativeSources>(*this, std::move(stacks));
}

}  // namespace jfrw::preload
