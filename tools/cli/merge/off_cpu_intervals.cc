#include "tools/cli/merge/off_cpu_intervals.h"

#include <optional>
#include <utility>

#include "base/status.h"

namespace jfrw::cli {
namespace {

bool HasExited(const ContextSwitch& switch_out) {
  return switch_out.state == 'X' || switch_out.state == 'x' ||
         switch_out.state == 'Z';
}

class Pairing {
 public:
  using Use = absl::FunctionRef<absl::Status(const OffCpuInterval&)>;

  Pairing(const TidMap& tids, TimeRange window, Use use)
      : window_(window), use_(use) {
    for (const auto& [host_tid, tid] : tids) threads_[host_tid].tid = tid;
  }

  absl::Status Follow(const ContextSwitch& change) {
    if (const auto to = threads_.find(change.to.tid); to != threads_.end())
      JFRW_RETURN_IF_ERROR(Arrive(to->second, change.nanos));
    if (const auto from = threads_.find(change.from.tid);
        from != threads_.end()) {
      Leave(from->second, change);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<UnpairedSwitches> Finish() {
    for (auto& [host_tid, thread] : threads_) {
      if (thread.has_switched)
        JFRW_RETURN_IF_ERROR(Arrive(thread, window_.end));
    }
    return unpaired_;
  }

 private:
  struct Thread {
    int64_t tid = 0;
    bool has_switched = false;
    std::optional<ContextSwitch> switch_out;  // While it is off the CPU.
    bool has_record = false;                  // Of `switch_out`.
  };

  absl::Status Arrive(Thread& thread, int64_t time) {
    if (!std::exchange(thread.has_switched, true))
      return Give({thread.tid, {window_.begin, time}});
    const auto out = std::exchange(thread.switch_out, std::nullopt);
    if (!out || HasExited(*out)) return absl::OkStatus();
    return Give({thread.tid, {out->nanos, time}, &*out});
  }

  void Leave(Thread& thread, const ContextSwitch& change) {
    thread.has_switched = true;
    const bool had_record = std::exchange(thread.has_record, change.is_record);
    if (thread.switch_out) {
      // The kernel writes the record just after the tracepoint, which has the
      // stack and the exact state.
      if (change.is_record && !had_record) return;
      if (!HasExited(*thread.switch_out))
        CountUnpaired({thread.switch_out->nanos, change.nanos});
    }
    thread.switch_out = change;
  }

  void CountUnpaired(TimeRange time) {
    time = time.Within(window_);
    if (time.empty()) return;
    ++unpaired_.count;
    unpaired_.seconds += static_cast<double>(time.end - time.begin) / 1e9;
  }

  absl::Status Give(OffCpuInterval interval) {
    interval.time = interval.time.Within(window_);
    return interval.time.empty() ? absl::OkStatus() : use_(interval);
  }

  const TimeRange window_;
  const Use use_;
  std::map<int64_t, Thread> threads_;  // By perf's tid.
  UnpairedSwitches unpaired_;
};

}  // namespace

OffCpuReason OffCpuInterval::reason() const {
  const char state = switch_out == nullptr ? 'S' : switch_out->state;
  if (state == 'R') return OffCpuReason::kPreempted;
  return state == 'D' ? OffCpuReason::kIo : OffCpuReason::kSleeping;
}

absl::StatusOr<UnpairedSwitches> ForEachInterval(
    const std::string& path, const TidMap& tids, TimeRange window,
    PerfStacks stacks,
    absl::FunctionRef<absl::Status(const OffCpuInterval&)> use) {
  Pairing pairing(tids, window, use);
  JFRW_RETURN_IF_ERROR(ForEachSwitch(
      path,
      [&](int64_t tid) {
        return stacks == PerfStacks::kRead && tids.contains(tid);
      },
      [&](const ContextSwitch& change) { return pairing.Follow(change); }));
  return pairing.Finish();
}

void SwitchInCheck::Observe(const ContextSwitch& change) {
  has_records_ |= change.is_record;
  if (has_records_) return;
  ++switches_;
  tasks_[change.from.tid].has_left = true;
  ++tasks_[change.to.tid].arrivals;
}

// In whole text, a task that arrives twice has left in between. Lost switches
// can break that for a few.
bool SwitchInCheck::LacksSwitchIns() const {
  if (has_records_) return false;
  uint64_t repeated_arrivals = 0;
  for (const auto& [tid, task] : tasks_) {
    if (!task.has_left) repeated_arrivals += task.arrivals - 1;
  }
  return repeated_arrivals >= 2 && repeated_arrivals * 100 >= switches_;
}

}  // namespace jfrw::cli
