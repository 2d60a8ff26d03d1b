#include "samplers/jvm/locks/blockers.h"

#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {
namespace {

constexpr char kOwnable[] =
    "java/util/concurrent/locks/AbstractOwnableSynchronizer";
constexpr char kQueue[] =
    "java/util/concurrent/locks/AbstractQueuedSynchronizer";
constexpr char kNode[] =
    "java/util/concurrent/locks/AbstractQueuedSynchronizer$Node";
constexpr char kNodeType[] =
    "Ljava/util/concurrent/locks/AbstractQueuedSynchronizer$Node;";
constexpr char kThreadType[] = "Ljava/lang/Thread;";

jclass KeepClass(JNIEnv* jni, const char* name) {
  const LocalFrame frame(jni);
  return static_cast<jclass>(jni->NewGlobalRef(FindClass(jni, name)));
}

}  // namespace

Blockers::Blockers(JNIEnv* jni)
    : ownable_(KeepClass(jni, kOwnable)),
      reentrant_lock_(
          KeepClass(jni, "java/util/concurrent/locks/ReentrantLock$Sync")),
      read_write_lock_(KeepClass(
          jni, "java/util/concurrent/locks/ReentrantReadWriteLock$Sync")),
      semaphore_(KeepClass(jni, "java/util/concurrent/Semaphore$Sync")),
      stamped_lock_(KeepClass(jni, "java/util/concurrent/locks/StampedLock")),
      blocker_(FindField(jni, "java/lang/Thread", "parkBlocker",
                         "Ljava/lang/Object;")),
      owner_(FindField(jni, kOwnable, "exclusiveOwnerThread", kThreadType)),
      head_(FindField(jni, kQueue, "head", kNodeType)),
      next_(FindField(jni, kNode, "next", kNodeType)),
      waiter_(FindField(jni, kNode, "waiter", kThreadType)) {
  if (waiter_ == nullptr)
    waiter_ = FindField(jni, kNode, "thread", kThreadType);  // Before JDK 14.
}

const Blockers* Blockers::Get(JNIEnv* jni) {
  static const Blockers found(jni);
  const bool complete =
      found.ownable_ != nullptr && found.reentrant_lock_ != nullptr &&
      found.read_write_lock_ != nullptr && found.semaphore_ != nullptr &&
      found.stamped_lock_ != nullptr && found.blocker_ != nullptr &&
      found.owner_ != nullptr;
  return complete ? &found : nullptr;
}

std::optional<Blockers::Contended> Blockers::Of(JNIEnv* jni,
                                                jthread thread) const {
  jobject lock = BlockerOf(jni, thread);
  if (lock == nullptr) return std::nullopt;
  const auto is = [&](jclass type) {
    return jni->IsInstanceOf(lock, type) != 0;
  };
  if (!is(ownable_)) {
    if (is(stamped_lock_)) return Contended{lock, nullptr};
    return std::nullopt;
  }
  if (jthread owner = jni->GetObjectField(lock, owner_))
    return Contended{lock, owner};
  if (is(reentrant_lock_))
    return Contended{lock, FirstQueuedThread(jni, lock, thread)};
  if (is(read_write_lock_) || is(semaphore_)) return Contended{lock, nullptr};
  return std::nullopt;
}

// A fair lock is mostly free when a thread joins its queue, because the first
// in the queue is still waking up. That is whom the newcomer waits for.
jthread Blockers::FirstQueuedThread(JNIEnv* jni, jobject lock,
                                    jthread waiter) const {
  jobject found = lock;
  for (jfieldID field : {head_, next_, waiter_}) {
    found = found == nullptr || field == nullptr
                ? nullptr
                : jni->GetObjectField(found, field);
  }
  if (found != nullptr && jni->IsSameObject(found, waiter) == 0) return found;
  return jni->GetObjectField(lock,
                             owner_);  // The first may have taken it by now.
}

}  // namespace jfrw::jvm
