// The native side of the workloads, and an agent to load before ours. Its
// option is one of:
//   version  The JVM looks like version 99.
//   rename   The JVM's tables lack a field.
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
#include "samplers/jvm/vm.h"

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

void RenameField() {
  for (uintptr_t entry = Exported("gHotSpotVMStructs");;
       entry += Exported("gHotSpotVMStructEntryArrayStride")) {
    auto& name = At<const char*>(
        entry + Exported("gHotSpotVMStructEntryFieldNameOffset"));
    if (std::string_view(name) != "_constMethod") continue;
    name = "_renamed";
    return;
  }
}

const JNIInvokeInterface_* real_vm;
const jvmtiInterface_1_* real_jvmti;
std::atomic<int> environments;
std::atomic<int> capability_requests;
std::atomic<int> class_listings;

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
  if (option == "rename") RenameField();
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
  const uintptr_t anchor =
      layout.thread.anchor +
      jni->GetLongField(
          self, jfrw::jvm::FindField(jni, "java/lang/Thread", "eetop", "J"));
  const uintptr_t fp = At(anchor + layout.anchor.fp);
  const auto forbidden = reinterpret_cast<uintptr_t>(
      mmap(nullptr, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::mt19937_64 random(forbidden);
  const auto spoil = [&](uintptr_t slot, void (*burn)()) {
    const uintptr_t good = At(slot);
    for (const uintptr_t bad : {forbidden + 4096, uintptr_t{4096}, random(),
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
