#ifndef JFRW_SAMPLERS_JVM_LOCKS_OWNER_SEARCH_H_
#define JFRW_SAMPLERS_JVM_LOCKS_OWNER_SEARCH_H_

#include <cstdint>
#include <mutex>
#include <vector>

#include "base/thread.h"
#include "base/wakeup.h"
#include "samplers/jvm/hotspot/monitor_owners.h"
#include "samplers/jvm/locks/java_waits.h"

namespace jfrw::jvm {

// Finds the thread that holds a monitor, at a cost to the waiter that does not
// grow with the number of threads. With lightweight locking, an owner that took
// the monitor uncontended is anonymous, and only its own LockStack tells. The
// waiter looks at the threads that were lately active, and leaves the rest to a
// thread of ours. Any attached thread, once the fault guard is installed.
class OwnerSearch {
 public:
  OwnerSearch(const Jvm& jvm, JavaThreads& threads, JavaWaits& waits)
      : monitors_(jvm.structs), threads_(threads), waits_(waits) {}
  ~OwnerSearch() { Stop(); }

  const MonitorOwners& monitors() const { return monitors_; }

  struct Result {
    int64_t java_id = 0;
    uintptr_t unresolved_object =
        0;  // For Continue(), if the owner is anonymous.
  };
  // For the JavaThread `waiter`, which is entering `object`.
  Result Find(uintptr_t waiter, jobject object);

  // Looks at all threads in the background, and gives the open wait its owner.
  void Continue(JavaWaits::Index index, int64_t waiter_id, uintptr_t object);

  // Later requests are ignored.
  void Stop();

 private:
  struct Request {
    JavaWaits::Index index;
    int64_t waiter_id;
    uintptr_t object;
  };

  int64_t IdAt(uintptr_t address);
  void Run();
  void Serve(const std::vector<Request>& requests);

  const MonitorOwners monitors_;
  JavaThreads& threads_;
  JavaWaits& waits_;
  internal::Wakeup wakeup_;

  std::mutex mutex_;  // Guards what follows.
  std::vector<Request> requests_;
  internal::OwnThread thread_;  // Started by the first request.
  bool stopped_ = false;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_LOCKS_OWNER_SEARCH_H_
