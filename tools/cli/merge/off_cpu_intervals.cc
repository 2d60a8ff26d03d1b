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
    const auto from = threads_.find(change.from.tid);
    // Mission Control 9.1.2 miscounts if one event ends just as another starts.
    const int64_t arrival = change.nanos - (from != threads_.end() ? 1 : 0);
    if (const auto to = threads_.find(change.to.tid); to != threads_.end())
      to->second.switch_in = to->second.switch_in.value_or(arrival);
    if (from == threads_.end()) return absl::OkStatus();
    return Leave(from->second, change);
  }

  absl::StatusOr<UnpairedSwitches> Finish() {
    for (const auto& [host_tid, thread] : threads_) {
      if (thread.switch_out || thread.switch_in)
        JFRW_RETURN_IF_ERROR(Give(thread, INT64_MAX));
    }
    return unpaired_;
  }

 private:
  // With its latest switch out, and the first switch in after that.
  struct Thread {
    int64_t tid = 0;
    std::optional<ContextSwitch> switch_out;
    bool has_record = false;  // Of `switch_out`.
    std::optional<int64_t> switch_in;
  };

  absl::Status Leave(Thread& thread, const ContextSwitch& change) {
    const bool had_record = std::exchange(thread.has_record, change.is_record);
    if (thread.switch_in) {
      JFRW_RETURN_IF_ERROR(Give(thread, change.nanos));
    } else if (thread.switch_out) {
      // The kernel writes the record just after the tracepoint, which has the
      // stack and the exact state.
      if (change.is_record && !had_record) return absl::OkStatus();
      if (!HasExited(*thread.switch_out))
        CountUnpaired({thread.switch_out->nanos, change.nanos});
    }
    thread.switch_out = change;
    thread.switch_in.reset();
    return absl::OkStatus();
  }

  void CountUnpaired(TimeRange time) {
    time = time.Within(window_);
    if (time.empty()) return;
    ++unpaired_.count;
    unpaired_.seconds += static_cast<double>(time.end - time.begin) / 1e9;
  }

  absl::Status Give(const Thread& thread, int64_t next_switch_out) {
    const ContextSwitch* const out =
        thread.switch_out ? &*thread.switch_out : nullptr;
    const TimeRange time =
        window_.Within({out == nullptr ? window_.begin : out->nanos,
                        thread.switch_in.value_or(window_.end)});
    if (time.empty() || (out != nullptr && HasExited(*out)))
      return absl::OkStatus();
    return use_({thread.tid, time, out, next_switch_out});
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
