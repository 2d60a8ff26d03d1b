#ifndef JFRW_SAMPLERS_CORE_THREAD_REGISTRY_H_
#define JFRW_SAMPLERS_CORE_THREAD_REGISTRY_H_

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/descriptor_thread.h"
#include "base/thread.h"
#include "base/wakeup.h"
#include "recorder/recorder.h"
#include "samplers/core/kernel_thread.h"

namespace jfrw::internal {

// A sampler that keeps something for each thread. All but Poll() is called with
// the registry's lock held, which also guards what the observer keeps.
class ThreadObserver {
 public:
  // `thread` stays where it is until OnRemoved().
  virtual void OnAdded(KernelThread& thread) = 0;
  virtual void OnRemoved(KernelThread& thread) = 0;

  // On `thread` itself, before it exits or loses its identity.
  virtual void OnLeaving(KernelThread& thread) = 0;

  // True if the observer can tell that `thread` has exited, although another
  // thread may have its id by now.
  virtual bool HasExited(const KernelThread& thread) = 0;

  // On the registry's own thread, about every 100 ms.
  virtual void Poll(SteadyClock::time_point now) = 0;

  // After Poll(), if this is the only observer. True if the process is idle,
  // and the observer will notify `wakeup` when that changes. The next Poll() is
  // then up to 10 s away.
  virtual bool Rest(Wakeup& /*wakeup*/) { return false; }

 protected:
  ~ThreadObserver() = default;
};

// The kernel threads of this process, for the samplers of one recorder. A host
// announces the threads that it can, and a thread of ours finds the rest in
// /proc. It does nothing until it has an observer.
//
// Thread-safe. It locks for one thread at a time, so a pass over thousands
// delays none that is starting.
class ThreadRegistry {
 public:
  // `names` may be null.
  ThreadRegistry(Recorder& recorder, const ThreadNameSource* names)
      : recorder_(recorder), names_(names, recorder.memory()) {}
  ~ThreadRegistry() { Stop(); }

  // The floor of its account.
  static size_t PlannedMemory(size_t memory_limit);

  // On success, `observer` has been told of every thread that exists. Call
  // Unobserve() either way. These three must not overlap.
  absl::Status Observe(ThreadObserver& observer);
  void Unobserve(ThreadObserver& observer);
  // Ends our threads, once there is no observer.
  void Stop();

  // Adds the thread if it is new. A null `identity` changes none.
  void Add(pid_t id, std::shared_ptr<const OwnedThread> identity = nullptr);
  // The calling thread loses its identity, and lives on.
  void DetachCurrent();
  void RemoveCurrent();

  std::vector<pid_t> Ids();

  // Calls `visit` with the lock held for each thread, and removes those for
  // which it returns false.
  void ForEach(absl::FunctionRef<bool(KernelThread&)> visit);

  // The same for one thread. False if it is unknown, or has been removed.
  bool Visit(pid_t id, absl::FunctionRef<bool(KernelThread&)> visit);

  // Has /proc listed again, even if the number of threads has not changed.
  void RequestScan() { scan_requested_.store(true); }

  // Where an observer may read /proc.
  DescriptorThread& files() { return *files_; }

  // How many threads the memory limit left out of the last listing.
  size_t refused() const { return refused_.load(); }
  // The most threads at once that the memory limit has left out.
  size_t most_refused() const { return most_refused_.load(); }

 private:
  using Threads = std::map<pid_t, KernelThread>;

  absl::Status Start();
  void Run();
  bool TryToRest();
  // On `files_`. Returns how many threads were new.
  absl::StatusOr<size_t> Scan();

  // These need `mutex_`. Insert() gives null if there is no room.
  KernelThread* Insert(pid_t id);
  void Erase(Threads::iterator entry);
  bool HasExited(const KernelThread& thread);
  // Looks at the next `count` threads in turn, and removes the exited.
  void Reap(size_t count);

  Recorder& recorder_;
  ThreadNames names_;
  std::unique_ptr<DescriptorThread> files_;
  OwnThread thread_;
  Wakeup wakeup_;
  std::atomic<bool> stopping_{false};
  std::atomic<bool> scan_requested_{false};
  std::atomic<size_t> most_refused_{0};
  std::atomic<size_t> refused_{0};  // By the last scan.

  std::mutex poll_mutex_;  // Held during Poll(). Take it before `mutex_`.
  std::mutex mutex_;       // Guards what follows.
  std::vector<ThreadObserver*> observers_;  // Changed with both locks held.
  std::optional<MemoryAccount> account_;    // Set while the registry runs.
  Threads threads_;
  pid_t last_reaped_ = 0;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CORE_THREAD_REGISTRY_H_
