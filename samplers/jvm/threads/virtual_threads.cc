#include "samplers/jvm/threads/virtual_threads.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>
#include <string_view>
#include <thread>
#include <utility>

#include "recorder/current_thread.h"
#include "samplers/jvm/jvmti/event_route.h"
#include "samplers/jvm/threads/java_threads.h"

namespace jfrw::jvm {
namespace {

// The identity of the virtual thread that is mounted on a carrier. Keeping it
// here, and not with each virtual thread, makes a million of those cost no
// memory.
struct Carrier {
  Thread mounted{.group = kVirtualGroup, .is_virtual = true};
  char name[3 * kMaxThreadNameBytes + 1] = {};
};

struct Events {
  jvmtiEnv* jvmti = nullptr;
  jint mount = 0;
  jint unmount = 0;
  pthread_key_t carrier_key = 0;
};
constinit Events events;  // Set once, before any callback.

// A carrier increments its count before it reads `following`. So if all counts
// are zero after that is cleared, no carrier will take a virtual thread's
// identity.
constinit std::atomic<bool> following{false};
struct alignas(64) Count {
  std::atomic<int> carriers{0};
};
constinit Count with_identity[16];

std::atomic<int>& OwnCount() {
  return with_identity[pthread_self() * 0x9E3779B97F4A7C15 >> 60].carriers;
}

void DropIdentity() {
  if (CurrentThread() == nullptr) return;
  SetCurrentThread(nullptr);
  --OwnCount();
}

// The JVM declares the callbacks of extension events as variadic.
void OnMount(jvmtiEnv* /*jvmti*/, JNIEnv* jni, jthread thread) {
  auto* carrier =
      static_cast<Carrier*>(pthread_getspecific(events.carrier_key));
  if (carrier == nullptr) {
    carrier = new (std::nothrow) Carrier;
    if (carrier == nullptr) return;
    pthread_setspecific(events.carrier_key, carrier);
  }
  DropIdentity();
  ++OwnCount();
  if (!following.load()) {
    --OwnCount();
    return;
  }
  auto* const name = static_cast<jstring>(NameOfThread(jni, thread));
  const jsize length =
      name == nullptr
          ? 0
          : std::min<jsize>(jni->GetStringLength(name), kMaxThreadNameBytes);
  carrier->name[0] = '\0';
  if (length > 0) jni->GetStringUTFRegion(name, 0, length, carrier->name);
  carrier->mounted.name = carrier->name;
  carrier->mounted.id = IdOfThread(jni, thread);
  SetCurrentThread(&carrier->mounted);
}

void OnUnmount(jvmtiEnv* /*jvmti*/, JNIEnv* /*jni*/, jthread /*thread*/) {
  DropIdentity();
}

absl::Status Prepare(jvmtiEnv* jvmti) {
  Events found{jvmti};
  JvmtiArray<jvmtiExtensionEventInfo> all(jvmti);
  jint count = 0;
  jvmti->GetExtensionEvents(&count, all.out());
  for (const jvmtiExtensionEventInfo& info : std::span(all.get(), count)) {
    const JvmtiArray<char> id(jvmti, info.id);
    const JvmtiArray<char> description(jvmti, info.short_description);
    const JvmtiArray<jvmtiParamInfo> parameters(jvmti, info.params);
    for (const jvmtiParamInfo& parameter :
         std::span(info.params, info.param_count)) {
      const JvmtiArray<char> name(jvmti, parameter.name);
    }
    if (id.text().ends_with(".VirtualThreadMount"))
      found.mount = info.extension_event_index;
    if (id.text().ends_with(".VirtualThreadUnmount"))
      found.unmount = info.extension_event_index;
  }
  if (found.mount == 0 || found.unmount == 0) {
    return absl::UnimplementedError(
        "this JVM has no virtual threads to follow");
  }
  jvmtiCapabilities capabilities{};
  capabilities.can_support_virtual_threads = 1;
  JFRW_RETURN_IF_ERROR(Check(jvmti, jvmti->AddCapabilities(&capabilities),
                             "follow virtual threads"));
  const int error = pthread_key_create(&found.carrier_key, [](void* carrier) {
    DropIdentity();
    delete static_cast<Carrier*>(carrier);
  });
  if (error != 0)
    return internal::SystemError("cannot follow virtual threads", error);
  events = found;
  jvmti->SetExtensionEventCallback(
      events.mount, reinterpret_cast<jvmtiExtensionEvent>(&OnMount));
  jvmti->SetExtensionEventCallback(
      events.unmount, reinterpret_cast<jvmtiExtensionEvent>(&OnUnmount));
  return absl::OkStatus();
}

}  // namespace

absl::Status FollowVirtualThreads(const Vm& vm) {
  JFRW_ASSIGN_OR_RETURN(jvmtiEnv* const jvmti,
                        EventRoute<Events>::Get().Environment(vm, Prepare));
  following.store(true);
  return SetEvents(jvmti, JVMTI_ENABLE,
                   {static_cast<jvmtiEvent>(events.unmount),
                    static_cast<jvmtiEvent>(events.mount)});
}

void UnfollowVirtualThreads() {
  if (!following.exchange(false)) return;
  const auto disable = [](jint event) {
    SetEvents(events.jvmti, JVMTI_DISABLE, {static_cast<jvmtiEvent>(event)})
        .IgnoreError();
  };
  disable(events.mount);
  // A carrier needs the unmount event to get its own name back. If a virtual
  // thread stays mounted for longer than this wait, that event stays enabled.
  const auto is_zero = [](const Count& count) {
    return count.carriers.load() == 0;
  };
  for (int millis = 0; millis < 50; ++millis) {
    if (std::ranges::all_of(with_identity, is_zero))
      return disable(events.unmount);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace jfrw::jvm
