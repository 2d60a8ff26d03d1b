#ifndef JFRW_SAMPLERS_JVM_LOCKS_JAVA_WAITS_H_
#define JFRW_SAMPLERS_JVM_LOCKS_JAVA_WAITS_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>

#include "absl/container/node_hash_map.h"
#include "samplers/core/host.h"
#include "samplers/jvm/stacks/java_stacks.h"
#include "samplers/jvm/threads/java_threads.h"
#include "samplers/lock/open_waits.h"

namespace jfrw::jvm {

// What is known of a Java thread's wait when it begins.
struct JavaWait {
  // A flag that one thread sets while others read it.
  struct Flag : std::atomic<bool> {
    Flag() = default;
    Flag(Flag&& other) noexcept : std::atomic<bool>(other.load()) {}
  };

  // Once, or more often before the wait is open. `identity` may be null.
  void SetOwner(JavaThreads::Identity identity) {
    owner = std::move(identity);
    has_owner.store(owner != nullptr, std::memory_order_release);
  }

  uint32_t lock = 0;  // Its identity hash.
  bool parked = false;
  bool is_virtual = false;
  Flag has_owner;  // Publishes `owner`, which a search may set late.
  uint32_t reserved_bytes = 0;  // For copies of virtual threads' identities.
  const std::string* class_name = nullptr;
  int64_t waiter_id = 0;
  uintptr_t vm_thread =
      0;  // Where the waiter's stack is, unless it is virtual.
  JavaThreads::Identity owner;
  int64_t owner_id = 0;  // Set if `owner` is missing, or may have an old name.
  // These two are empty if the wait is unlikely to be recorded.
  JavaThreads::Identity waiter;
  RetainedStack stack;
};

// The lock waits of one session in a JVM: describes them, keeps them while they
// are under way, and writes them. Any attached thread.
class JavaWaits {
 public:
  using Index = internal::OpenWaitsBase::Index;

  JavaWaits(const Jvm& jvm, Recorder& recorder, JavaStacks& stacks,
            JavaThreads& threads);

  // Once, before the rest.
  absl::Status Prepare(const LockSamplerOptions& options);

  // All but the owner, the waiter's identity and the stack.
  JavaWait Describe(JNIEnv* jni, jthread thread, jobject lock, bool parked);

  // Whether to take the waiter and its stack now: the wait is likely to be
  // recorded, or they could not be had while it blocks.
  bool NeedsWaiter(const JavaWait& wait) const;

  // Adds them, on the waiter.
  void AddWaiter(JNIEnv* jni, jthread thread, JavaWait& wait);

  // Adds them for another thread, which is blocked.
  void AddBlockedWaiter(JNIEnv* jni, jthread thread, JavaWait& wait);

  // On the waiter, when the wait has ended. What `wait` lacks is taken now, if
  // the sampler picks the wait. `owner` is the thread of `wait.owner_id`, or
  // null.
  void Finish(JNIEnv* jni, jthread thread, const JavaWait& wait, int64_t since,
              jthread owner = nullptr);

  // Writes `wait`, with the stack and the owner in `rest` and `waiter` in place
  // of those that it lacks. Any thread.
  void Record(const JavaWait& wait, LockWait times, LockInfo rest = {},
              JavaThreads::Identity waiter = nullptr);

  // Any thread, attached or not.
  void WritePending(FlushReason reason);

  internal::OpenWaits<JavaWait>& open() { return open_; }
  const internal::OpenWaits<JavaWait>& open() const { return open_; }

 private:
  using Walk = absl::FunctionRef<WalkResult(std::span<Frame>)>;
  using StackUser = absl::FunctionRef<void(std::span<const Frame>)>;

  // Lends `use` what `walk` finds, from the frame at which an event starts.
  void WithStack(bool parked, Walk walk, StackUser use);
  TraceContext ContextOfBlocked(const JavaWait& wait);
  const std::string* ClassNameOf(JNIEnv* jni, jobject lock, uint32_t hash);

  const Jvm& jvm_;
  Recorder& recorder_;
  JavaStacks& stacks_;
  JavaThreads& threads_;
  // A stack then starts in Unsafe.park(), not at the code that wants the lock.
  bool whole_stacks_ = false;

  // A cache without locks. An entry is a lock's hash over the index of its
  // class's name, and publishes that element of `names_by_index_`.
  std::array<std::atomic<uint64_t>, 256> known_locks_{};
  std::array<const std::string*, 256> names_by_index_{};
  MemoryAccount names_account_;
  std::mutex names_mutex_;  // Guards `class_names_`.
  absl::node_hash_map<std::string, size_t> class_names_;  // To the index.

  internal::OpenWaits<JavaWait> open_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_LOCKS_JAVA_WAITS_H_
