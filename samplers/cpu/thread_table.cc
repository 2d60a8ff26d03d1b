#include "samplers/cpu/thread_table.h"

#include <algorithm>
#include <utility>

#include "base/thread.h"
#include "clocks/posix_clock.h"

namespace jfrw::internal {
namespace {

// With its entry, its route and a name of the usual length.
constexpr size_t kBytesPerTimer = sizeof(ThreadTimer) + 256;

}  // namespace

ThreadTable::ThreadTable(Recorder& recorder, SampleWriter& samples,
                         ThreadNames& names, const TimerSettings& settings)
    : recorder_(recorder),
      samples_(samples),
      names_(names),
      settings_(settings),
      random_(ReadNanos(CLOCK_REALTIME)) {}

ThreadTimer* ThreadTable::Arm(pid_t id) {
  auto timer =
      std::make_unique<ThreadTimer>(id, samples_, names_, settings_, random_());
  const auto [entry, is_new] = entries_.try_emplace(id);
  absl::Status status =
      recorder_.memory().Reserve(kBytesPerTimer, "another thread's timer");
  if (status.ok()) {
    status = timer->Arm();
    if (!status.ok()) recorder_.memory().Release(kBytesPerTimer);
  }
  if (status.ok()) {
    entry->second.timer = std::move(timer);
    return entry->second.timer.get();
  }
  if (absl::IsNotFound(status)) {
    entries_.erase(entry);
  } else {
    refusal_ = std::move(status);
    if (is_new) ++settled_.refused;
  }
  return nullptr;
}

void ThreadTable::Drop(Entries::iterator entry) {
  if (const ThreadTimer* const timer = entry->second.timer.get()) {
    settled_.cpu += timer->AccountedCpu();
    ++settled_.estimates;
    recorder_.memory().Release(kBytesPerTimer);
  }
  entries_.erase(entry);
}

void ThreadTable::Reap(size_t count) {
  for (count = std::min(count, entries_.size()); count > 0; --count) {
    auto entry = entries_.upper_bound(last_reaped_);
    if (entry == entries_.end()) entry = entries_.begin();
    last_reaped_ = entry->first;
    const ThreadTimer* const timer = entry->second.timer.get();
    if (timer != nullptr ? !timer->IsAlive() : !ThreadExists(entry->first)) {
      Drop(entry);
    }
  }
}

void ThreadTable::Add(pid_t id, const Thread* identity) {
  const std::lock_guard lock(mutex_);
  if (closed_) return;
  // Threads can leave unannounced faster than the watcher may look. Checking
  // three for each that comes keeps their timers fewer than those in use.
  Reap(3);
  const auto known = entries_.find(id);
  ThreadTimer* timer =
      known == entries_.end() ? nullptr : known->second.timer.get();
  if (timer != nullptr && !timer->IsAlive()) {  // The id was reused.
    Drop(known);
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
  // It stays until it exits, or a scan could count its refusal again.
  if (timer == nullptr) return;
  // The grid's head start stands for the time since the last tick.
  if (const auto cpu = timer->Settle(3 * settings_.tick)) {
    load.ReportThread(id, *cpu, entry->second.usage,
                      [&] { return timer->Identity(); });
  }
  Drop(entry);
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
    if (entry != entries_.end() && !ThreadExists(id)) Drop(entry);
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
  int64_t live_cpu = 0;
  for (const pid_t id : Ids()) {
    const std::lock_guard lock(mutex_);
    const auto entry = entries_.find(id);
    if (entry == entries_.end()) continue;
    ThreadTimer* const timer = entry->second.timer.get();
    if (timer == nullptr) continue;
    const auto cpu = timer->IsAlive() ? timer->Settle(grace) : std::nullopt;
    if (!cpu) {
      Drop(entry);
      continue;
    }
    live_cpu += *cpu;
    if (load != nullptr) {
      load->ReportThread(id, *cpu, entry->second.usage,
                         [&] { return timer->Identity(); });
    }
  }
  // A thread that left during the pass counts twice, until the next pass. That
  // can only delay a report of lost time.
  const std::lock_guard lock(mutex_);
  return {live_cpu + settled_.cpu, settled_.estimates, settled_.refused};
}

size_t ThreadTable::size() const {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

absl::Status ThreadTable::refusal() const {
  const std::lock_guard lock(mutex_);
  return refusal_;
}

void ThreadTable::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  while (!entries_.empty()) Drop(entries_.begin());
}

}  // namespace jfrw::internal
