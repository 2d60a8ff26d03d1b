#include "samplers/jvm/alloc/thread_counters.h"

#include <algorithm>
#include <atomic>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "samplers/jvm/hotspot/fault_guard.h"

namespace jfrw::jvm {
namespace {

using std::memory_order_relaxed;

constexpr int64_t kWordSize = 8;

uint64_t* WordAt(uintptr_t address) {
  return reinterpret_cast<uint64_t*>(address);
}

// Another thread's object may have been freed.
[[gnu::no_sanitize_address]] uint64_t LoadWord(uintptr_t address) {
  return __atomic_load_n(WordAt(address), __ATOMIC_RELAXED);
}

[[gnu::no_sanitize_address]] void ReplaceWord(uintptr_t address,
                                              uint64_t expected,
                                              uint64_t value) {
  __sync_bool_compare_and_swap(WordAt(address), expected, value);
}

}  // namespace

std::optional<ThreadCounters> ThreadCounters::Find(const Jvm& jvm,
                                                   int jdk_version) {
  constexpr int kNewestKnown = 25;
  const auto tlab = jvm.structs.Find({"Thread::_tlab"});
  const auto allocated = jvm.structs.Find({"Thread::_allocated_bytes"});
  if (jdk_version > kNewestKnown || !tlab || !allocated) return std::nullopt;
  bool is_complete = true;
  const auto in_tlab = [&](std::string_view name) {
    const auto field =
        jvm.structs.Find({absl::StrCat("ThreadLocalAllocBuffer::", name)});
    is_complete = is_complete && field.has_value();
    return field ? tlab->offset + field->offset : 0;
  };
  ThreadCounters counters;
  counters.allocated_ = allocated->offset;
  // VMStructs omits Thread::_heap_sampler, which is the next member. Its first
  // word is the number of bytes to the next sample, and any value is valid.
  counters.until_sample_ = allocated->offset + kWordSize;
  counters.start_ = in_tlab("_start");
  counters.top_ = in_tlab("_top");
  counters.end_ = in_tlab("_end");
  counters.desired_size_ = in_tlab("_desired_size");
  counters.waste_limit_ = in_tlab("_refill_waste_limit");
  // JDK-8356372 removed _bytes_since_last_sample_point from between these.
  counters.forgets_tlab_ =
      in_tlab("_number_of_refills") - counters.waste_limit_ > 2 * kWordSize;
  counters.forgets_sample_point_ = counters.forgets_tlab_ && jdk_version < 17;
  const int64_t tlab_bytes = allocated->offset - tlab->offset;
  if (!is_complete || tlab_bytes < 14 * kWordSize ||
      tlab_bytes > 16 * kWordSize)
    return std::nullopt;
  return counters;
}

ThreadCounters::Reading ThreadCounters::ReadOnce(
    uintptr_t thread) const noexcept {
  const uint64_t start = LoadWord(thread + start_);
  const uint64_t top = LoadWord(thread + top_);
  const uint64_t end = LoadWord(thread + end_);
  const bool has_tlab = start != 0 && start <= top && top <= end;
  return {
      .allocated = LoadWord(thread + allocated_) + (has_tlab ? top - start : 0),
      .tlab_free = has_tlab ? end - top : 0,
      .tlab_size = LoadWord(thread + desired_size_) * kWordSize,
      .tlab_waste_limit = LoadWord(thread + waste_limit_) * kWordSize};
}

ThreadCounters::Reading ThreadCounters::Read(JNIEnv* jni,
                                             uintptr_t thread) const noexcept {
  // A collector may be retiring the TLAB, and have counted it but not cleared
  // it. Any JNI call waits for that to end, and it happens once for a TLAB.
  const Reading first = ReadOnce(thread);
  jni->ExceptionCheck();
  const Reading second = ReadOnce(thread);
  if (second.allocated == first.allocated) return second;
  jni->ExceptionCheck();
  return ReadOnce(thread);
}

void ThreadCounters::RequestEvent(uintptr_t thread, const Reading& now,
                                  uint64_t gap) const noexcept {
  uint64_t request = gap;
  if (forgets_tlab_ && gap > now.tlab_waste_limit) {
    // Such a JVM falls behind by what it used of one TLAB: about the request at
    // most, or twice that if it forgets the sample point. It cannot fall behind
    // if every object that misses this TLAB is larger than the request.
    const uint64_t tlab = std::max(now.tlab_size, now.tlab_free);
    request =
        std::max({gap / (forgets_sample_point_ ? 3 : 2),
                  gap - std::min(gap, tlab), std::min(gap, now.tlab_free / 2)});
  }
  std::atomic_ref(*WordAt(thread + until_sample_))
      .store(request, memory_order_relaxed);
  if (!forgets_sample_point_) return;
  // This does the work of ThreadLocalAllocBuffer::set_sample_end().
  EndFastPathAfter(thread, request);
  const int64_t since_sample_point = waste_limit_ + 2 * kWordSize;
  std::atomic_ref(*WordAt(thread + since_sample_point))
      .store(std::min(request, now.tlab_free), memory_order_relaxed);
}

void ThreadCounters::EndFastPathAfter(uintptr_t thread,
                                      uint64_t bytes) const noexcept {
  // As the JVM does to set a sample point. The exchange fails if a collector
  // has retired the TLAB meanwhile.
  const uint64_t end = LoadWord(thread + end_);
  const uint64_t top = LoadWord(thread + top_);
  const uint64_t point = top + bytes / kWordSize * kWordSize;
  if (top != 0 && point < end) ReplaceWord(thread + end_, end, point);
}

std::optional<uint64_t> ThreadCounters::RequestFirstEvent(
    const VmThreads& threads, JNIEnv* jni, jthread thread) const {
  const uintptr_t address = threads.Of(jni, thread);
  Reading reading;
  uint64_t until_sample = 0;
  const auto read = [&] {
    reading = ReadOnce(address);
    until_sample = LoadWord(address + until_sample_);
  };
  // The JVM clears the pointer before it frees the thread.
  if (address == 0 || !Guarded(nullptr, read) ||
      threads.Of(jni, thread) != address)
    return std::nullopt;
  // If the thread is freed now, its memory will not be reused with that random
  // value in the same place.
  Guarded(nullptr,
          [&] { ReplaceWord(address + until_sample_, until_sample, 0); });
  return reading.allocated;
}

}  // namespace jfrw::jvm
