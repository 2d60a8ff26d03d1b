#include "samplers/jvm/hotspot/monitor_owners.h"

#include "base/fence.h"
#include "samplers/jvm/hotspot/fault_guard.h"
#include "samplers/jvm/hotspot/processor.h"
#include "samplers/jvm/hotspot/vm_flags.h"
#include "samplers/jvm/hotspot/vm_memory.h"

namespace jfrw::jvm {
namespace {

int64_t OffsetOf(const VmStructs& structs,
                 std::initializer_list<std::string_view> names) {
  const auto field = structs.Find(names);
  return field ? field->offset : -1;
}

// A local reference points to a slot that has the object's present address.
uintptr_t AddressOf(jobject local) {
  return Load(reinterpret_cast<uintptr_t>(local));
}

bool HasWeakHandles(const VmStructs& structs) {
  const auto version = structs.Find({"Abstract_VM_Version::_vm_major_version"});
  // JDK 8, which has one code heap, calls itself 25.
  return version && Load<int32_t>(version->address) >= 16 &&
         !structs.Find({"CodeCache::_heap"});
}

}  // namespace

MonitorOwners::MonitorOwners(const VmStructs& structs)
    : owner_(OffsetOf(structs, {"ObjectMonitor::_owner"})),
      pending_(OffsetOf(structs, {"JavaThread::_current_pending_monitor",
                                  "Thread::_current_pending_monitor"})),
      stack_locker_(OffsetOf(structs, {"ObjectMonitor::_stack_locker"})),
      running_id_(OffsetOf(structs, {"JavaThread::_monitor_owner_id"})),
      object_(OffsetOf(structs, {"ObjectMonitor::_object"})),
      lock_stack_(OffsetOf(structs, {"JavaThread::_lock_stack"})),
      lock_stack_top_(OffsetOf(structs, {"LockStack::_top"})),
      lock_stack_base_(OffsetOf(structs, {"LockStack::_base[0]"})),
      object_is_handle_(HasWeakHandles(structs)),
      checks_jni_(VmFlags(structs).IsOn("CheckJNICalls").value_or(true)) {}

uintptr_t MonitorOwners::Monitor(uintptr_t waiter,
                                 jobject object) const noexcept {
  if (const uintptr_t pending = waiter == 0 ? 0 : Load(waiter + pending_))
    return pending;
  // Older JVMs note that only after the event. The object's header has it too.
  constexpr uintptr_t kMonitorTag = 2;
  const uintptr_t header = Load(AddressOf(object));
  return (header & 3) == kMonitorTag ? header - kMonitorTag : 0;
}

MonitorOwners::Owner MonitorOwners::Read(uintptr_t waiter,
                                         jobject object) const noexcept {
  constexpr uintptr_t kAnonymous = 1;
  Owner found;
  if (owner_ < 0 || pending_ < 0) return found;
  Guarded(nullptr, [&] {
    const uintptr_t monitor = Monitor(waiter, object);
    if (monitor == 0) return;
    // A busy monitor is free for moments at a time.
    uintptr_t owner = 0;
    for (int i = 0; i < 50 && owner == 0; ++i) {
      if (i > 0) processor::PauseInSpinLoop();
      owner = *reinterpret_cast<const volatile uintptr_t*>(monitor + owner_);
    }
    if (owner == kAnonymous) {
      internal::AcquireFence();  // The locker is stored before the owner.
      found.address = stack_locker_ < 0 ? 0 : Load(monitor + stack_locker_);
      found.object = found.address == 0 ? AddressOf(object) : 0;
    } else if (running_id_ < 0) {
      found.address = owner;
    } else if (owner > 2) {  // 2 means that the monitor is being freed.
      found.java_id = static_cast<int64_t>(owner);
    }
  });
  return found;
}

jobject MonitorOwners::PendingObject(
    JNIEnv* jni, uintptr_t waiter,
    absl::FunctionRef<bool()> is_alive) const noexcept {
  // -Xcheck:jni aborts on a reference that JNI did not give out.
  if (pending_ < 0 || object_ < 0 || waiter == 0 || checks_jni_) return nullptr;
  // A jweak is the address of a weak slot plus this tag, and a local reference
  // is the address of an oop. So JNI applies the collector's barriers for us.
  constexpr uintptr_t kWeakTag = 1;
  uintptr_t reference = 0;
  Guarded(nullptr, [&] {
    const uintptr_t monitor = Load(waiter + pending_);
    if (monitor == 0 || Load(monitor + object_) == 0) return;
    reference = object_is_handle_ ? Load(monitor + object_) | kWeakTag
                                  : monitor + object_;
  });
  if (reference == 0 || !is_alive()) return nullptr;
  return jni->NewLocalRef(reinterpret_cast<jobject>(reference));
}

bool MonitorOwners::HasInLockStack(uintptr_t thread,
                                   uintptr_t object) const noexcept {
  if (lock_stack_ < 0 || lock_stack_top_ < 0 || lock_stack_base_ < 0)
    return false;
  bool found = false;
  Guarded(nullptr, [&] {
    // The top is an offset in the thread, like the base.
    const int64_t base = lock_stack_ + lock_stack_base_;
    const int64_t top = Load<uint32_t>(thread + lock_stack_ + lock_stack_top_);
    internal::AcquireFence();  // No slot may be older than the top.
    for (int64_t slot = base; slot < top && slot < base + 64; slot += 8) {
      found = found || object == 0 || Load(thread + slot) == object;
    }
  });
  return found;
}

int64_t MonitorOwners::RunningId(uintptr_t thread) const noexcept {
  int64_t id = 0;
  if (running_id_ >= 0)
    Guarded(nullptr, [&] { id = Load<int64_t>(thread + running_id_); });
  return id;
}

}  // namespace jfrw::jvm
