#include "samplers/alloc/allocation_sampler.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/keep_errno.h"
#include "base/owning_process.h"
#include "base/status.h"
#include "samplers/alloc/intervals.h"
#include "samplers/alloc/live_objects.h"

namespace jfrw {

using internal::NoThrow;
using std::memory_order_relaxed;

struct AllocationSampler::State {
  Subscription attachment;  // It keeps the events and memory accounts valid.
  uint64_t interval = 0;
  Event<ClassName, int64_t> sample;
  std::optional<internal::LiveObjects> live;
  std::atomic<uint64_t> samples{0};
  std::atomic<uint64_t> bytes{0};
  std::atomic<bool> is_running{false};
  const internal::OwningProcess process;
  std::mutex stop_mutex;  // Guards the rest.
  Subscription claim;
  Subscription on_dump;
};

absl::Status AllocationSampler::Check(
    const AllocationSamplerOptions& options) noexcept {
  return NoThrow([&] {
    if (options.interval >= 1 && options.interval <= kMaxAllocationInterval)
      return absl::OkStatus();
    return absl::InvalidArgumentError(
        absl::StrCat("the allocation interval is ", options.interval,
                     " bytes; it must be from 1 byte to 1 GiB"));
  });
}

absl::StatusOr<std::unique_ptr<AllocationSampler>> AllocationSampler::Start(
    Recorder& recorder, const AllocationSamplerOptions& options) noexcept {
  return NoThrow([&]() -> absl::StatusOr<std::unique_ptr<AllocationSampler>> {
    JFRW_RETURN_IF_ERROR(Check(options));
    std::unique_ptr<AllocationSampler> sampler(new AllocationSampler);
    JFRW_RETURN_IF_ERROR(sampler->Prepare(recorder, options));
    return sampler;
  });
}

AllocationSampler::AllocationSampler() : state_(std::make_unique<State>()) {}

absl::Status AllocationSampler::Prepare(
    Recorder& recorder, const AllocationSamplerOptions& options) {
  State& state = *state_;
  JFRW_ASSIGN_OR_RETURN(state.attachment,
                        recorder.AttachSampler([this] { Stop(); }));
  const std::lock_guard lock(state.stop_mutex);
  JFRW_ASSIGN_OR_RETURN(state.claim, recorder.ClaimSampling("allocation"));
  state.interval = options.interval;
  JFRW_ASSIGN_OR_RETURN(state.sample,
                        (recorder.DeclareStandard<ClassName, int64_t>(
                            "jdk.ObjectAllocationSample")));
  if (options.live) {
    internal::LiveObjects& live =
        state.live.emplace(recorder, followed_, options.release);
    JFRW_RETURN_IF_ERROR(live.Prepare());
    JFRW_ASSIGN_OR_RETURN(state.on_dump,
                          recorder.OnDump([&live] { live.WriteForDump(); }));
  }
  state.is_running.store(true);
  return absl::OkStatus();
}

AllocationSampler::~AllocationSampler() {
  if (!state_->process.IsCurrent()) {
    [[maybe_unused]] const State* const leaked = state_.release();
    return;  // A thread of the parent may have been changing it.
  }
  Stop();
  // The table needs the attachment, and until that is gone the recorder may
  // call Stop().
  state_->live.reset();
  state_->attachment = {};
}

uint64_t AllocationSampler::Weigh(AllocationCounter& counter,
                                  size_t size) const noexcept {
  if (state_->is_running.load(memory_order_relaxed) && state_->sample.enabled())
    return internal::Intervals::Weigh(counter, size, state_->interval);
  internal::Intervals::Skip(counter, 0);
  return 0;
}

bool AllocationSampler::Record(uint64_t weight,
                               const Allocation& allocation) noexcept {
  State& state = *state_;
  weight = std::min<uint64_t>(weight, INT64_MAX);
  const bool is_written =
      weight != 0 && state.is_running.load(memory_order_relaxed) &&
      state.sample.CommitWith({.stack = allocation.stack,
                               .truncated = allocation.truncated,
                               .thread = allocation.thread,
                               .context = allocation.context},
                              ClassName{allocation.class_name},
                              static_cast<int64_t>(weight));
  if (is_written) {
    state.samples.fetch_add(1, memory_order_relaxed);
    state.bytes.fetch_add(weight, memory_order_relaxed);
  }
  if (!state.live || allocation.id == 0) return is_written;
  const internal::KeepErrno keep_errno;
  NoThrow([&] { state.live->Add(weight, allocation); });
  return is_written;
}

void AllocationSampler::Forget(uint64_t id) noexcept {
  const internal::KeepErrno keep_errno;
  if (state_->live) state_->live->Remove(id);
}

void AllocationSampler::Sweep(absl::FunctionRef<uint64_t(uint64_t)> update,
                              int64_t collected_at) noexcept {
  NoThrow([&] {
    if (state_->live) state_->live->Sweep(update, collected_at);
  });
}

void AllocationSampler::CountLost(uint64_t samples) const noexcept {
  state_->sample.CountLost(samples);
}

void AllocationSampler::CountMistake(const char* problem) const noexcept {
  state_->sample.CountMistake(problem);
}

void AllocationSampler::Stop() noexcept {
  State& state = *state_;
  if (!state.process.IsCurrent()) return;
  NoThrow([&] {
    const std::lock_guard lock(state.stop_mutex);
    if (!state.is_running.exchange(false)) return;
    state.on_dump = {};
    if (state.live) state.live->WriteAndClose();
    state.claim = {};
  });
}

AllocationSamplerStatistics AllocationSampler::statistics() const noexcept {
  AllocationSamplerStatistics counts{state_->samples.load(),
                                     state_->bytes.load()};
  if (state_->live) {
    counts.live_samples = state_->live->count();
    counts.live_bytes = state_->live->weight();
  }
  return counts;
}

}  // namespace jfrw
