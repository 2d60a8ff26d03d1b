#ifndef JFRW_SAMPLERS_JVM_THREADS_UNMOUNTED_WAITS_H_
#define JFRW_SAMPLERS_JVM_THREADS_UNMOUNTED_WAITS_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/free_list.h"
#include "base/mapping.h"
#include "recorder/recorder.h"
#include "samplers/jvm/threads/virtual_threads.h"
#include "samplers/jvm/threads/wait_sum.h"

namespace jfrw::jvm {

// Knows since when each virtual thread has been unmounted. Invariant: each
// moment of that is handed out once, by Mount(), ForEachTracked() or
// SumUntracked(). Times are CLOCK_MONOTONIC in nanoseconds. Thread-safe.
//
// A tracked thread has an entry, from its first unmount to its end, through
// which another thread can find it. An untracked one, for which the memory
// limit had no room, has only a time in its JVMTI thread-local storage.
class UnmountedWaits {
 public:
  struct Wait {
    int64_t start = 0;
    int64_t end = 0;
  };

  explicit UnmountedWaits(Recorder& recorder);

  // Once, just before the events are delivered.
  absl::Status Start();

  // Every wait ends now at the latest.
  void Finish();

  // No later than Finish().
  int64_t Now() const;

  // For the events of those names. A thread's first mount needs no call.
  Wait Mount(const Switch& event);
  void Unmount(const Switch& event);
  void End(const Switch& event);

  // Takes on a virtual thread that has been unmounted since before Start(), and
  // ignores any other. Only until EndAdoption().
  void Adopt(jvmtiEnv* jvmti, JNIEnv* jni, jthread thread);
  void EndAdoption() { is_adopting_.store(false); }

  // Takes the part of a wait up to now. Nothing if the thread has been mounted
  // since the visit began.
  using Claim = absl::FunctionRef<std::optional<Wait>()>;

  // Calls `visit(thread, claim)` for each tracked thread with a part of at
  // least `least` to claim. One thread at a time.
  void ForEachTracked(JNIEnv* jni, int64_t least,
                      absl::FunctionRef<void(jthread, Claim)> visit);

  struct Sum {
    uint64_t time = 0;
    Wait bounds;
  };
  // Takes what the untracked threads have waited. Unless `all`, only those that
  // have been unmounted since before the previous call.
  Sum SumUntracked(bool all);

  size_t tracked() const { return tracked_.load(std::memory_order_relaxed); }

  // Frees the references to threads. After Finish().
  void Release(JNIEnv* jni);

 private:
  struct Entry {
    std::atomic<int64_t> unclaimed_since;  // 0 unless the thread is unmounted.
    std::atomic<jweak> thread;
    std::atomic<uint32_t> next_free;
  };
  struct alignas(64) Shard {
    std::mutex mutex;  // Guards `sum`. Its holders make no call to the JVM.
    WaitSum sum;
    std::mutex adoption;  // Held to use a thread's storage, while adopting.
  };

  Entry* entries() const { return memory_.As<Entry>(); }
  Shard& ShardOf(int64_t java_id);
  std::unique_lock<std::mutex> LockIfAdopting(int64_t java_id);

  // A "word" is what a thread's storage holds. One that an earlier recording
  // left has no entry and no start.
  Entry* EntryOf(uintptr_t word) const;
  std::optional<int64_t> UntrackedStartOf(uintptr_t word) const;
  // Returns the word of a thread without an entry, whose wait begins.
  uintptr_t Open(JNIEnv* jni, jthread thread, int64_t java_id, int64_t start);
  // Ends an untracked wait, and returns the start of its unclaimed part.
  int64_t CloseUntracked(int64_t java_id, int64_t start);

  static jthread LocalReference(JNIEnv* jni, Entry& entry);
  static void DeleteReference(JNIEnv* jni, Entry& entry);
  void Free(JNIEnv* jni, Entry& entry);

  const uint32_t serial_;
  const size_t ceiling_;
  // Pages stay resident once they are touched, so it only grows.
  MemoryAccount account_;
  internal::Mapping memory_;
  int64_t start_ = 0;
  std::atomic<int64_t> end_{INT64_MAX};
  std::atomic<bool> is_adopting_{true};
  alignas(64) internal::FreeList free_;
  std::atomic<uint32_t> touched_{0};
  std::atomic<uint32_t> tracked_{0};
  std::array<Shard, 16> shards_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_THREADS_UNMOUNTED_WAITS_H_
