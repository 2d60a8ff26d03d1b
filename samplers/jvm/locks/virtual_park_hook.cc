#include "samplers/jvm/locks/virtual_park_hook.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "samplers/jvm/jvmti/event_route.h"
#include "samplers/jvm/locks/lock_support_patch.h"

namespace jfrw::jvm {
namespace {

constexpr char kLockSupport[] = "java/util/concurrent/locks/LockSupport";

// A hook that is still to be installed.
struct Request {
  jvmtiEnv* const jvmti;
  const VirtualParkListener listener;
  const LogFunction log;
};
using RequestRoute = EventRoute<Request>;

// Linked when the first virtual thread is made. A global reference.
constinit std::atomic<jclass> continuation_class{nullptr};
constinit std::atomic<bool> is_installing{false};  // Guards the next two.
constinit jclass wrapper_class = nullptr;
constinit jint redefinitions_at_install = -1;
constinit std::atomic<bool> is_hooked{false};

void OnClassFile(jvmtiEnv* jvmti, JNIEnv* /*jni*/, jclass redefined,
                 jobject loader, const char* name, jobject /*domain*/,
                 jint size, const unsigned char* data, jint* new_size,
                 unsigned char** new_data) {
  if (redefined == nullptr || loader != nullptr || name == nullptr ||
      std::string_view(name) != kLockSupport) {
    return;
  }
  internal::NoThrow([&] {
    const absl::StatusOr<std::string> patched = PatchLockSupport(
        {reinterpret_cast<const char*>(data), static_cast<size_t>(size)});
    if (!patched.ok()) return;
    const auto patched_size = static_cast<jint>(patched->size());
    if (jvmti->Allocate(patched_size, new_data) != JVMTI_ERROR_NONE) return;
    std::ranges::copy(*patched, *new_data);
    *new_size = patched_size;
    is_hooked.store(true);
  });
}

absl::Status Retransform(jvmtiEnv* jvmti, jclass lock_support) {
  jvmtiCapabilities capabilities{};
  capabilities.can_retransform_classes = 1;
  JFRW_RETURN_IF_ERROR(Check(jvmti, jvmti->AddCapabilities(&capabilities),
                             "retransform classes"));
  // While the event is on, the JVM reads the file of each class that it takes
  // from its shared archive.
  const auto event = {JVMTI_EVENT_CLASS_FILE_LOAD_HOOK};
  JFRW_RETURN_IF_ERROR(SetEvents(jvmti, JVMTI_ENABLE, event));
  absl::Status status =
      Check(jvmti, jvmti->RetransformClasses(1, &lock_support),
            "retransform LockSupport");
  status.Update(SetEvents(jvmti, JVMTI_DISABLE, event));
  return status;
}

absl::Status Install(JNIEnv* jni, const Request& request) {
  const LocalFrame frame(jni);
  jclass lock_support = FindClass(jni, kLockSupport);
  jfieldID count =
      FindField(jni, "java/lang/Class", "classRedefinedCount", "I");
  if (wrapper_class == nullptr) {
    ClassFile wrapper =
        MakeParkWrapper(request.listener.begin, request.listener.end);
    const auto define = [&] {
      wrapper_class =
          static_cast<jclass>(jni->NewGlobalRef(wrapper.Define(jni)));
    };
    CallFromBootLoader(jni, define);
  }
  if (lock_support == nullptr || count == nullptr || wrapper_class == nullptr)
    return absl::FailedPreconditionError("the JVM refused our class");
  // Another agent's retransformation starts from the original class.
  if (is_hooked.load() &&
      jni->GetIntField(lock_support, count) == redefinitions_at_install) {
    return absl::OkStatus();
  }
  is_hooked.store(false);
  if (absl::Status status = Retransform(request.jvmti, lock_support);
      !status.ok()) {
    is_hooked.store(false);
    return status;
  }
  redefinitions_at_install = jni->GetIntField(lock_support, count);
  if (is_hooked.load()) return absl::OkStatus();
  return absl::FailedPreconditionError("its LockSupport is unknown to us");
}

void InstallAndReport(JNIEnv* jni, const Request& request) {
  CancelVirtualParkHook(request.jvmti);
  if (is_installing.exchange(true)) return;
  const absl::Status status =
      internal::NoThrow([&] { return Install(jni, request); });
  is_installing.store(false);
  if (status.ok()) return;
  request.log(LogLevel::kWarning,
              absl::StrCat("virtual threads' waits on java.util.concurrent "
                           "locks are not recorded in this JVM: ",
                           internal::Explain(status)));
}

bool IsLinked(const Vm& vm, jclass type) {
  jint status = 0;
  vm.jvmti()->GetClassStatus(type, &status);
  return (status & JVMTI_CLASS_STATUS_PREPARED) != 0;
}

}  // namespace

void AddVirtualParkCallbacks(jvmtiEventCallbacks& callbacks) {
  callbacks.ClassFileLoadHook = OnClassFile;
  callbacks.ClassPrepare = [](jvmtiEnv*, JNIEnv* jni, jthread, jclass type) {
    if (jni->IsSameObject(type, continuation_class.load()) == 0) return;
    RequestRoute::Deliver(
        [&](Request& request) { InstallAndReport(jni, request); });
  };
}

void HookVirtualParks(const Vm& vm, jvmtiEnv* jvmti, JNIEnv* jni,
                      VirtualParkListener listener, LogFunction log) {
  if (jni->GetVersion() < JNI_VERSION_19) return;
  const LocalFrame frame(jni);
  if (continuation_class.load() == nullptr) {
    continuation_class.store(
        static_cast<jclass>(jni->NewGlobalRef(LoadBootClass(
            vm, jni, "java/lang/VirtualThread$VThreadContinuation"))));
  }
  const auto request =
      std::make_shared<Request>(jvmti, listener, std::move(log));
  jclass continuation = continuation_class.load();
  if (continuation != nullptr && !IsLinked(vm, continuation)) {
    RequestRoute::Get().Set(request);
    if (SetEvents(jvmti, JVMTI_ENABLE, {JVMTI_EVENT_CLASS_PREPARE}).ok() &&
        !IsLinked(vm, continuation)) {
      return;
    }
  }
  InstallAndReport(jni, *request);
}

void CancelVirtualParkHook(jvmtiEnv* jvmti) {
  RequestRoute::Get().Set(nullptr);
  SetEvents(jvmti, JVMTI_DISABLE, {JVMTI_EVENT_CLASS_PREPARE}).IgnoreError();
}

bool AreVirtualParksHooked() { return is_hooked.load(); }

}  // namespace jfrw::jvm
