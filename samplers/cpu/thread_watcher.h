#ifndef JFRW_SAMPLERS_CPU_THREAD_WATCHER_H_
#define JFRW_SAMPLERS_CPU_THREAD_WATCHER_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <thread>

#include "base/descriptor_thread.h"
#include "base/wakeup.h"
#include "recorder/recorder.h"
#include "samplers/cpu/cpu_load.h"
#include "samplers/cpu/thread_table.h"

namespace jfrw::internal {

// The sampler's own thread. It finds the threads that nobody announced, and
// compares the process's CPU time with theirs to report what was missed.
class ThreadWatcher {
 public:
  ThreadWatcher(Recorder& recorder, ThreadTable& threads, SampleWriter& samples,
                CpuLoad& load, const TimerSettings& settings)
      : recorder_(recorder),
        threads_(threads),
        samples_(samples),
        load_(load),
        settings_(settings) {}

  // On return, every thread that exists has its timer.
  absl::Status Start();

  // Makes the last reports and joins the thread, if it runs.
  void Stop();

 private:
  void Run();
  // These two read /proc, and so run on `files_`. Scan() returns how many
  // threads were new.
  absl::StatusOr<size_t> Scan();
  void Audit(bool last, bool with_thread_loads);
  // From here, so that the log never runs under a lock or on a thread that is
  // starting.
  void WarnOfRefusal();
  void WarnOfTakenSignal();

  Recorder& recorder_;
  ThreadTable& threads_;
  SampleWriter& samples_;
  CpuLoad& load_;
  const TimerSettings settings_;
  Event<int64_t> unsampled_threads_;
  Wakeup wakeup_;
  std::atomic<bool> stopping_{false};
  std::unique_ptr<DescriptorThread> files_;
  std::thread thread_;

  // The thread's.
  int64_t explained_cpu_ = 0;  // Used before the start, or reported as lost.
  int64_t refused_ = 0;
  bool warned_of_refusal_ = false;
  bool signal_is_ours_ = true;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CPU_THREAD_WATCHER_H_
