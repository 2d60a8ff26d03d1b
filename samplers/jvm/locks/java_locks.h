#ifndef JFRW_SAMPLERS_JVM_LOCKS_JAVA_LOCKS_H_
#define JFRW_SAMPLERS_JVM_LOCKS_JAVA_LOCKS_H_

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "samplers/jvm/hotspot/jvm.h"
#include "samplers/jvm/hotspot/monitor_owners.h"
#include "samplers/jvm/locks/blockers.h"
#include "samplers/jvm/stacks/java_stacks.h"
#include "samplers/jvm/threads/java_threads.h"
#include "samplers/jvm/threads/virtual_threads.h"
#include "samplers/lock/lock_sampler.h"

namespace jfrw::jvm {

// Feeds a JVM's contended waits to the lock sampler, for one recording. Each
// function runs on the thread that waits.
class JavaLocks final : public MountListener {
 public:
  // With `whole_stacks` a stack starts in Unsafe.park(), and else at the code
  // that asked for the lock.
  JavaLocks(const Jvm& jvm, Recorder& recorder, LockSampler& sampler,
            JavaStacks& stacks, JavaThreads& threads, bool whole_stacks);

  // Directs the JVM's events to `locks`, once the JVM is live; and no longer.
  static absl::Status Subscribe(JNIEnv* jni,
                                const std::shared_ptr<JavaLocks>& locks);
  void Unsubscribe();

  void OnMount(JNIEnv* jni, jthread thread, const Thread& identity) override;
  void OnUnmount(JNIEnv* jni, jthread thread, const Thread& identity) override;

 private:
  // All that is recorded of a wait but its end.
  struct Wait {
    explicit Wait(MemoryBudget& budget) : memory(budget) {}
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;
    ~Wait() { memory.Release(reserved); }

    MemoryBudget& memory;
    size_t reserved = 0;
    int64_t start = 0;
    uint64_t lock = 0;
    bool parked = false;
    std::string class_name;
    JavaThreads::Identity waiter;
    JavaThreads::Identity owner;
    std::vector<Frame> stack;
  };

  // Waits that end in another callback, perhaps on another carrier, by the
  // waiter's Java id.
  struct alignas(64) Shard {
    std::mutex mutex;
    std::unordered_map<int64_t, std::unique_ptr<Wait>> waits;
  };

  static void Park(JNIEnv* jni, jobject unsafe, jboolean absolute, jlong time);
  void OnMonitorBlocked(JNIEnv* jni, jthread thread, jobject object);

  uint64_t IdOfLock(jobject lock) const;
  std::unique_ptr<Wait> Describe(JNIEnv* jni, jthread thread, jobject lock,
                                 uint64_t id, bool parked);
  std::unique_ptr<Wait> DescribePark(JNIEnv* jni, jthread thread,
                                     const Blockers::Contended& blocker,
                                     uint64_t id);
  void TakeStack(Wait& wait);
  JavaThreads::Identity MonitorOwner(JNIEnv* jni, jobject object);
  void Record(LockWait times, const Wait& wait) const;

  void Suspend(int64_t waiter, std::unique_ptr<Wait> wait);
  void Resume(int64_t waiter, bool parked);

  const Jvm& jvm_;
  Recorder& recorder_;
  LockSampler& sampler_;
  JavaStacks& stacks_;
  JavaThreads& threads_;
  const bool whole_stacks_;
  const MonitorOwners owners_;
  bool reads_owners_ = false;  // Set before the first event, like the next.
  const Blockers* blockers_ = nullptr;
  std::array<Shard, 32> shards_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_LOCKS_JAVA_LOCKS_H_
