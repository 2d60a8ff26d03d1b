#include "samplers/cpu/cpu_sampler.h"

#include <mutex>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/owning_process.h"
#include "base/status.h"
#include "base/thread.h"
#include "samplers/core/signal_route.h"
#include "samplers/core/thread_registry.h"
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

struct CpuSampler::Parts {
  explicit Parts(Recorder& recorder) : threads(recorder, nullptr) {}

  template <typename Body>
  void UnlessForkedChild(Body body) const noexcept {
    if (process.IsCurrent()) NoThrow(body);
  }

  void Stop() {
    const std::lock_guard lock(stop_mutex);
    if (!std::exchange(is_running, false)) return;
    sampler->Stop();
    threads.Stop();
    claim = {};
  }

  const internal::OwningProcess process;
  std::mutex stop_mutex;  // Guards the next two.
  bool is_running = false;
  Subscription claim;
  Subscription attachment;  // It keeps the memory accounts of the rest valid.
  internal::ThreadRegistry threads;
  std::unique_ptr<internal::TimerSampler> sampler;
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
    JFRW_ASSIGN_OR_RETURN(parts->claim, recorder.ClaimSampling("CPU"));
    JFRW_ASSIGN_OR_RETURN(
        parts->attachment,
        recorder.AttachSampler([running = parts.get()] { running->Stop(); }));
    JFRW_ASSIGN_OR_RETURN(
        parts->sampler,
        internal::TimerSampler::Start(recorder, parts->threads, settled));
    const std::lock_guard lock(parts->stop_mutex);
    parts->is_running = true;
    return std::unique_ptr<CpuSampler>(new CpuSampler(std::move(parts)));
  });
}

CpuSampler::CpuSampler(std::unique_ptr<Parts> parts)
    : parts_(std::move(parts)) {}

CpuSampler::~CpuSampler() {
  Stop();
  // A forked child can neither join the thread nor lock the mutexes.
  if (!parts_->process.IsCurrent()) std::ignore = parts_.release();
}

void CpuSampler::AddCurrentThread() noexcept {
  parts_->UnlessForkedChild(
      [&] { parts_->threads.Add(internal::CurrentThreadId()); });
}

void CpuSampler::RemoveCurrentThread() noexcept {
  parts_->UnlessForkedChild([&] { parts_->threads.RemoveCurrent(); });
}

void CpuSampler::NameThread(const Thread& thread) noexcept {
  if (thread.os_id <= 0 || thread.os_id > INT32_MAX) return;
  parts_->UnlessForkedChild([&] {
    parts_->threads.Add(static_cast<pid_t>(thread.os_id),
                        std::make_shared<internal::OwnedThread>(thread));
  });
}

CommitResult CpuSampler::CommitDeferred(DeferredSample sample,
                                        const CommitOptions& options) noexcept {
  return parts_->sampler->samples().CommitDeferred(sample, options);
}

void CpuSampler::CountMistake(const char* problem) const noexcept {
  parts_->sampler->samples().CountMistake(problem);
}

void CpuSampler::Stop() noexcept {
  parts_->UnlessForkedChild([&] { parts_->Stop(); });
}

CpuSamplerStatistics CpuSampler::statistics() const noexcept {
  return parts_->sampler->counts();
}

}  // namespace jfrw
