#include "samplers/jvm/virtual_threads.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>

#include "recorder/current_thread.h"
#include "samplers/jvm/event_route.h"
#include "samplers/jvm/java_threads.h"

namespace jfrw::jvm {
namespace {

using Route = EventRoute<MountListener>;

// What a carrier knows of the thread that it runs. Keeping it here, and not
// with each virtual thread, makes a million of those cost no memory.
struct Carrier {
  Thread mounted{.group = "VirtualThreads", .is_virtual = true};
  char name[3 * kMaxThreadNameBytes + 1] = {};
};

struct Events {
  jvmtiEnv* jvmti = nullptr;
  jint mount = 0;
  jint unmount = 0;
  pthread_key_t carrier_key = 0;
};
constinit Events events;  // Set once, before any callback.

// The JVM declares the callbacks of extension events as variadic.
void OnMount(jvmtiEnv* /*jvmti*/, JNIEnv* jni, jthread thread) {
  auto* carrier =
      static_cast<Carrier*>(pthread_getspecific(events.carrier_key));
  if (carrier == nullptr) {
    carrier = new (std::nothrow) Carrier;
    if (carrier == nullptr) return;
    pthread_setspecific(events.carrier_key, carrier);
  }
  if (CurrentThread() != nullptr) SetCurrentThread(nullptr);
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
  Route::Deliver(
      [&](MountListener& to) { to.OnMount(jni, thread, carrier->mounted); });
}

void OnUnmount(jvmtiEnv* /*jvmti*/, JNIEnv* jni, jthread thread) {
  const Thread* const mounted = CurrentThread();
  if (mounted == nullptr) return;
  Route::Deliver(
      [&](MountListener& to) { to.OnUnmount(jni, thread, *mounted); });
  SetCurrentThread(nullptr);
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
    SetCurrentThread(nullptr);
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

absl::Status FollowVirtualThreads(
    const Vm& vm, const std::shared_ptr<MountListener>& listener) {
  JFRW_ASSIGN_OR_RETURN(jvmtiEnv* const jvmti,
                        Route::Get().Environment(vm, Prepare));
  Route::Get().Set(listener);
  return SetEvents(jvmti, JVMTI_ENABLE,
                   {static_cast<jvmtiEvent>(events.unmount),
                    static_cast<jvmtiEvent>(events.mount)});
}

void UnfollowVirtualThreads() {
  Route::Get().Set(nullptr);
  // The other event stays on, so that each carrier gets its own name back.
  if (events.jvmti != nullptr) {
    SetEvents(events.jvmti, JVMTI_DISABLE,
              {static_cast<jvmtiEvent>(events.mount)})
        .IgnoreError();
  }
}

}  // namespace jfrw::jvm
