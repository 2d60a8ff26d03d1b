#include "samplers/cpu/cpu_sampler.h"

#include <mutex>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/home_process.h"
#include "base/status.h"
#include "base/thread.h"
#include "clocks/posix_clock.h"
#include "samplers/core/signal_route.h"
#include "samplers/core/thread_names.h"
#include "samplers/cpu/cpu_load.h"
#include "samplers/cpu/sample_writer.h"
#include "samplers/cpu/thread_table.h"
#include "samplers/cpu/thread_watcher.h"

namespace jfrw {
namespace {

// How often the kernel looks at CPU timers.
int64_t KernelTickNanos() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
  return internal::ToNanos(resolution);
}

// Returns the signal to use.
absl::StatusOr<int> Admit(const CpuSamplerOptions& options) {
  if (options.interval < kMinCpuInterval ||
      options.interval > kMaxCpuInterval) {
    return absl::InvalidArgumentError(
        absl::StrCat("the interval is ", options.interval.count(),
                     " ns; it must be from 10 us to 1 hour"));
  }
  return internal::ClaimSignal(options.signal);
}

}  // namespace

absl::Status CpuSampler::Check(const CpuSamplerOptions& options) noexcept {
  return internal::NoThrow([&] { return Admit(options).status(); });
}

struct CpuSampler::Parts {
  Parts(Recorder& recorder, const CpuSamplerOptions& options,
        const internal::TimerSettings& settings,
        const internal::ThreadNameSource* name_source)
      : samples(recorder, options),
        load(recorder),
        names(name_source, recorder.memory()),
        threads(recorder, samples, names, settings),
        watcher(recorder, threads, samples, load, settings) {}

  // Runs `body` unless this is a forked child.
  template <typename Body>
  void AtHome(Body body) const noexcept {
    if (!home.IsCurrent()) return;
    internal::NoThrow([&] {
      body();
      return absl::OkStatus();
    }).IgnoreError();
  }

  const internal::HomeProcess home;
  internal::SampleWriter samples;
  internal::CpuLoad load;
  internal::ThreadNames names;
  internal::ThreadTable threads;
  internal::ThreadWatcher watcher;
  std::mutex stop_mutex;
};

absl::StatusOr<std::unique_ptr<CpuSampler>> CpuSampler::Start(
    Recorder& recorder, const CpuSamplerOptions& options) noexcept {
  return internal::CpuSamplerAccess::Start(recorder, options, nullptr);
}

absl::StatusOr<std::unique_ptr<CpuSampler>> internal::CpuSamplerAccess::Start(
    Recorder& recorder, const CpuSamplerOptions& options,
    const ThreadNameSource* names) noexcept {
  using Parts = CpuSampler::Parts;
  return internal::NoThrow([&]()
                               -> absl::StatusOr<std::unique_ptr<CpuSampler>> {
    if (options.walker == nullptr) {
      return absl::InvalidArgumentError("the CPU sampler needs a stack walker");
    }
    JFRW_ASSIGN_OR_RETURN(const int signal, Admit(options));
    const internal::TimerSettings settings{signal, options.interval.count(),
                                           KernelTickNanos()};
    std::unique_ptr<CpuSampler> sampler(new CpuSampler(
        std::make_unique<Parts>(recorder, options, settings, names)));
    Parts& parts = *sampler->parts_;
    JFRW_RETURN_IF_ERROR(parts.samples.Prepare());
    JFRW_RETURN_IF_ERROR(parts.load.Prepare());
    JFRW_RETURN_IF_ERROR(parts.names.Prepare());
    JFRW_RETURN_IF_ERROR(parts.watcher.Start());
    if (settings.interval < settings.tick) {
      recorder.Log(LogLevel::kWarning,
                   absl::StrCat("the kernel checks CPU timers only every ",
                                static_cast<double>(settings.tick) / 1e6,
                                " ms, so each stack is written several times"));
    }
    return sampler;
  });
}

CpuSampler::CpuSampler(std::unique_ptr<Parts> parts)
    : parts_(std::move(parts)) {}

CpuSampler::~CpuSampler() {
  Stop();
  // A forked child can neither join the thread nor lock the mutexes.
  if (!parts_->home.IsCurrent()) std::ignore = parts_.release();
}

void CpuSampler::AddCurrentThread() noexcept {
  parts_->AtHome(
      [&] { parts_->threads.Add(internal::CurrentThreadId(), nullptr); });
}

void CpuSampler::RemoveCurrentThread() noexcept {
  parts_->AtHome([&] {
    parts_->threads.Remove(internal::CurrentThreadId(), parts_->load);
  });
}

void CpuSampler::NameThread(const Thread& thread) noexcept {
  if (thread.os_id <= 0 || thread.os_id > INT32_MAX) return;
  parts_->AtHome(
      [&] { parts_->threads.Add(static_cast<pid_t>(thread.os_id), &thread); });
}

void CpuSampler::Stop() noexcept {
  parts_->AtHome([&] {
    const std::lock_guard lock(parts_->stop_mutex);
    parts_->watcher.Stop();
    parts_->threads.Close();
  });
}

CpuSamplerStatistics CpuSampler::statistics() const noexcept {
  return parts_->samples.statistics();
}

}  // namespace jfrw
