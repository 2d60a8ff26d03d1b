#include "samplers/jvm/jvmti/vm.h"

#include <dlfcn.h>

#include <atomic>
#include <span>

#include "absl/strings/str_cat.h"
#include "base/libc.h"
#include "base/status.h"

namespace jfrw::jvm {
namespace {

constinit std::atomic<jthreadGroup> system_group{nullptr};

}  // namespace

absl::StatusOr<Vm> Vm::Connect(JavaVM* vm) {
  Vm result;
  result.vm_ = vm;
  JFRW_ASSIGN_OR_RETURN(result.jvmti_, result.NewEnvironment());
  // A custom launcher may have kept the library out of the global scope.
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(vm->functions->GetEnv), &library) != 0) {
    result.library_ = internal::HandleOfLoaded(library.dli_fname);
  }
  return result;
}

absl::StatusOr<jvmtiEnv*> Vm::NewEnvironment() const {
  void* jvmti = nullptr;
  if (const jint error = vm_->GetEnv(&jvmti, JVMTI_VERSION_1_2)) {
    return absl::FailedPreconditionError(
        error == JNI_EDETACHED ? "the JVM is still starting, or is exiting"
                               : "this JVM has no JVMTI 1.2");
  }
  return static_cast<jvmtiEnv*>(jvmti);
}

int Vm::FeatureVersion() const {
  jint version = 0;
  jvmti_->GetVersionNumber(&version);
  return (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
}

JNIEnv* Vm::Jni() const {
  void* jni = nullptr;
  return vm_->GetEnv(&jni, JNI_VERSION_1_6) == JNI_OK
             ? static_cast<JNIEnv*>(jni)
             : nullptr;
}

void Vm::OnLive(JNIEnv* jni) const {
  const LocalFrame frame(jni);
  JvmtiArray<jthreadGroup> groups(jvmti_);
  jint count = 0;
  jvmti_->GetTopThreadGroups(&count, groups.out());
  if (count > 0) system_group.store(jni->NewGlobalRef(*groups.get()));
}

JNIEnv* Vm::AttachDaemon(const char* name) const {
  std::string copy = name;
  JavaVMAttachArgs arguments{JNI_VERSION_1_6, copy.data(), system_group.load()};
  if (arguments.group == nullptr) return nullptr;
  void* jni = nullptr;
  return vm_->AttachCurrentThreadAsDaemon(&jni, &arguments) == JNI_OK
             ? static_cast<JNIEnv*>(jni)
             : nullptr;
}

void* Vm::Symbol(const char* name) const {
  void* const symbol = library_ == nullptr ? nullptr : dlsym(library_, name);
  // OpenJ9 is several libraries.
  return symbol != nullptr ? symbol : dlsym(RTLD_DEFAULT, name);
}

std::string Vm::Property(const char* name) const {
  JvmtiArray<char> value(jvmti_);
  jvmti_->GetSystemProperty(name, value.out());
  return value.text();
}

absl::Status Check(jvmtiEnv* jvmti, jvmtiError error, std::string_view action) {
  if (error == JVMTI_ERROR_NONE) return absl::OkStatus();
  JvmtiArray<char> name(jvmti);
  jvmti->GetErrorName(error, name.out());
  return absl::FailedPreconditionError(
      absl::StrCat("the JVM does not let us ", action, ": ", name.text()));
}

jclass FindClass(JNIEnv* jni, const char* name) {
  jclass type = jni->FindClass(name);
  jni->ExceptionClear();
  return type;
}

jclass LoadBootClass(const Vm& vm, JNIEnv* jni, const char* name) {
  auto* const load = reinterpret_cast<jclass (*)(JNIEnv*, const char*)>(
      vm.Symbol("JVM_FindClassFromBootLoader"));
  jclass type = load == nullptr ? nullptr : load(jni, name);
  jni->ExceptionClear();
  return type;
}

void ForEachPlatformThread(const Vm& vm, JNIEnv* jni,
                           absl::FunctionRef<void(jthread)> visit) {
  const LocalFrame frame(jni);
  JvmtiArray<jthread> threads(vm.jvmti());
  jint count = 0;
  vm.jvmti()->GetAllThreads(&count, threads.out());
  if (jni->EnsureLocalCapacity(count + 16) != JNI_OK) jni->ExceptionClear();
  for (jthread thread : std::span(threads.get(), count)) visit(thread);
}

bool IsVirtualThread(JNIEnv* jni, jthread thread) {
  return jni->GetVersion() >= JNI_VERSION_19 &&
         jni->IsVirtualThread(thread) != 0;
}

jfieldID FindField(JNIEnv* jni, const char* class_name, const char* name,
                   const char* descriptor) {
  const LocalFrame frame(jni);
  jclass type = FindClass(jni, class_name);
  if (type == nullptr) return nullptr;
  jfieldID field = jni->GetFieldID(type, name, descriptor);
  jni->ExceptionClear();
  return field;
}

std::string NameOfClass(jvmtiEnv* jvmti, jclass type) {
  JvmtiArray<char> signature(jvmti);
  jvmti->GetClassSignature(type, signature.out(), nullptr);
  const std::string text = signature.text();
  return text.starts_with('L') ? text.substr(1, text.size() - 2) : text;
}

}  // namespace jfrw::jvm
