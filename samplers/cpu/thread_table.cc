#include "samplers/cpu/thread_table.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/thread.h"
#include "clocks/posix_clock.h"

namespace jfrw::internal {
namespace {

// With its entry, its route and a name of the usual length.
constexpr size_t kBytesPerTimer = sizeof(ThreadTimer) + 256;

}  // namespace

ThreadTable::ThreadTable(Recorder& recorder, SampleWriter& samples,
                         const TimerSettings& settings)
    : recorder_(recorder),
      samples_(samples),
      settings_(settings),
      random_(ReadNanos(CLOCK_REALTIME)) {}

ThreadTimer* ThreadTable::Arm(pid_t id) {
  auto timer =
      std::make_unique<ThreadTimer>(id, samples_, settings_, random_());
  Entry& entry = entries_[id];
  absl::Status status =
      recorder_.memory().Reserve(kBytesPerTimer, "another thread's timer");
  if (status.ok()) {
    status = timer->Arm();
    if (!status.ok()) recorder_.memory().Release(kBytesPerTimer);
  }
  if (status.ok()) {
    entry.timer = std::move(timer);
    return entry.timer.get();
  }
  if (absl::IsNotFound(status)) {
    entries_.erase(id);
  } else if (!std::exchange(warned_, true)) {
    recorder_.Log(LogLevel::kWarning,
                  absl::StrCat("some threads are not sampled, and their CPU is "
                               "reported as lost: ",
                               Explain(status)));
  }
  return nullptr;
}

void ThreadTable::Drop(Entries::iterator entry, std::optional<int64_t> cpu) {
  if (const ThreadTimer* const timer = entry->second.timer.get()) {
    departed_.cpu += cpu ? *cpu : timer->AccountedCpu();
    departed_.estimates += cpu ? 0 : 1;
    recorder_.memory().Release(kBytesPerTimer);
  }
  entries_.erase(entry);
}

void ThreadTable::Add(pid_t id, const Thread* identity) {
  const std::lock_guard lock(mutex_);
  if (closed_) return;
  const auto known = entries_.find(id);
  ThreadTimer* timer =
      known == entries_.end() ? nullptr : known->second.timer.get();
  if (timer != nullptr && !timer->IsAlive()) {  // The id was reused.
    Drop(known, std::nullopt);
    timer = nullptr;
  }
  if (timer == nullptr) timer = Arm(id);
  if (timer != nullptr && identity != nullptr) timer->SetIdentity(*identity);
}

void ThreadTable::Remove(pid_t id, const CpuLoad& load) {
  const std::lock_guard lock(mutex_);
  const auto entry = entries_.find(id);
  if (entry == entries_.end()) return;
  ThreadTimer* const timer = entry->second.timer.get();
  // The grid's head start stands for the time since the last tick.
  const auto cpu = timer ? timer->Settle(3 * settings_.tick) : std::nullopt;
  if (cpu) {
    load.ReportThread(id, *cpu, entry->second.usage,
                      [&] { return timer->Identity(); });
  }
  Drop(entry, cpu);
}

std::vector<pid_t> ThreadTable::Ids() const {
  const std::lock_guard lock(mutex_);
  std::vector<pid_t> ids;
  ids.reserve(entries_.size());
  for (const auto& [id, entry] : entries_) ids.push_back(id);
  return ids;
}

size_t ThreadTable::Match(std::span<const pid_t> ids) {
  for (const pid_t id : Ids()) {
    // A listing can skip a thread while others come and go.
    if (std::ranges::binary_search(ids, id)) continue;
    const std::lock_guard lock(mutex_);
    const auto entry = entries_.find(id);
    if (entry != entries_.end() && !ThreadExists(id)) Drop(entry, std::nullopt);
  }
  size_t added = 0;
  bool may_retry = true;
  for (const pid_t id : ids) {
    const std::lock_guard lock(mutex_);
    if (closed_) break;
    const auto entry = entries_.find(id);
    if (entry == entries_.end()) {
      added += Arm(id) != nullptr ? 1 : 0;
    } else if (entry->second.timer == nullptr && may_retry) {
      may_retry = Arm(id) != nullptr;
    }
  }
  return added;
}

ThreadTable::Coverage ThreadTable::Settle(int64_t grace, const CpuLoad* load) {
  Coverage live;
  for (const pid_t id : Ids()) {
    const std::lock_guard lock(mutex_);
    const auto entry = entries_.find(id);
    if (entry == entries_.end()) continue;
    ThreadTimer* const timer = entry->second.timer.get();
    if (timer == nullptr) {
      ++live.refused;
      continue;
    }
    const auto cpu = timer->IsAlive() ? timer->Settle(grace) : std::nullopt;
    if (!cpu) {
      Drop(entry, std::nullopt);
      continue;
    }
    live.cpu += *cpu;
    if (load != nullptr) {
      load->ReportThread(id, *cpu, entry->second.usage,
                         [&] { return timer->Identity(); });
    }
  }
  // A thread that left during the pass counts twice, until the next pass. That
  // can only delay a report of lost time.
  const std::lock_guard lock(mutex_);
  return {live.cpu + departed_.cpu, departed_.estimates, live.refused};
}

size_t ThreadTable::size() const {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

void ThreadTable::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  while (!entries_.empty()) Drop(entries_.begin(), std::nullopt);
}

}  // namespace jfrw::internal
