#include "samplers/jvm/threads/unmounted_waits.h"

#include <algorithm>
#include <span>

#include "base/status.h"
#include "clocks/posix_clock.h"
#include "samplers/jvm/threads/java_threads.h"

namespace jfrw::jvm {
namespace {

// A tracked thread's word is a serial number over an index over a 1 bit. An
// untracked one's is the start of its last wait over a 0 bit.
constexpr uintptr_t kTrackedBit = 1;

// What the JVM takes for a weak reference, with its share of a block.
constexpr size_t kReferenceBytes = 9;

uint32_t NextSerial() {
  static constinit std::atomic<uint32_t> count{0};
  return ++count;
}

// Null means the calling thread, for which the JVM takes no lock.
uintptr_t ReadWord(jvmtiEnv* jvmti, jthread thread) {
  void* word = nullptr;
  jvmti->GetThreadLocalStorage(thread, &word);
  return reinterpret_cast<uintptr_t>(word);
}

void WriteWord(jvmtiEnv* jvmti, jthread thread, uintptr_t word) {
  jvmti->SetThreadLocalStorage(thread, reinterpret_cast<void*>(word));
}

// For a monitor, some JDKs post the unmount event when the carrier is the
// current thread again.
jthread NullIfCurrent(const Switch& event) {
  jthread current = nullptr;
  event.jvmti->GetCurrentThread(&current);
  return event.jni->IsSameObject(current, event.thread) != 0 ? nullptr
                                                             : event.thread;
}

// Whether the thread has run, has not ended, and has no carrier. It gets one
// before its mount event.
bool IsBetweenMounts(JNIEnv* jni, jthread thread) {
  constexpr char kThread[] = "java/lang/VirtualThread";
  constexpr char kContinuation[] = "jdk/internal/vm/Continuation";
  static const std::array fields = {
      FindField(jni, kThread, "carrierThread", "Ljava/lang/Thread;"),
      FindField(jni, kThread, "cont", "Ljdk/internal/vm/Continuation;"),
      FindField(jni, kContinuation, "tail", "Ljdk/internal/vm/StackChunk;"),
      FindField(jni, kContinuation, "done", "Z")};
  if (std::ranges::count(fields, nullptr) != 0) return false;
  const auto [carrier, cont, tail, done] = fields;
  jobject continuation = jni->GetObjectField(thread, cont);
  return continuation != nullptr &&
         jni->GetObjectField(continuation, tail) != nullptr &&
         jni->GetObjectField(thread, carrier) == nullptr &&
         jni->GetBooleanField(continuation, done) == 0;
}

// Stands for an entry's reference while LocalReference() uses that.
jweak Borrowed() { return reinterpret_cast<jweak>(~uintptr_t{0}); }

}  // namespace

UnmountedWaits::UnmountedWaits(Recorder& recorder)
    : serial_(NextSerial()),
      ceiling_(std::min(recorder.memory_limit() / 16, size_t{1} << 30)),
      account_(recorder.memory(), "unmounted virtual threads", 64 << 10,
               ceiling_) {}

absl::Status UnmountedWaits::Start() {
  JFRW_ASSIGN_OR_RETURN(memory_, internal::Mapping::Anonymous(ceiling_));
  start_ = Now();
  return absl::OkStatus();
}

void UnmountedWaits::Finish() { end_.store(Now()); }

int64_t UnmountedWaits::Now() const {
  return std::min(internal::ReadNanos(CLOCK_MONOTONIC),
                  end_.load(std::memory_order_relaxed));
}

UnmountedWaits::Shard& UnmountedWaits::ShardOf(int64_t java_id) {
  return shards_[static_cast<uint64_t>(java_id) % shards_.size()];
}

std::unique_lock<std::mutex> UnmountedWaits::LockIfAdopting(int64_t java_id) {
  return is_adopting_.load() ? std::unique_lock(ShardOf(java_id).adoption)
                             : std::unique_lock<std::mutex>();
}

UnmountedWaits::Entry* UnmountedWaits::EntryOf(uintptr_t word) const {
  return (word & kTrackedBit) != 0 && word >> 32 == serial_
             ? entries() + (static_cast<uint32_t>(word) >> 1)
             : nullptr;
}

std::optional<int64_t> UnmountedWaits::UntrackedStartOf(uintptr_t word) const {
  const auto start = static_cast<int64_t>(word >> 1);
  if ((word & kTrackedBit) != 0 || start < start_) return std::nullopt;
  return start;
}

uintptr_t UnmountedWaits::Open(JNIEnv* jni, jthread thread, int64_t java_id,
                               int64_t start) {
  Entry* entry = free_.Pop(entries());
  // The account's ceiling is the end of the mapping.
  if (entry == nullptr && account_.TryReserve(sizeof(Entry) + kReferenceBytes))
    entry = entries() + touched_.fetch_add(1);
  if (entry == nullptr) {
    Shard& shard = ShardOf(java_id);
    const std::lock_guard lock(shard.mutex);
    return static_cast<uintptr_t>(shard.sum.Enter(start)) << 1;
  }
  tracked_.fetch_add(1, std::memory_order_relaxed);
  entry->thread.store(jni->NewWeakGlobalRef(thread));
  entry->unclaimed_since.store(start, std::memory_order_release);
  if (end_.load() != INT64_MAX) DeleteReference(jni, *entry);
  return uintptr_t{serial_} << 32 | (entry - entries()) << 1 | kTrackedBit;
}

int64_t UnmountedWaits::CloseUntracked(int64_t java_id, int64_t start) {
  Shard& shard = ShardOf(java_id);
  const std::lock_guard lock(shard.mutex);
  return shard.sum.Leave(start);
}

UnmountedWaits::Wait UnmountedWaits::Mount(const Switch& event) {
  uintptr_t word = ReadWord(event.jvmti, nullptr);
  if (EntryOf(word) == nullptr && !UntrackedStartOf(word)) {
    // Adopt() will not take a mounted thread, but it may be taking this one.
    const auto lock = LockIfAdopting(event.java_id);
    word = ReadWord(event.jvmti, nullptr);
  }
  event.note = word;
  int64_t start = start_;
  if (Entry* const entry = EntryOf(word)) {
    start = entry->unclaimed_since.exchange(0);
  } else if (const std::optional<int64_t> untracked = UntrackedStartOf(word)) {
    start = CloseUntracked(event.java_id, *untracked);
  }
  return start == 0 ? Wait{} : Wait{start, Now()};
}

void UnmountedWaits::Unmount(const Switch& event) {
  Entry* entry = EntryOf(event.note);
  if (entry == nullptr) {
    jthread thread = NullIfCurrent(event);
    const auto lock = LockIfAdopting(event.java_id);
    // Adopt() can take a thread whose unmount event comes late.
    const uintptr_t word = thread == nullptr || UntrackedStartOf(event.note)
                               ? 0
                               : ReadWord(event.jvmti, thread);
    if (const std::optional<int64_t> start = UntrackedStartOf(word))
      CloseUntracked(event.java_id, *start);
    entry = EntryOf(word);
    if (entry == nullptr) {
      return WriteWord(event.jvmti, thread,
                       Open(event.jni, event.thread, event.java_id, Now()));
    }
  }
  entry->unclaimed_since.store(Now(), std::memory_order_release);
}

void UnmountedWaits::End(const Switch& event) {
  const uintptr_t word = ReadWord(event.jvmti, nullptr);
  if (Entry* const entry = EntryOf(word)) {
    Free(event.jni, *entry);
  } else if (const std::optional<int64_t> start = UntrackedStartOf(word)) {
    CloseUntracked(event.java_id, *start);
  }
}

void UnmountedWaits::Adopt(jvmtiEnv* jvmti, JNIEnv* jni, jthread thread) {
  const int64_t java_id = IdOfThread(jni, thread);
  const auto lock = LockIfAdopting(java_id);
  // First, since the JVM frees the storage of a thread that ends.
  const uintptr_t word = ReadWord(jvmti, thread);
  if (EntryOf(word) == nullptr && !UntrackedStartOf(word) &&
      IsBetweenMounts(jni, thread)) {
    WriteWord(jvmti, thread, Open(jni, thread, java_id, start_));
  }
}

jthread UnmountedWaits::LocalReference(JNIEnv* jni, Entry& entry) {
  jweak weak = entry.thread.load();
  if (weak == nullptr ||
      !entry.thread.compare_exchange_strong(weak, Borrowed())) {
    return nullptr;
  }
  jthread thread = jni->NewLocalRef(weak);
  jweak expected = Borrowed();
  if (!entry.thread.compare_exchange_strong(expected, weak))
    jni->DeleteWeakGlobalRef(weak);
  return thread;
}

void UnmountedWaits::DeleteReference(JNIEnv* jni, Entry& entry) {
  jweak weak = entry.thread.exchange(nullptr);
  if (weak != nullptr && weak != Borrowed()) jni->DeleteWeakGlobalRef(weak);
}

void UnmountedWaits::Free(JNIEnv* jni, Entry& entry) {
  entry.unclaimed_since.store(0, std::memory_order_relaxed);
  DeleteReference(jni, entry);
  tracked_.fetch_sub(1, std::memory_order_relaxed);
  free_.Push(entries(), &entry - entries());
}

void UnmountedWaits::ForEachTracked(
    JNIEnv* jni, int64_t least, absl::FunctionRef<void(jthread, Claim)> visit) {
  const int64_t latest = Now() - least;
  for (Entry& entry : std::span(entries(), touched_.load())) {
    int64_t since = entry.unclaimed_since.load();
    if (since == 0 || since > latest) continue;
    const LocalFrame frame(jni);
    jthread thread = LocalReference(jni, entry);
    if (thread == nullptr) {
      // With jdk.trackAllThreads=false, one that nothing can wake is collected.
      if (entry.thread.load() != nullptr &&
          entry.unclaimed_since.compare_exchange_strong(since, 0)) {
        Free(jni, entry);
      }
      continue;
    }
    const auto claim = [&]() -> std::optional<Wait> {
      const int64_t now = Now();
      if (!entry.unclaimed_since.compare_exchange_strong(since, now))
        return std::nullopt;
      return Wait{since, now};
    };
    visit(thread, claim);
  }
}

UnmountedWaits::Sum UnmountedWaits::SumUntracked(bool all) {
  const int64_t now = Now();
  Sum total{.bounds = {now, now}};
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.mutex);
    for (int calls = all ? 2 : 1; calls > 0; --calls) {
      const WaitSum::Sum sum = shard.sum.Advance(now);
      if (sum.time == 0) continue;
      total.time += sum.time;
      total.bounds.start = std::clamp(sum.from, start_, total.bounds.start);
    }
  }
  return total;
}

void UnmountedWaits::Release(JNIEnv* jni) {
  for (Entry& entry : std::span(entries(), touched_.load()))
    DeleteReference(jni, entry);
}

}  // namespace jfrw::jvm
