#include "samplers/cpu/cpu_sampler.h"

#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "samplers/core/signal_route.h"
#include "samplers/core/standalone_sampler.h"
#include "samplers/cpu/timer_sampler.h"

namespace jfrw {
namespace {

using internal::NoThrow;

// Returns the signal to use.
absl::StatusOr<int> CheckAndClaimSignal(const CpuSamplerOptions& options) {
  if (options.interval < kMinCpuInterval ||
      options.interval > kMaxCpuInterval) {
    return absl::InvalidArgumentError(
        absl::StrCat("the interval is ", options.interval.count(),
                     " ns; it must be from 10 us to 1 hour"));
  }
  return internal::ClaimSignal(options.signal);
}

}  // namespace

struct CpuSampler::Parts : internal::StandaloneSampler<internal::TimerSampler> {
  using StandaloneSampler::StandaloneSampler;
};

absl::Status CpuSampler::Check(const CpuSamplerOptions& options) noexcept {
  return NoThrow([&] { return CheckAndClaimSignal(options).status(); });
}

absl::StatusOr<std::unique_ptr<CpuSampler>> CpuSampler::Start(
    Recorder& recorder, const CpuSamplerOptions& options) noexcept {
  return NoThrow([&]() -> absl::StatusOr<std::unique_ptr<CpuSampler>> {
    if (options.walker == nullptr) {
      return absl::InvalidArgumentError("the CPU sampler needs a stack walker");
    }
    CpuSamplerOptions settled = options;
    settled.interval = recorder.ConfiguredPeriod("jdk.ExecutionSample")
                           .value_or(options.interval);
    JFRW_ASSIGN_OR_RETURN(settled.signal, CheckAndClaimSignal(settled));
    auto parts = std::make_unique<Parts>(recorder);
    JFRW_RETURN_IF_ERROR(parts->Start("CPU", settled));
    return std::unique_ptr<CpuSampler>(new CpuSampler(std::move(parts)));
  });
}

CpuSampler::CpuSampler(std::unique_ptr<Parts> parts)
    : parts_(std::move(parts)) {}

CpuSampler::~CpuSampler() {
  Stop();
  // A forked child can neither join the thread nor lock the mutexes.
  if (parts_->IsInForkedChild()) std::ignore = parts_.release();
}

void CpuSampler::AddCurrentThread() noexcept { parts_->AddCurrentThread(); }

void CpuSampler::RemoveCurrentThread() noexcept {
  parts_->RemoveCurrentThread();
}

void CpuSampler::NameThread(const Thread& thread) noexcept {
  parts_->NameThread(thread);
}

CommitResult CpuSampler::CommitDeferred(DeferredSample sample,
                                        const CommitOptions& options) noexcept {
  return parts_->core().samples().CommitDeferred(sample, options);
}

void CpuSampler::CountMistake(const char* problem) const noexcept {
  parts_->core().samples().CountMistake(problem);
}

void CpuSampler::Stop() noexcept { parts_->Stop(); }

CpuSamplerStatistics CpuSampler::statistics() const noexcept {
  return parts_->core().counts();
}

}  // namespace jfrw
