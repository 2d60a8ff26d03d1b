#include "samplers/jvm/jvmti/jvmti_methods.h"

#include <algorithm>
#include <span>
#include <utility>

#include "samplers/jvm/jvmti/method_ids.h"

namespace jfrw::jvm {

FrameInfo JvmtiMethods::Describe(jmethodID method, int32_t bytecode_index) {
  constexpr FrameInfo kGone{"jfrw", "[unloaded method]"};
  constexpr jint kNativeModifier = 0x100;
  jvmtiEnv* const jvmti = vm_.jvmti();
  if (jni_ == nullptr) {
    jni_ = vm_.AttachDaemon("jfrw-writer");
    jvmtiCapabilities lines{};
    lines.can_get_line_numbers = 1;
    jvmti->AddCapabilities(&lines);
  }
  if (jni_ == nullptr || method == nullptr) return kGone;
  const LocalFrame frame(jni_);
  // First, because the reference keeps the class loaded for the calls after.
  jclass type = MethodIds::Get().HoldClassOf(jni_, method);
  if (type == nullptr) return kGone;
  JvmtiArray<char> name(jvmti);
  JvmtiArray<char> descriptor(jvmti);
  jint modifiers = 0;
  jvmti->GetMethodName(method, name.out(), descriptor.out(), nullptr);
  jvmti->GetMethodModifiers(method, &modifiers);
  class_name_ = NameOfClass(jvmti, type);
  name_ = name.text();
  descriptor_ = descriptor.text();
  return {.class_name = class_name_,
          .method = name_,
          .descriptor = descriptor_,
          .line = LineOf(method, bytecode_index),
          .bytecode_index = std::max(bytecode_index, 0),
          // Whether it was compiled is not known here.
          .type = (modifiers & kNativeModifier) != 0 ? FrameType::kNativeMethod
                                                     : FrameType::kCompiled,
          .modifiers = modifiers};
}

int32_t JvmtiMethods::LineOf(jmethodID method, int32_t bytecode_index) const {
  JvmtiArray<jvmtiLineNumberEntry> table(vm_.jvmti());
  jint count = 0;
  vm_.jvmti()->GetLineNumberTable(method, &count, table.out());
  jvmtiLineNumberEntry best{-1, -1};
  for (const auto& entry : std::span(table.get(), count)) {
    if (entry.start_location <= std::max(bytecode_index, 0) &&
        entry.start_location > best.start_location) {
      best = entry;
    }
  }
  return best.line_number;
}

void JvmtiMethods::Finish() noexcept {
  if (std::exchange(jni_, nullptr) != nullptr) {
    vm_.java_vm()->DetachCurrentThread();
  }
}

}  // namespace jfrw::jvm
