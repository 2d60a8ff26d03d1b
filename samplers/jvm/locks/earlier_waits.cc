#include "samplers/jvm/locks/earlier_waits.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_set.h"
#include "base/fence.h"
#include "base/status.h"
#include "base/thread.h"
#include "samplers/core/pacing.h"

namespace jfrw::jvm {
namespace {

using internal::SteadyClock;

constexpr char kThreadName[] = "jfrw-waits";

jint StateOf(const Vm& vm, jthread thread) {
  jint state = 0;
  vm.jvmti()->GetThreadState(thread, &state);
  return state;
}

constexpr jint kBlocked = JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER;
constexpr jint kParked = JVMTI_THREAD_STATE_PARKED;

}  // namespace

absl::Status EarlierWaits::Find(JNIEnv* jni, const Blockers* blockers) {
  blockers_ = blockers;
  std::vector<jthread> waiting;
  const absl::Cleanup release = [&] {
    for (jthread thread : waiting) jni->DeleteGlobalRef(thread);
  };
  ForEachPlatformThread(jvm_.vm, jni, [&](jthread thread) {
    if ((StateOf(jvm_.vm, thread) & (kBlocked | kParked)) != 0)
      waiting.push_back(jni->NewGlobalRef(thread));
  });
  // Read after the states, so that it has each of those waits that we saw
  // begin.
  absl::flat_hash_set<int64_t> seen;
  waits_.open().VisitAll(
      [&](const JavaWait& wait, auto) { seen.insert(wait.waiter_id); });
  for (jthread thread : waiting) {
    if (thread != nullptr && !seen.contains(IdOfThread(jni, thread)))
      Inspect(jni, thread);
  }
  // A thread may have begun another wait before its earlier one was entered.
  absl::flat_hash_set<int64_t> waiters;
  waits_.open().VisitAll([&](const JavaWait& wait, auto) {
    if (!waiters.insert(wait.waiter_id).second)
      CloseAtLastSight(wait.waiter_id);
  });
  if (polled_.empty()) return absl::OkStatus();
  const auto run = [this] {
    JNIEnv* const own = jvm_.vm.AttachDaemon(kThreadName);
    if (own == nullptr) return;
    internal::NoThrow([&] { Poll(own); });
    jvm_.vm.java_vm()->DetachCurrentThread();
  };
  JFRW_ASSIGN_OR_RETURN(poller_, internal::StartThread(kThreadName, run));
  return absl::OkStatus();
}

void EarlierWaits::Inspect(JNIEnv* jni, jthread thread) {
  const LocalFrame frame(jni);
  const uintptr_t vm_thread = jvm_.threads.Of(jni, thread);
  // First, so that a thread that is then seen blocked cannot go on and exit.
  inspected_.store(vm_thread);
  internal::FullFence();  // The JVM reads the state with a plain load.
  const jint state = StateOf(jvm_.vm, thread);
  jobject monitor = (state & kBlocked) == 0
                        ? nullptr
                        : owners_.monitors().PendingObject(jni, vm_thread, [&] {
                            return jvm_.threads.Of(jni, thread) == vm_thread;
                          });
  inspected_.store(0);
  std::optional<Blockers::Contended> contended;
  OwnerSearch::Result owner;
  if (monitor != nullptr) {
    contended = {monitor, nullptr};
    owner = owners_.Find(vm_thread, monitor);
  } else if ((state & kParked) != 0 && blockers_ != nullptr) {
    contended = blockers_->Of(jni, thread);
  }
  if (!contended) return;

  const bool parked = (state & kBlocked) == 0;
  JavaWait wait = waits_.Describe(jni, thread, contended->lock, parked);
  if (contended->owner != nullptr)
    wait.SetOwner(threads_.Identify(jni, contended->owner));
  if (owner.java_id != 0) wait.SetOwner(threads_.Identify(jni, owner.java_id));
  waits_.AddBlockedWaiter(jni, thread, wait);
  const int64_t id = wait.waiter_id;
  const int64_t now = waits_.open().sampler().Begin();
  const std::optional<JavaWaits::Index> index = waits_.open().Open(wait, now);
  if (!index) return;
  {
    const std::lock_guard lock(mutex_);
    earlier_[id] = {*index, now};
    has_any_.store(true);
  }
  if (owner.unresolved_object != 0)
    owners_.Continue(*index, id, owner.unresolved_object);
  polled_.push_back(
      {id, jni->NewWeakGlobalRef(thread),
       parked ? jni->NewWeakGlobalRef(contended->lock) : nullptr});
}

void EarlierWaits::AwaitInspection() const {
  for (uintptr_t thread = 0;
       (thread = inspected_.load()) != 0 && thread == jvm_.threads.Current();) {
    std::this_thread::yield();
  }
}

std::optional<EarlierWaits::Earlier> EarlierWaits::Take(int64_t waiter_id) {
  if (!has_any_.load()) return std::nullopt;
  const std::lock_guard lock(mutex_);
  const auto node = earlier_.extract(waiter_id);
  has_any_.store(!earlier_.empty());
  return node.empty() ? std::nullopt : std::optional(node.mapped());
}

void EarlierWaits::CloseNow(JNIEnv* jni, jthread thread) {
  const std::optional<Earlier> earlier = Take(IdOfThread(jni, thread));
  if (!earlier) return;
  waits_.open().Close(earlier->index, [&](JavaWait& wait, int64_t since) {
    waits_.Finish(jni, thread, wait, since);
  });
}

void EarlierWaits::CloseAtLastSight(int64_t waiter_id) {
  const std::optional<Earlier> earlier = Take(waiter_id);
  if (!earlier) return;
  waits_.open().Close(earlier->index, [&](JavaWait& wait, int64_t since) {
    if (earlier->last_seen > since)
      waits_.Record(wait, {since, earlier->last_seen});
  });
}

bool EarlierWaits::IsStillWaiting(JNIEnv* jni, const Polled& polled) const {
  const LocalFrame frame(jni);
  jthread thread = jni->NewLocalRef(polled.thread);
  if (thread == nullptr) return false;
  const jint state = StateOf(jvm_.vm, thread);
  if (polled.blocker == nullptr) return (state & kBlocked) != 0;
  return (state & kParked) != 0 &&
         jni->IsSameObject(blockers_->BlockerOf(jni, thread), polled.blocker) !=
             0;
}

void EarlierWaits::Poll(JNIEnv* jni) {
  const auto release = [&](const Polled& polled) {
    jni->DeleteWeakGlobalRef(polled.thread);
    if (polled.blocker != nullptr) jni->DeleteWeakGlobalRef(polled.blocker);
  };
  const auto has_ended = [&](const Polled& polled) {
    const int64_t now = waits_.open().sampler().Begin();
    if (IsStillWaiting(jni, polled)) {
      const std::lock_guard lock(mutex_);
      const auto entry = earlier_.find(polled.waiter_id);
      if (entry != earlier_.end()) {
        entry->second.last_seen = now;
        return false;
      }
    }
    CloseAtLastSight(polled.waiter_id);
    release(polled);
    return true;
  };
  // The end of a wait is known to 1% of its length, from 5 ms to 1 s.
  using namespace std::chrono_literals;
  const auto started = SteadyClock::now();
  for (bool is_last = false; !is_last && !polled_.empty();) {
    is_last = stopping_.load();
    const auto rested =
        internal::Paced(200, [&] { std::erase_if(polled_, has_ended); });
    const auto now = SteadyClock::now();
    const auto period =
        std::clamp<SteadyClock::duration>((now - started) / 100, 5ms, 1s);
    if (!is_last) wakeup_.WaitUntil(std::max(rested, now + period));
  }
  std::ranges::for_each(polled_, release);
}

void EarlierWaits::StopPolling() {
  stopping_.store(true);
  wakeup_.Notify();
  if (poller_.joinable()) poller_.join();
}

}  // namespace jfrw::jvm
