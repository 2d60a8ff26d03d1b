#include "samplers/jvm/hotspot/stub_names.h"

#include <atomic>
#include <map>
#include <mutex>
#include <string_view>

#include "absl/strings/strip.h"
#include "base/status.h"

namespace jfrw::jvm {
namespace {

// Stubs are never freed. A JVM has some hundreds.
struct Stubs {
  struct Stub {
    uintptr_t begin;
    std::string name;
  };
  std::mutex mutex;
  std::map<uintptr_t, Stub> by_end;
};

Stubs& All() {
  static auto* const stubs = new Stubs;
  return *stubs;
}

// JDK 26 has "Stub Generator NAME_stub" and JDK 27 "NAME_stub (stub gen)" where
// earlier releases have NAME. Profiles of two releases should compare.
std::string_view PlainName(std::string_view name) {
  if (absl::ConsumePrefix(&name, "Stub Generator ") ||
      absl::ConsumeSuffix(&name, " (stub gen)")) {
    absl::ConsumeSuffix(&name, "_stub");
  }
  return name;
}

void Add(std::string_view name, uintptr_t begin, uintptr_t end) {
  constexpr size_t kMaxStubs = 2000;
  // Whole blobs have their own names; some come by the thousand, or are freed.
  for (const char* blob : {"I2C/C2I", "StubRoutines", "Interpreter", "nep_",
                           "upcall", "vtable", "itable"}) {
    if (name.starts_with(blob)) return;
  }
  Stubs& stubs = All();
  const std::lock_guard lock(stubs.mutex);
  if (stubs.by_end.size() < kMaxStubs)
    stubs.by_end.insert({end, {begin, std::string(name)}});
}

constinit std::atomic<bool> is_collecting{false};
constinit std::atomic<void (*)()> on_interpreter{nullptr};

void JNICALL OnCodeGenerated(jvmtiEnv* /*jvmti*/, const char* name,
                             const void* address, jint size) {
  if (std::string_view(name) == "Interpreter") {
    if (void (*const call)() = on_interpreter.exchange(nullptr)) call();
  }
  if (!is_collecting.load()) return;
  internal::NoThrow([&] {
    const auto begin = reinterpret_cast<uintptr_t>(address);
    Add(PlainName(name), begin, begin + size);
  });
}

// Null if the JVM refuses.
jvmtiEnv* ListenForGeneratedCode(const Vm& vm) {
  static jvmtiEnv* const environment = [&] {
    jvmtiEnv* const jvmti = vm.NewEnvironment().value_or(nullptr);
    if (jvmti == nullptr) return jvmti;
    jvmtiEventCallbacks callbacks{};
    callbacks.DynamicCodeGenerated = OnCodeGenerated;
    jvmti->SetEventCallbacks(&callbacks, sizeof callbacks);
    jvmti->SetEventNotificationMode(
        JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, nullptr);
    return jvmti;
  }();
  return environment;
}

}  // namespace

void CollectStubNames(const Vm& vm) {
  if (is_collecting.exchange(true)) return;
  if (jvmtiEnv* const jvmti = ListenForGeneratedCode(vm))
    jvmti->GenerateEvents(JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
}

void OnInterpreterGenerated(const Vm& vm, void (*call)()) {
  on_interpreter.store(call);
  ListenForGeneratedCode(vm);
}

std::string StubNameAt(uintptr_t pc) {
  Stubs& stubs = All();
  const std::lock_guard lock(stubs.mutex);
  const auto next = stubs.by_end.upper_bound(pc);
  return next != stubs.by_end.end() && next->second.begin <= pc
             ? next->second.name
             : "";
}

}  // namespace jfrw::jvm
