#ifndef JFRW_SAMPLERS_JVM_JVMTI_EVENT_ROUTE_H_
#define JFRW_SAMPLERS_JVM_JVMTI_EVENT_ROUTE_H_

#include <jvmti.h>
#include <pthread.h>

#include <initializer_list>
#include <memory>
#include <mutex>
#include <utility>

#include "base/status.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

// Routes JVMTI callbacks, which have no context, to the present `Target`. A
// callback can still be running after its event is turned off, so it shares in
// owning the target. Thread-safe.
template <typename Target>
class EventRoute {
 public:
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

  void Set(const std::shared_ptr<Target>& target) {
    for (Shard& shard : shards_) {
      // With a count of its own, which threads of other shards never touch.
      std::shared_ptr<Target> copy;
      if (target != nullptr)
        copy = {std::make_shared<Holder>(target), target.get()};
      const std::lock_guard lock(shard.mutex);
      shard.target.swap(copy);
    }
  }

  // Null if there is no target.
  std::shared_ptr<Target> Share() noexcept {
    Shard& shard = shards_[pthread_self() * 0x9E3779B97F4A7C15 >> 60];
    const std::lock_guard lock(shard.mutex);
    return shard.target;
  }

  // Calls `use` with the target, if there is one. Nothing is thrown.
  template <typename Use>
  static void Deliver(Use use) noexcept {
    internal::NoThrow([&] {
      if (const std::shared_ptr<Target> target = Get().Share()) use(*target);
    });
  }

 private:
  struct alignas(64) Holder {
    std::shared_ptr<Target> target;
  };
  struct alignas(64) Shard {
    std::mutex mutex;
    std::shared_ptr<Target> target;
  };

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
