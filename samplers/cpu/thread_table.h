#ifndef JFRW_SAMPLERS_CPU_THREAD_TABLE_H_
#define JFRW_SAMPLERS_CPU_THREAD_TABLE_H_

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "recorder/recorder.h"
#include "samplers/cpu/cpu_load.h"
#include "samplers/cpu/thread_timer.h"

namespace jfrw::internal {

// The threads that a sampler knows, and their timers. Thread-safe. It locks for
// one thread at a time, so a pass over thousands holds up none that starts.
class ThreadTable {
 public:
  ThreadTable(Recorder& recorder, SampleWriter& samples, ThreadNames& names,
              const TimerSettings& settings);
  ~ThreadTable() { Close(); }

  // `identity` may be null.
  void Add(pid_t id, const Thread* identity);
  // Also reports the thread's load.
  void Remove(pid_t id, const CpuLoad& load);

  // Adds the threads in `ids`, which is sorted, and drops those that have
  // exited. Returns how many were new.
  size_t Match(std::span<const pid_t> ids);

  struct Coverage {
    // CPU time used by threads while they had a timer, in nanoseconds.
    int64_t cpu = 0;
    // Threads that have left. Their part of that is what was written for them.
    int64_t estimates = 0;
    // Threads that have ever been refused a timer, even if they got one later.
    int64_t refused = 0;
  };
  // Reads every thread's clock; see ThreadTimer::Settle(). Also reports each
  // thread's load to `load`, if that is not null.
  Coverage Settle(int64_t grace, const CpuLoad* load);

  size_t size() const;

  // Why a thread was last refused a timer, or OK if none has been.
  absl::Status refusal() const;

  // Deletes every timer, and adds no more.
  void Close();

 private:
  struct Entry {
    std::unique_ptr<ThreadTimer> timer;  // Null if it was refused.
    CpuLoad::ThreadUsage usage;
  };
  using Entries = std::map<pid_t, Entry>;

  // These need `mutex_`.
  ThreadTimer* Arm(pid_t id);
  void Drop(Entries::iterator entry);
  // Looks at the next `count` entries in turn, and drops the exited.
  void Reap(size_t count);

  std::vector<pid_t> Ids() const;

  Recorder& recorder_;
  SampleWriter& samples_;
  ThreadNames& names_;
  const TimerSettings settings_;

  mutable std::mutex mutex_;  // Guards what follows.
  Entries entries_;
  Coverage settled_;  // All but the CPU time of the threads in `entries_`.
  std::mt19937_64 random_;
  pid_t last_reaped_ = 0;
  absl::Status refusal_;
  bool closed_ = false;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CPU_THREAD_TABLE_H_
