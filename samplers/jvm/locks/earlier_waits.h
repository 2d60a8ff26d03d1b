#ifndef JFRW_SAMPLERS_JVM_LOCKS_EARLIER_WAITS_H_
#define JFRW_SAMPLERS_JVM_LOCKS_EARLIER_WAITS_H_

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/thread.h"
#include "base/wakeup.h"
#include "samplers/jvm/locks/blockers.h"
#include "samplers/jvm/locks/java_waits.h"
#include "samplers/jvm/locks/owner_search.h"

namespace jfrw::jvm {

// The waits of platform threads that began before the recording. Each counts
// from when it is found. No callback may come at its end, since the thread may
// have parked before our hook was there, so a thread of ours polls them.
class EarlierWaits {
 public:
  EarlierWaits(const Jvm& jvm, JavaThreads& threads, JavaWaits& waits,
               OwnerSearch& owners)
      : jvm_(jvm), threads_(threads), waits_(waits), owners_(owners) {}
  ~EarlierWaits() { StopPolling(); }

  // Once, after the JVM's events are on. `blockers` may be null.
  absl::Status Find(JNIEnv* jni, const Blockers* blockers);

  // On a thread that has just ended a wait whose start we did not see.
  void CloseNow(JNIEnv* jni, jthread thread);
  // For a thread whose earlier wait, if it had one, ended unseen.
  void CloseAtLastSight(int64_t waiter_id);

  // In MonitorContendedEntered: waits while Find() is reading this thread's
  // monitor, which takes microseconds.
  void AwaitInspection() const;

  // The waits stay open.
  void StopPolling();

 private:
  struct Earlier {
    JavaWaits::Index index;
    int64_t last_seen;  // In ticks.
  };
  // The poller's own references to a wait's thread and park blocker.
  struct Polled {
    int64_t waiter_id;
    jweak thread;
    jweak blocker;  // Null for a monitor.
  };

  void Inspect(JNIEnv* jni, jthread thread);
  bool IsStillWaiting(JNIEnv* jni, const Polled& polled) const;
  void Poll(JNIEnv* jni);
  std::optional<Earlier> Take(int64_t waiter_id);

  const Jvm& jvm_;
  JavaThreads& threads_;
  JavaWaits& waits_;
  OwnerSearch& owners_;
  const Blockers* blockers_ = nullptr;
  std::atomic<uintptr_t> inspected_{0};  // A JavaThread.
  std::vector<Polled> polled_;
  internal::OwnThread poller_;
  internal::Wakeup wakeup_;
  std::atomic<bool> stopping_{false};

  std::atomic<bool> has_any_{false};               // Spares waiters the lock.
  std::mutex mutex_;                               // Guards `earlier_`.
  absl::flat_hash_map<int64_t, Earlier> earlier_;  // By the waiter's Java id.
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_LOCKS_EARLIER_WAITS_H_
