#include "samplers/jvm/threads/first_mount_waits.h"

#include <algorithm>
#include <span>

#include "clocks/posix_clock.h"
#include "samplers/jvm/threads/virtual_thread_list.h"
#include "samplers/readable.h"

namespace jfrw::jvm {
namespace {

// Null if there is none. No exception is left pending.
jfieldID FindStatic(JNIEnv* jni, jclass type, const char* name,
                    const char* descriptor) {
  jfieldID field =
      type == nullptr ? nullptr : jni->GetStaticFieldID(type, name, descriptor);
  jni->ExceptionClear();
  return field;
}

}  // namespace

void FirstMountWaits::Connect(JNIEnv* jni) {
  const LocalFrame frame(jni);
  jclass thread = VirtualThreadClassIfUsed(vm_, jni);
  if (thread == nullptr) return;
  has_tried_to_connect_ = true;
  jclass ids = FindClass(jni, "java/lang/Thread$ThreadIdentifiers");
  jfieldID address = FindStatic(jni, ids, "NEXT_TID_OFFSET", "J");
  jfieldID pool = FindStatic(jni, thread, "DEFAULT_SCHEDULER",
                             "Ljava/util/concurrent/ForkJoinPool;");
  if (address == nullptr || pool == nullptr) return;
  // The JDK passes it to Unsafe with a null base, so it is an address.
  next_id_ = reinterpret_cast<const std::atomic<int64_t>*>(
      jni->GetStaticLongField(ids, address));
  jobject scheduler = jni->GetStaticObjectField(thread, pool);
  if (scheduler == nullptr ||
      !internal::IsReadable(reinterpret_cast<uintptr_t>(next_id_))) {
    return;
  }
  jclass type = jni->GetObjectClass(scheduler);
  has_submissions_ = jni->GetMethodID(type, "hasQueuedSubmissions", "()Z");
  jni->ExceptionClear();
  count_tasks_ = jni->GetMethodID(type, "getQueuedTaskCount", "()J");
  jni->ExceptionClear();
  if (has_submissions_ != nullptr && count_tasks_ != nullptr)
    scheduler_ = jni->NewGlobalRef(scheduler);
}

bool FirstMountWaits::HasQueue(JNIEnv* jni) const {
  bool has_queue = jni->CallBooleanMethod(scheduler_, has_submissions_) != 0;
  jni->ExceptionClear();
  has_queue = has_queue || jni->CallLongMethod(scheduler_, count_tasks_) > 0;
  jni->ExceptionClear();
  return has_queue;
}

void FirstMountWaits::Poll(JNIEnv* jni) {
  if (!has_tried_to_connect_) Connect(jni);
  const int64_t next_id =
      scheduler_ != nullptr && HasQueue(jni) ? next_id_->load() : 0;
  const int64_t now = internal::ReadNanos(CLOCK_MONOTONIC);
  const std::lock_guard lock(mutex_);
  if (next_id == 0 || last_poll_ == 0) {
    count_ = 0;
  } else if (count_ == 0 || periods_[count_ - 1].next_id != next_id) {
    if (count_ == periods_.size()) {
      // Joins the older half in pairs, which keeps short waits exact.
      const size_t pairs = count_ / 4;
      for (size_t i = 0; i < pairs; ++i)
        periods_[i] = {periods_[2 * i].start, periods_[2 * i + 1].next_id};
      std::shift_left(periods_.begin() + pairs, periods_.end(),
                      static_cast<ptrdiff_t>(pairs));
      count_ -= pairs;
    }
    periods_[count_++] = {last_poll_, next_id};
  }
  last_poll_ = now;
  first_id_without_wait_.store(next_id, std::memory_order_relaxed);
}

void FirstMountWaits::Release(JNIEnv* jni) {
  if (scheduler_ != nullptr) jni->DeleteGlobalRef(scheduler_);
  scheduler_ = nullptr;
}

int64_t FirstMountWaits::WaitOf(int64_t java_id) {
  if (java_id >= first_id_without_wait_.load(std::memory_order_relaxed))
    return 0;
  const std::lock_guard lock(mutex_);
  const auto periods = std::span(periods_).first(count_);
  const auto made =
      std::ranges::upper_bound(periods, java_id, {}, &Period::next_id);
  return made == periods.end() ? 0 : last_poll_ - made->start;
}

}  // namespace jfrw::jvm
