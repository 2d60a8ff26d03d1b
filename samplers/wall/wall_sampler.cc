#include "samplers/wall/wall_sampler.h"

#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "samplers/core/signal_route.h"
#include "samplers/core/standalone_sampler.h"
#include "samplers/wall/tick_sampler.h"

namespace jfrw {
namespace {

using internal::NoThrow;

// Returns the signal to use.
absl::StatusOr<int> CheckAndClaimSignal(const WallSamplerOptions& options) {
  if (options.interval < kMinWallInterval ||
      options.interval > kMaxWallInterval) {
    return absl::InvalidArgumentError(
        absl::StrCat("the wall-clock interval is ", options.interval.count(),
                     " ns; it must be from 100 us to 1 hour"));
  }
  return internal::ClaimSignal(options.signal);
}

}  // namespace

struct WallSampler::Parts : internal::StandaloneSampler<internal::TickSampler> {
  using StandaloneSampler::StandaloneSampler;
};

absl::Status WallSampler::Check(const WallSamplerOptions& options) noexcept {
  return NoThrow([&] { return CheckAndClaimSignal(options).status(); });
}

absl::StatusOr<std::unique_ptr<WallSampler>> WallSampler::Start(
    Recorder& recorder, const WallSamplerOptions& options) noexcept {
  return NoThrow([&]() -> absl::StatusOr<std::unique_ptr<WallSampler>> {
    if (options.walker == nullptr) {
      return absl::InvalidArgumentError(
          "the wall-clock sampler needs a stack walker");
    }
    WallSamplerOptions settled = options;
    settled.interval = recorder.ConfiguredPeriod(internal::kWallSampleType)
                           .value_or(options.interval);
    JFRW_ASSIGN_OR_RETURN(settled.signal, CheckAndClaimSignal(settled));
    auto parts = std::make_unique<Parts>(recorder);
    JFRW_RETURN_IF_ERROR(parts->Start("wall-clock", settled));
    return std::unique_ptr<WallSampler>(new WallSampler(std::move(parts)));
  });
}

WallSampler::WallSampler(std::unique_ptr<Parts> parts)
    : parts_(std::move(parts)) {}

WallSampler::~WallSampler() {
  Stop();
  if (parts_->IsInForkedChild()) std::ignore = parts_.release();
}

void WallSampler::AddCurrentThread() noexcept { parts_->AddCurrentThread(); }

void WallSampler::RemoveCurrentThread() noexcept {
  parts_->RemoveCurrentThread();
}

void WallSampler::NameThread(const Thread& thread) noexcept {
  parts_->NameThread(thread);
}

void WallSampler::Stop() noexcept { parts_->Stop(); }

WallSamplerStatistics WallSampler::statistics() const noexcept {
  return parts_->core().samples()->statistics();
}

}  // namespace jfrw
