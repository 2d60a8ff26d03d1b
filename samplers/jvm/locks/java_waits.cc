#include "samplers/jvm/locks/java_waits.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "samplers/jvm/threads/virtual_threads.h"

namespace jfrw::jvm {
namespace {

// What lies between a caller of lock() and the JVM.
bool IsLockingCode(std::string_view class_name) {
  constexpr std::string_view kPrefixes[] = {"java/util/concurrent/locks/",
                                            "java/util/concurrent/Semaphore",
                                            "jdk/internal/misc/",
                                            "sun/misc/Unsafe",
                                            "java/lang/VirtualThread",
                                            "java/lang/System$",
                                            "jdk/internal/vm/"};
  return std::ranges::any_of(kPrefixes, [&](std::string_view each) {
    return class_name.starts_with(each);
  });
}

const Thread* Pointer(const JavaThreads::Identity& identity) {
  return identity == nullptr ? nullptr : &identity->get();
}

}  // namespace

JavaWaits::JavaWaits(const Jvm& jvm, Recorder& recorder, JavaStacks& stacks,
                     JavaThreads& threads)
    : jvm_(jvm),
      recorder_(recorder),
      stacks_(stacks),
      threads_(threads),
      names_account_(recorder.memory(), "the classes of locks", 32 << 10,
                     recorder.memory_limit() / 32),
      open_(recorder) {}

absl::Status JavaWaits::Prepare(const LockSamplerOptions& options) {
  whole_stacks_ = options.park_events;
  return open_.Prepare(options);
}

const std::string* JavaWaits::ClassNameOf(JNIEnv* jni, jobject lock,
                                          uint32_t hash) {
  std::atomic<uint64_t>& known = known_locks_[hash % known_locks_.size()];
  if (const uint64_t entry = known.load(std::memory_order_acquire);
      entry >> 32 == hash && entry != 0) {
    return names_by_index_[static_cast<uint32_t>(entry)];
  }
  std::string name = NameOfClass(jvm_.vm.jvmti(), jni->GetObjectClass(lock));
  const std::lock_guard hold(names_mutex_);
  constexpr size_t kOverhead = 80;
  if (!class_names_.contains(name) &&
      !names_account_.TryReserve(kOverhead + name.size())) {
    name = "[class name lost; raise memlimit]";
  }
  const auto [entry, is_new] =
      class_names_.try_emplace(std::move(name), class_names_.size());
  if (entry->second < names_by_index_.size()) {
    if (is_new) names_by_index_[entry->second] = &entry->first;
    known.store(uint64_t{hash} << 32 | entry->second,
                std::memory_order_release);
  }
  return &entry->first;
}

JavaWait JavaWaits::Describe(JNIEnv* jni, jthread thread, jobject lock,
                             bool parked) {
  // An address would change with each collection.
  jint hash = 0;
  jvm_.vm.jvmti()->GetObjectHashCode(lock, &hash);
  // A virtual thread has no JavaThread of its own.
  const uintptr_t vm_thread = jvm_.threads.Of(jni, thread);
  return {.lock = static_cast<uint32_t>(hash),
          .parked = parked,
          .is_virtual = vm_thread == 0 && IsVirtualThread(jni, thread),
          .class_name = ClassNameOf(jni, lock, hash),
          .waiter_id = IdOfThread(jni, thread),
          .vm_thread = vm_thread};
}

void JavaWaits::WithStack(bool parked, Walk walk, StackUser use) {
  // The recorder marks a stack as truncated if it is given more than it keeps.
  constexpr size_t kMostLockingFrames = 16;
  const size_t most = recorder_.max_stack_depth() + 1 + kMostLockingFrames;
  std::array<Frame, 256> shallow;
  std::vector<Frame> deep;
  std::span<Frame> room =
      std::span(shallow).first(std::min(most, shallow.size()));
  size_t depth = walk(room).depth;
  if (depth == room.size() && depth < most) {
    deep.resize(most);
    depth = walk(room = deep).depth;
  }
  size_t skip = 0;
  std::string storage;
  const auto is_skipped = [&](Frame frame) {
    const std::string_view class_name = stacks_.ClassOf(frame, storage);
    return whole_stacks_ ? class_name.ends_with("/JfrwVirtualPark")
                         : IsLockingCode(class_name);
  };
  while (parked && skip + 1 < std::min(depth, kMostLockingFrames) &&
         is_skipped(room[skip])) {
    ++skip;
  }
  use(room.subspan(skip, depth - skip));
}

bool JavaWaits::NeedsWaiter(const JavaWait& wait) const {
  return wait.is_virtual || open_.sampler().IsLikelyRecorded(wait.lock) ||
         !stacks_.CanWalkOtherThreads();
}

void JavaWaits::AddWaiter(JNIEnv* jni, jthread thread, JavaWait& wait) {
  wait.waiter = threads_.Identify(jni, thread);
  WithStack(
      wait.parked, [&](auto room) { return stacks_.WalkJavaCaller(room); },
      [&](auto frames) { wait.stack = recorder_.RetainStack(frames); });
}

void JavaWaits::AddBlockedWaiter(JNIEnv* jni, jthread thread, JavaWait& wait) {
  wait.waiter = threads_.Identify(jni, thread);
  WithStack(
      wait.parked,
      [&](auto room) {
        return stacks_.WalkBlocked(wait.vm_thread, thread, room);
      },
      [&](auto frames) { wait.stack = recorder_.RetainStack(frames); });
}

void JavaWaits::Record(const JavaWait& wait, LockWait times, LockInfo rest,
                       JavaThreads::Identity waiter) {
  if (wait.waiter != nullptr) waiter = wait.waiter;
  if (waiter == nullptr) waiter = threads_.Identify(nullptr, wait.waiter_id);
  JavaThreads::Identity owner;
  if (wait.has_owner.load(std::memory_order_acquire)) {
    owner = wait.owner;
  } else if (wait.owner_id != 0 && rest.owner == nullptr) {
    owner = threads_.Identify(nullptr, wait.owner_id);
  }
  rest.id = wait.lock;
  rest.class_name = *wait.class_name;
  if (owner != nullptr && rest.owner == nullptr) rest.owner = &owner->get();
  rest.waiter = Pointer(waiter);
  rest.parked = wait.parked;
  if (wait.stack) rest.stack_handle = wait.stack.handle();
  open_.Record(times, rest);
}

void JavaWaits::Finish(JNIEnv* jni, jthread thread, const JavaWait& wait,
                       int64_t since, jthread owner) {
  const std::optional<LockWait> times = open_.sampler().End(since, wait.lock);
  if (!times) return;
  JavaThreads::Identity waiter;
  JavaThreads::Identity holder;
  if ((wait.waiter == nullptr || wait.owner_id != 0) &&
      jni->ExceptionCheck() == 0) {
    if (wait.waiter == nullptr) waiter = threads_.Identify(jni, thread);
    if (wait.owner_id != 0 && owner != nullptr)
      holder = threads_.Identify(jni, owner);
  }
  const TraceContext* const context = &CurrentTraceContext();
  if (wait.stack)
    return Record(wait, *times, {.owner = Pointer(holder), .context = context},
                  waiter);
  WithStack(
      wait.parked, [&](auto room) { return stacks_.WalkJavaCaller(room); },
      [&](auto frames) {
        Record(wait, *times,
               {.owner = Pointer(holder), .stack = frames, .context = context},
               waiter);
      });
}

TraceContext JavaWaits::ContextOfBlocked(const JavaWait& wait) {
  if (!recorder_.writes_trace_context()) return {};
  if (wait.is_virtual) return UnmountedContextOf(wait.waiter_id);
  return internal::TraceContextOf(static_cast<pid_t>(
      threads_.Identify(nullptr, wait.waiter_id)->get().os_id));
}

void JavaWaits::WritePending(FlushReason reason) {
  open_.WritePending(reason, [&](const JavaWait& wait, auto claim) {
    // A crowd's frames would overflow the buffers, where handles fit.
    RetainedStack walked;
    if (!wait.stack && !wait.is_virtual && stacks_.CanWalkOtherThreads()) {
      WithStack(
          wait.parked,
          [&](auto room) {
            return stacks_.WalkBlocked(wait.vm_thread, nullptr, room);
          },
          [&](auto frames) { walked = recorder_.RetainStack(frames); });
    }
    // Without room for its stack, the waiter takes that again at the end.
    if (!wait.stack && !walked && reason != FlushReason::kStop) return;
    const TraceContext context = ContextOfBlocked(wait);
    if (const std::optional<LockWait> times = claim())
      Record(wait, *times,
             {.stack_handle = walked.handle(), .context = &context});
  });
}

}  // namespace jfrw::jvm
