#include "samplers/jvm/hotspot/monitor_owners.h"

#include "samplers/jvm/hotspot/fault_guard.h"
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

}  // namespace

MonitorOwners::MonitorOwners(const VmStructs& structs, const VmThreads& threads)
    : threads_(threads),
      owner_(OffsetOf(structs, {"ObjectMonitor::_owner"})),
      pending_(OffsetOf(structs, {"JavaThread::_current_pending_monitor",
                                  "Thread::_current_pending_monitor"})),
      stack_locker_(OffsetOf(structs, {"ObjectMonitor::_stack_locker"})),
      running_id_(OffsetOf(structs, {"JavaThread::_monitor_owner_id"})),
      stack_base_(OffsetOf(structs, {"JavaThread::_stack_base"})),
      stack_size_(OffsetOf(structs, {"JavaThread::_stack_size"})),
      lock_stack_(OffsetOf(structs, {"JavaThread::_lock_stack"})),
      lock_stack_top_(OffsetOf(structs, {"LockStack::_top"})),
      lock_stack_base_(OffsetOf(structs, {"LockStack::_base[0]"})) {}

uintptr_t MonitorOwners::Monitor(jobject object) const noexcept {
  const uintptr_t thread = threads_.CurrentJavaThread();
  if (const uintptr_t pending = thread == 0 ? 0 : Load(thread + pending_))
    return pending;
  // Older JVMs note that only after the event. The object's header has it too.
  constexpr uintptr_t kMonitorTag = 2;
  const uintptr_t header = Load(AddressOf(object));
  return (header & 3) == kMonitorTag ? header - kMonitorTag : 0;
}

MonitorOwners::Mark MonitorOwners::Read(jobject object) const noexcept {
  constexpr uintptr_t kAnonymous = 1;
  Mark mark;
  if (owner_ < 0 || pending_ < 0) return mark;
  Guarded(nullptr, [&] {
    const uintptr_t monitor = Monitor(object);
    if (monitor == 0) return;
    // A busy monitor is free for moments at a time.
    uintptr_t owner = 0;
    for (int i = 0; i < 50 && owner == 0; ++i) {
      if (i > 0) __builtin_ia32_pause();
      owner = *reinterpret_cast<const volatile uintptr_t*>(monitor + owner_);
    }
    if (owner == kAnonymous) {
      mark.address = stack_locker_ < 0 ? 0 : Load(monitor + stack_locker_);
      mark.object = mark.address == 0 ? AddressOf(object) : 0;
    } else if (running_id_ < 0) {
      mark.address = owner;
    } else if (owner > 2) {  // 2 means that the monitor is being freed.
      mark.java_id = static_cast<int64_t>(owner);
    }
  });
  return mark;
}

bool MonitorOwners::Means(const Mark& mark, uintptr_t thread) const noexcept {
  bool found = false;
  Guarded(nullptr, [&] {
    if (mark.address != 0 && stack_base_ >= 0 && stack_size_ >= 0) {
      found = Load(thread + stack_base_) - mark.address <=
              Load(thread + stack_size_);
    }
    if (mark.object == 0 || lock_stack_ < 0 || lock_stack_top_ < 0 ||
        lock_stack_base_ < 0)
      return;
    // The top is an offset in the thread, like the base.
    const int64_t base = lock_stack_ + lock_stack_base_;
    const int64_t top = Load<uint32_t>(thread + lock_stack_ + lock_stack_top_);
    for (int64_t slot = base; slot < top && slot < base + 64; slot += 8) {
      found = found || Load(thread + slot) == mark.object;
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
