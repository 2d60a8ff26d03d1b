#ifndef JFRW_SAMPLERS_JVM_JVMTI_EVENT_ROUTE_H_
#define JFRW_SAMPLERS_JVM_JVMTI_EVENT_ROUTE_H_

#include <jvmti.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <utility>

#include "base/status.h"
#include "base/thread.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

// How many sessions can record one JVM at once.
inline constexpr size_t kMaxSessions = 2;

enum class SlotOrder : uint8_t { kUp, kDown };

// Routes JVMTI callbacks, which have no context, to the present targets: one
// for each session, or one for the process. A callback can still be running
// after its event is turned off, so it shares in owning them. Thread-safe.
template <typename Target>
class EventRoute {
 public:
  // By slot, which is a target's for as long as it is on the route.
  using Targets = std::array<std::shared_ptr<Target>, kMaxSessions>;

  static EventRoute& Get() {
    static auto* const route = new EventRoute;
    return *route;
  }

  // The first call makes the route's environment, and passes it to `prepare`
  // for its capabilities and callbacks.
  template <typename Prepare>
  absl::StatusOr<jvmtiEnv*> Environment(const Vm& vm, Prepare prepare) {
    const std::lock_guard lock(mutex_);
    if (jvmti_ == nullptr) {
      JFRW_ASSIGN_OR_RETURN(jvmtiEnv* const jvmti, vm.NewEnvironment());
      JFRW_RETURN_IF_ERROR(prepare(jvmti));
      jvmti_ = jvmti;
    }
    return jvmti_;
  }

  // For a target of the whole process, in the first slot. Null for none.
  void Set(const std::shared_ptr<Target>& target) { Store(0, target); }

  // For a session's target. Add() returns its slot. Neither may overlap another
  // call of the two, and a target's last owner may be the route.
  size_t Add(const std::shared_ptr<Target>& target) {
    const size_t slot = std::min(SlotOf(nullptr), kMaxSessions - 1);
    Store(slot, target);
    return slot;
  }
  void Remove(const Target* target) {
    if (const size_t slot = SlotOf(target); slot < kMaxSessions)
      Store(slot, nullptr);
  }

  bool HasOtherThan(const Target* target) noexcept {
    return std::ranges::any_of(ShareAll(), [&](const auto& each) {
      return each != nullptr && each.get() != target;
    });
  }

  Targets ShareAll() noexcept {
    Shard& shard = shards_[internal::ShardOfCurrentThread()];
    const std::lock_guard lock(shard.mutex);
    return shard.targets;
  }

  // Null if there is no target.
  std::shared_ptr<Target> ShareAny() noexcept {
    for (std::shared_ptr<Target>& each : ShareAll()) {
      if (each != nullptr) return std::move(each);
    }
    return nullptr;
  }

  // Calls `use(target, slot)` for each target. Nothing is thrown.
  template <typename Use>
  static void DeliverBySlot(Use use,
                            SlotOrder order = SlotOrder::kUp) noexcept {
    const Targets targets = Get().ShareAll();
    for (size_t i = 0; i < kMaxSessions; ++i) {
      const size_t slot = order == SlotOrder::kUp ? i : kMaxSessions - 1 - i;
      if (targets[slot] != nullptr)
        internal::NoThrow([&] { use(*targets[slot], slot); });
    }
  }
  // The same with `use(target)`.
  template <typename Use>
  static void Deliver(Use use) noexcept {
    DeliverBySlot([&](Target& target, size_t /*slot*/) { use(target); });
  }

 private:
  struct alignas(64) Holder {
    std::shared_ptr<Target> target;
  };
  struct alignas(64) Shard {
    std::mutex mutex;
    Targets targets;
  };

  // kMaxSessions if it has none.
  size_t SlotOf(const Target* target) noexcept {
    const Targets targets = ShareAll();
    size_t slot = 0;
    while (slot < kMaxSessions && targets[slot].get() != target) ++slot;
    return slot;
  }

  void Store(size_t slot, const std::shared_ptr<Target>& target) {
    for (Shard& shard : shards_) {
      // With a count of its own, which threads of other shards never touch.
      std::shared_ptr<Target> copy;
      if (target != nullptr)
        copy = {std::make_shared<Holder>(target), target.get()};
      const std::lock_guard lock(shard.mutex);
      shard.targets[slot].swap(copy);
    }
  }

  std::mutex mutex_;  // Guards `jvmti_`.
  jvmtiEnv* jvmti_ = nullptr;
  Shard shards_[16];
};

inline absl::Status SetEvents(jvmtiEnv* jvmti, jvmtiEventMode mode,
                              std::initializer_list<jvmtiEvent> events) {
  absl::Status status;
  for (const jvmtiEvent event : events) {
    status.Update(Check(jvmti,
                        jvmti->SetEventNotificationMode(mode, event, nullptr),
                        "follow its events"));
  }
  return status;
}

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JVMTI_EVENT_ROUTE_H_
