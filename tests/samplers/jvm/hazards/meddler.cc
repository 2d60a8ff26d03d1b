// The native side of the workloads, and an agent to load before ours. Its
// option is one of:
//   version  The JVM looks like version 99.
//   rename   The JVM's tables lack a field.
//   method   The tables are wrong about ConstMethod.
//   pcdesc   The tables are wrong about PcDesc.
//   watch    Prints at exit what later agents have asked of JVMTI.

#include <dlfcn.h>
#include <jvmti.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdio>
#include <random>
#include <string_view>

#include "clocks/posix_clock.h"
#include "samplers/jvm/hotspot/layout.h"
#include "samplers/jvm/hotspot/vm_structs.h"
#include "samplers/jvm/jvmti/vm.h"

namespace {

using jfrw::jvm::Layout;
using jfrw::jvm::Vm;
using jfrw::jvm::VmStructs;

template <typename T = uintptr_t>
T& At(uintptr_t address) {
  return *reinterpret_cast<T*>(address);
}

uintptr_t Exported(const char* name) {
  return *static_cast<uintptr_t*>(dlsym(RTLD_DEFAULT, name));
}

// The address of one column of the tables' entry for a field.
uintptr_t Column(std::string_view field, const char* column) {
  for (uintptr_t entry = Exported("gHotSpotVMStructs");;
       entry += Exported("gHotSpotVMStructEntryArrayStride")) {
    if (field == At<const char*>(
                     entry + Exported("gHotSpotVMStructEntryFieldNameOffset")))
      return entry + Exported(column);
  }
}

void MoveField(std::string_view field, int bytes) {
  At(Column(field, "gHotSpotVMStructEntryOffsetOffset")) += bytes;
}

const JNIInvokeInterface_* real_vm;
const jvmtiInterface_1_* real_jvmti;
std::atomic<int> environments;
std::atomic<int> capability_requests;
std::atomic<int> class_listings;
std::atomic<int> unloaded_method_queries;
std::atomic<int> stub_events_at_load;

jvmtiError CountIfUnloaded(jvmtiError error) {
  if (error == JVMTI_ERROR_INVALID_METHODID) ++unloaded_method_queries;
  return error;
}

// NOLINTNEXTLINE(cert-dcl50-cpp): JVMTI declares it so.
jvmtiError SetEventMode(jvmtiEnv* env, jvmtiEventMode mode, jvmtiEvent event,
                        jthread thread, ...) {
  jvmtiPhase phase = JVMTI_PHASE_DEAD;
  env->GetPhase(&phase);
  if (event == JVMTI_EVENT_DYNAMIC_CODE_GENERATED && mode == JVMTI_ENABLE &&
      phase == JVMTI_PHASE_ONLOAD) {
    ++stub_events_at_load;
  }
  return real_jvmti->SetEventNotificationMode(env, mode, event, thread);
}

jint GetWatchedEnv(JavaVM* vm, void** out, jint version) {
  const jint result = real_vm->GetEnv(vm, out, version);
  if (result != JNI_OK || (version & JVMTI_VERSION_INTERFACE_JVMTI) == 0)
    return result;
  auto* const jvmti = static_cast<jvmtiEnv*>(*out);
  static const jvmtiInterface_1_ watched = [&] {
    real_jvmti = jvmti->functions;
    jvmtiInterface_1_ table = *real_jvmti;
    table.AddCapabilities = [](jvmtiEnv* env, const jvmtiCapabilities* wanted) {
      ++capability_requests;
      return real_jvmti->AddCapabilities(env, wanted);
    };
    table.GetLoadedClasses = [](jvmtiEnv* env, jint* count, jclass** classes) {
      ++class_listings;
      return real_jvmti->GetLoadedClasses(env, count, classes);
    };
    table.GetMethodDeclaringClass = [](jvmtiEnv* env, jmethodID id,
                                       jclass* type) {
      return CountIfUnloaded(
          real_jvmti->GetMethodDeclaringClass(env, id, type));
    };
    table.GetMethodName = [](jvmtiEnv* env, jmethodID id, char** name,
                             char** descriptor, char** generic) {
      return CountIfUnloaded(
          real_jvmti->GetMethodName(env, id, name, descriptor, generic));
    };
    table.SetEventNotificationMode = SetEventMode;
    return table;
  }();
  jvmti->functions = &watched;
  ++environments;
  return result;
}

void Watch(JavaVM* vm) {
  real_vm = vm->functions;
  static JNIInvokeInterface_ watched = *real_vm;
  watched.GetEnv = GetWatchedEnv;
  vm->functions = &watched;
}

Vm Connect(JNIEnv* jni) {
  JavaVM* vm = nullptr;
  jni->GetJavaVM(&vm);
  return Vm::Connect(vm).value();
}

[[gnu::always_inline]] inline void Burn(int64_t nanos) {
  const auto now = [] {
    return jfrw::internal::ReadNanos(CLOCK_THREAD_CPUTIME_ID);
  };
  for (const auto start = now(); static_cast<int64_t>(now() - start) < nanos;) {
    for (int i = 0; i < 20'000; ++i) asm volatile("" ::: "memory");
  }
}

// The test finds these by name. They differ, so that no linker merges them.
[[gnu::noinline]] void BurnOnBadFrame() { Burn(4'000'000); }
[[gnu::noinline]] void BurnOnBadAnchor() { Burn(4'000'001); }

}  // namespace

// NOLINTBEGIN(readability-non-const-parameter,readability-identifier-naming):
// the JVM declares these.
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options,
                                    void* /*reserved*/) {
  const std::string_view option = options;
  if (option == "rename") {
    At<const char*>(Column(
        "_constMethod", "gHotSpotVMStructEntryFieldNameOffset")) = "_renamed";
  }
  if (option == "method") MoveField("_code_size", 2);
  if (option == "pcdesc") MoveField("_pc_offset", 4);
  if (option == "watch") Watch(vm);
  if (option == "version") {
    const VmStructs structs(Vm::Connect(vm).value());
    const auto field = structs.Find({"Abstract_VM_Version::_vm_major_version"});
    if (!field) return JNI_ERR;
    At<int>(field->address) = 99;
  }
  return JNI_OK;
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM* /*vm*/) {
  std::printf("environments=%d\ncapability_requests=%d\nclass_listings=%d\n",
              environments.load(), capability_requests.load(),
              class_listings.load());
  std::printf("unloaded_method_queries=%d\nstub_events_at_load=%d\n",
              unloaded_method_queries.load(), stub_events_at_load.load());
}

extern "C" JNIEXPORT jint JNICALL Java_Redefining_redefine(JNIEnv* jni,
                                                           jclass /*caller*/,
                                                           jclass type,
                                                           jbyteArray bytes) {
  static jvmtiEnv* const jvmti = Connect(jni).jvmti();
  jvmtiCapabilities capabilities{};
  capabilities.can_redefine_classes = 1;
  jvmti->AddCapabilities(&capabilities);
  jbyte* const data = jni->GetByteArrayElements(bytes, nullptr);
  const jvmtiClassDefinition definition{type, jni->GetArrayLength(bytes),
                                        reinterpret_cast<unsigned char*>(data)};
  const jvmtiError error = jvmti->RedefineClasses(1, &definition);
  jni->ReleaseByteArrayElements(bytes, data, JNI_ABORT);
  return error;
}

// The JVM itself must not walk this stack meanwhile, so nothing may allocate.
extern "C" JNIEXPORT void JNICALL Java_Corrupting_corrupt(JNIEnv* jni,
                                                          jclass /*caller*/,
                                                          jobject self) {
  const Layout layout = Layout::Of(VmStructs(Connect(jni))).value();
  const uintptr_t thread = jni->GetLongField(
      self, jfrw::jvm::FindField(jni, "java/lang/Thread", "eetop", "J"));
  const uintptr_t anchor = thread + layout.thread.anchor;
  const uintptr_t fp = At(anchor + layout.anchor.fp);
  const auto forbidden = reinterpret_cast<uintptr_t>(
      mmap(nullptr, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  // The JVM's red zone, where it takes a fault for a fatal stack overflow.
  const uintptr_t red_zone = At(thread + layout.thread.stack_base) -
                             At(thread + layout.thread.stack_size) + 64;
  std::mt19937_64 random(forbidden);
  const auto spoil = [&](uintptr_t slot, void (*burn)()) {
    const uintptr_t good = At(slot);
    for (const uintptr_t bad :
         {forbidden + 4096, red_zone, uintptr_t{4096}, random(),
          random() & ~7UL, random() >> 17 & ~7UL}) {
      At<volatile uintptr_t>(slot) = bad;
      burn();
    }
    At<volatile uintptr_t>(slot) = good;
  };
  for (int round = 0; round < 3; ++round) {
    for (const uintptr_t frame : {fp, At(fp)}) {
      spoil(frame + layout.frame.method, BurnOnBadFrame);
      spoil(frame, BurnOnBadFrame);
      spoil(frame + 8, BurnOnBadFrame);
    }
    for (const int field :
         {layout.anchor.sp, layout.anchor.fp, layout.anchor.pc}) {
      spoil(anchor + field, BurnOnBadAnchor);
    }
  }
}
// NOLINTEND(readability-non-const-parameter,readability-identifier-naming)
