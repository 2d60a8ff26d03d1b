#ifndef JFRW_SAMPLERS_JVM_THREADS_JAVA_THREADS_H_
#define JFRW_SAMPLERS_JVM_THREADS_JAVA_THREADS_H_

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "samplers/core/host.h"
#include "samplers/jvm/hotspot/jvm.h"
#include "samplers/owned_thread.h"

namespace jfrw::jvm {

inline constexpr char kVirtualGroup[] = "VirtualThreads";

// These read the thread's fields. The name is a string, or null.
jobject NameOfThread(JNIEnv* jni, jthread thread);
int64_t IdOfThread(JNIEnv* jni, jthread thread);

// The platform threads of a JVM, for one session. It writes their starts and
// ends, and gives the registry their identities.
//
// Before JDK 25, listening for the ends of threads triples the cost of a
// virtual one. So it stops once there are carriers. It then learns of an end as
// the kernel's thread exits, or by polling if it did not see that thread start.
//
// Any thread may call it; a function that takes a JNIEnv needs an attached one.
class JavaThreads {
 public:
  using Identity = std::shared_ptr<const internal::OwnedThread>;

  // The floor of its account.
  static size_t PlannedMemory(size_t memory_limit);

  static absl::StatusOr<std::shared_ptr<JavaThreads>> Create(
      const Jvm& jvm, std::shared_ptr<internal::SamplerContext> context);

  // Routes the JVM's thread events to `threads`, and adds those that exist.
  static absl::Status Subscribe(JNIEnv* jni,
                                const std::shared_ptr<JavaThreads>& threads);
  // Frees the references to threads, and takes no more.
  void Unsubscribe();

  // A platform or virtual thread as it is now. Null if the JVM does not say.
  Identity Identify(JNIEnv* jni, jthread thread);

  // The same by Java id. One that we do not follow is taken to be virtual, and
  // has no name. If `jni` is null, the name is the last that was seen.
  Identity Identify(JNIEnv* jni, int64_t java_id);

  // The same as Identify(), nearly always without a JNI call, but the name may
  // be an earlier one. `java_id` is that of `thread`.
  Identity IdentifyQuickly(JNIEnv* jni, jthread thread, int64_t java_id);

  // The calling platform thread as it was last seen. It never waits or
  // allocates, so it gives null if the table stays locked.
  Identity TryIdentifyCurrent() noexcept;

  struct Found {
    uintptr_t vm_thread = 0;
    int64_t java_id = 0;
  };
  // The thread whose JavaThread is `address`, or whose stack holds it.
  Found Find(uintptr_t address);

  // The JavaThread of each.
  std::vector<uintptr_t> VmThreadList();

  // The JavaThreads that have lately started or used a lock, newest first,
  // until `matches` accepts one. Some may have been freed. 0 if none matches.
  template <typename Matches>
  uintptr_t FindRecent(Matches matches) const {
    const size_t newest = recent_count_.load(std::memory_order_relaxed);
    for (size_t age = 1; age <= std::min(newest, recent_.size()); ++age) {
      const uintptr_t thread = recent_[(newest - age) % recent_.size()].load(
          std::memory_order_relaxed);
      if (thread != 0 && matches(thread)) return thread;
    }
    return 0;
  }
  void NoteRecent(uintptr_t vm_thread);

 private:
  struct Watched {
    ~Watched();

    const Vm& vm;
    // Weak, so that a thread whose end we miss can still be collected.
    jweak thread;
    jweak name;
    uintptr_t vm_thread;
    VmThreads::Stack stack;
    Identity identity;
    bool is_polled;  // Its exit runs no code of ours.
  };
  // With the entries of the three maps. The registry counts the identity.
  static constexpr size_t kBytesPerThread = sizeof(Watched) + 136;

  JavaThreads(const Jvm& jvm,
              std::shared_ptr<internal::SamplerContext> context);
  static absl::Status SetThreadEvents(
      const Vm& vm, jvmtiEventMode mode,
      std::initializer_list<jvmtiEvent> events = {JVMTI_EVENT_THREAD_START,
                                                  JVMTI_EVENT_THREAD_END});

  // On the thread itself.
  // `detached` is the Java id that the kernel's thread had before, or 0.
  void OnStart(JNIEnv* jni, jthread thread, int64_t detached);
  void OnEnd(JNIEnv* jni, jthread thread);
  // Has OnExit() called when the kernel's thread exits. Returns the Java id
  // that it was last given on this thread, or 0.
  static int64_t ExpectExit(int64_t java_id);
  void OnExit(int64_t java_id);

  // If a carrier of virtual threads makes the JVM's ThreadEnd costly.
  void StopListeningForEnds(const Identity& started);
  // Writes the end of a thread that is still watched. It needs no JNI.
  void EndUnannounced(int64_t java_id);
  void PollForEnds();

  // These two leave a few local references. A frame of their own would cost
  // each thread 300 bytes for life, and a JVMTI callback has one already.
  Identity Describe(JNIEnv* jni, jthread thread, pid_t os_id) const;
  // A `renamed` thread that has ended meanwhile stays forgotten.
  Identity Watch(JNIEnv* jni, jthread thread, pid_t os_id, bool is_polled,
                 bool renamed = false);
  // Null unless the thread is watched.
  Identity Refresh(JNIEnv* jni, int64_t java_id);
  void Forget(int64_t java_id);
  // Needs `mutex_`. Destroy the result only after unlocking.
  std::shared_ptr<const Watched> Extract(int64_t java_id);

  const Jvm& jvm_;
  const std::shared_ptr<internal::SamplerContext> context_;
  MemoryAccount account_;
  Event<const Thread*, const Thread*> started_;
  Event<const Thread*> ended_;
  std::array<std::atomic<uintptr_t>, 256> recent_{};
  std::atomic<size_t> recent_count_{0};
  std::atomic<bool> polls_for_ends_{false};
  internal::SteadyClock::time_point next_poll_;  // The flush hook's.

  // Guards what follows. Its holders make no JNI call, in which a debugger
  // could suspend them.
  std::mutex mutex_;
  // By Java id.
  absl::flat_hash_map<int64_t, std::shared_ptr<const Watched>> watched_;
  // These point into `watched_`.
  absl::flat_hash_map<uintptr_t, const Watched*> by_vm_thread_;
  std::map<uintptr_t, const Watched*> by_stack_base_;
  // Virtual and ended threads that IdentifyQuickly() has met, by their id.
  std::array<Identity, 32> unwatched_;
  // Ended where no JNI could free their references. The next start does.
  std::vector<std::shared_ptr<const Watched>> unfreed_;
  bool closed_ = false;

  Subscription on_flush_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_THREADS_JAVA_THREADS_H_
