#include "samplers/jvm/jvm_perf_map.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "samplers/jvm/jvmti/event_route.h"

namespace jfrw::jvm {
namespace {

using Route = EventRoute<JvmPerfMap>;

// CodeBlobs whose range would overlap code that is generated later: those that
// are still being filled with stubs, and the compilers' buffers, which are
// freed and never run.
bool HidesLaterCode(std::string_view name) {
  return name.starts_with("StubRoutines") || name == "vtable chunks" ||
         name.starts_with("Compile::") || absl::StrContains(name, "temporary");
}

}  // namespace

absl::Status JvmPerfMap::Prepare(jvmtiEnv* jvmti) {
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_compiled_method_load_events = 1;
  JFRW_RETURN_IF_ERROR(Check(jvmti, jvmti->AddCapabilities(&capabilities),
                             "follow its compiled code"));
  jvmtiEventCallbacks callbacks{};
  callbacks.CompiledMethodLoad = [](jvmtiEnv*, jmethodID method, jint size,
                                    const void* code, jint,
                                    const jvmtiAddrLocationMap*, const void*) {
    Route::Deliver([&](JvmPerfMap& map) { map.AddMethod(method, code, size); });
  };
  callbacks.DynamicCodeGenerated = [](jvmtiEnv*, const char* name,
                                      const void* code, jint size) {
    const auto* const begin = static_cast<const char*>(code);
    Route::Deliver(
        [&](JvmPerfMap& map) { map.AddStub(name, begin, begin + size); });
  };
  return Check(jvmti, jvmti->SetEventCallbacks(&callbacks, sizeof callbacks),
               "follow its compiled code");
}

absl::StatusOr<std::shared_ptr<JvmPerfMap>> JvmPerfMap::Open(const Vm& vm,
                                                             LogFunction log) {
  auto map = std::make_shared<JvmPerfMap>();
  map->log_ = std::move(log);
  JFRW_ASSIGN_OR_RETURN(map->jvmti_, Route::Get().Environment(vm, Prepare));
  JFRW_ASSIGN_OR_RETURN(map->map_, PerfMap::Open());
  // Turning this event on while Java threads run can abort the JVM
  // (JDK-8212155). So it is enabled as early as possible, and never disabled.
  JFRW_RETURN_IF_ERROR(SetEvents(map->jvmti_, JVMTI_ENABLE,
                                 {JVMTI_EVENT_DYNAMIC_CODE_GENERATED}));
  return map;
}

void JvmPerfMap::OnLive() {
  Route::Get().Set(shared_from_this());
  absl::Status status =
      SetEvents(jvmti_, JVMTI_ENABLE, {JVMTI_EVENT_COMPILED_METHOD_LOAD});
  for (const jvmtiEvent event :
       {JVMTI_EVENT_DYNAMIC_CODE_GENERATED, JVMTI_EVENT_COMPILED_METHOD_LOAD}) {
    status.Update(
        Check(jvmti_, jvmti_->GenerateEvents(event), "list its compiled code"));
  }
  if (!status.ok()) log_(LogLevel::kWarning, internal::Explain(status));
}

void JvmPerfMap::Stop() {
  SetEvents(jvmti_, JVMTI_DISABLE, {JVMTI_EVENT_COMPILED_METHOD_LOAD})
      .IgnoreError();
  Route::Get().Set(nullptr);
}

void JvmPerfMap::AddMethod(jmethodID method, const void* code, size_t size) {
  jclass type = nullptr;  // The JVM frees it when the event returns.
  JvmtiArray<char> name(jvmti_);
  if (jvmti_->GetMethodDeclaringClass(method, &type) != JVMTI_ERROR_NONE ||
      jvmti_->GetMethodName(method, name.out(), nullptr, nullptr) !=
          JVMTI_ERROR_NONE) {
    return;  // Its class has been unloaded.
  }
  std::string class_name = NameOfClass(jvmti_, type);
  std::ranges::replace(class_name, '/', '.');
  Add(code, size, absl::StrCat(class_name, ".", name.text()));
}

// perf picks any one of overlapping lines. The JVM lists stubs before the blob
// that holds them, so a blob gets only the gaps between them.
void JvmPerfMap::AddStub(std::string_view name, const char* begin,
                         const char* end) {
  if (HidesLaterCode(name)) return;
  const std::lock_guard lock(mutex_);
  while (begin < end) {
    const auto next = stubs_.upper_bound(begin);
    const bool overlaps = next != stubs_.end() && next->second < end;
    const char* const gap_end = overlaps ? next->second : end;
    if (begin < gap_end) {
      stubs_.emplace(gap_end, begin);
      Add(begin, gap_end - begin, name);
    }
    begin = overlaps ? next->first : end;
  }
}

void JvmPerfMap::Add(const void* code, size_t size, std::string_view name) {
  if (const auto added = map_->Add(code, size, name); !added.ok())
    log_(LogLevel::kError, internal::Explain(added.status()));
}

}  // namespace jfrw::jvm
