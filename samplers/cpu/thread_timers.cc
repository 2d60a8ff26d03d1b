#include "samplers/cpu/thread_timers.h"

#include <utility>

#include "clocks/posix_clock.h"
#include "samplers/core/sampler.h"

namespace jfrw::internal {
namespace {

// With its usage, its node in the map and its signal route.
constexpr size_t kBytesPerTimer =
    sizeof(ThreadTimer) + sizeof(CpuLoad::ThreadUsage) + 72;

}  // namespace

size_t ThreadTimers::PlannedMemory(size_t memory_limit) {
  return FloorForThreads(memory_limit, kBytesPerTimer);
}

ThreadTimers::ThreadTimers(Recorder& recorder, SampleWriter& samples,
                           const TimerSettings& settings)
    : samples_(samples),
      settings_(settings),
      account_(recorder.memory(), "another thread's timer",
               PlannedMemory(recorder.memory_limit())),
      random_(ReadNanos(CLOCK_REALTIME)) {}

ThreadTimer& ThreadTimers::MakeTimer(KernelThread& thread, Entry& entry) {
  if (early_ == nullptr || early_->thread() != thread.id())
    return entry.timer.emplace(thread, samples_, settings_, random_());
  const OwnedThread identity = thread.Identity();
  const std::unique_ptr<EarlyTimer> early = std::move(early_);
  early->Stop();
  for (const auto& [ticks, frames, walk, count] : early->samples())
    samples_.Commit(identity.get(), frames, walk, count, ticks);
  samples_.ReportLost(identity.get(), early->lost());
  ThreadTimer& timer =
      entry.timer.emplace(thread, samples_, settings_, early->random());
  timer.Resume(early->progress());
  return timer;
}

bool ThreadTimers::Arm(KernelThread& thread, Entry& entry) {
  if (events_ != nullptr &&
      entry.timer.emplace(thread, samples_, settings_, random_(), events_.get())
          .Arm()
          .ok()) {
    return true;
  }
  absl::Status status = MakeTimer(thread, entry).Arm();
  if (status.ok()) return true;
  entry.timer.reset();
  if (absl::IsNotFound(status)) return true;
  const std::lock_guard lock(mutex_);
  refusal_ = std::move(status);
  return false;
}

void ThreadTimers::Add(KernelThread& thread) {
  const absl::Status room = account_.Reserve(kBytesPerTimer);
  if (room.ok() && Arm(thread, entries_[thread.id()])) return;
  const std::lock_guard lock(mutex_);
  if (!room.ok()) refusal_ = room;
  ++totals_.refused;
}

void ThreadTimers::Remove(const KernelThread& thread) {
  const auto entry = entries_.find(thread.id());
  if (entry == entries_.end()) return;
  if (const std::optional<ThreadTimer>& timer = entry->second.timer) {
    const std::lock_guard lock(mutex_);
    totals_.cpu += timer->AccountedCpu();
    ++totals_.estimates;
  }
  entries_.erase(entry);
  account_.Release(kBytesPerTimer);
}

bool ThreadTimers::HasExited(const KernelThread& thread) const {
  const auto entry = entries_.find(thread.id());
  if (entry == entries_.end()) return false;
  const std::optional<ThreadTimer>& timer = entry->second.timer;
  return timer && !timer->IsAlive();
}

std::optional<int64_t> ThreadTimers::Report(KernelThread& thread, bool is_last,
                                            const CpuLoad* load) {
  const auto entry = entries_.find(thread.id());
  if (entry == entries_.end()) return 0;
  std::optional<ThreadTimer>& timer = entry->second.timer;
  if (!timer) return 0;
  const std::optional<int64_t> cpu =
      timer->IsAlive() ? timer->ReportOverdueExpiries(is_last) : std::nullopt;
  if (cpu && load != nullptr) {
    load->ReportThread(thread.id(), *cpu, entry->second.usage,
                       [&] { return thread.Identity(); });
  }
  return cpu;
}

ThreadTimers::Coverage ThreadTimers::ReportAll(ThreadRegistry& threads,
                                               bool is_last,
                                               const CpuLoad* load) {
  int64_t live_cpu = 0;
  bool may_retry = true;
  threads.ForEach([&](KernelThread& thread) {
    const auto entry = entries_.find(thread.id());
    if (may_retry && entry != entries_.end() && !entry->second.timer)
      may_retry = Arm(thread, entry->second);
    const std::optional<int64_t> cpu = Report(thread, is_last, load);
    live_cpu += cpu.value_or(0);
    return cpu.has_value();
  });
  // A thread that exited during the pass counts twice, until the next pass.
  // That can only delay a report of lost time.
  const std::lock_guard lock(mutex_);
  return {live_cpu + totals_.cpu, totals_.estimates,
          totals_.refused + static_cast<int64_t>(threads.most_refused())};
}

absl::Status ThreadTimers::refusal() const {
  const std::lock_guard lock(mutex_);
  return refusal_;
}

}  // namespace jfrw::internal
