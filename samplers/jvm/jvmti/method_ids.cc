#include "samplers/jvm/jvmti/method_ids.h"

#include <span>

#include "absl/container/flat_hash_set.h"
#include "base/status.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

MethodIds& MethodIds::Get() {
  static auto* const ids = new MethodIds;
  return *ids;
}

jweak MethodIds::Find(jmethodID method) {
  const std::lock_guard lock(table_mutex_);
  const auto entry = classes_.find(method);
  return entry == classes_.end() ? nullptr : entry->second;
}

void MethodIds::Add(jvmtiEnv* jvmti, JNIEnv* jni, jclass type) noexcept {
  JvmtiArray<jmethodID> methods(jvmti);
  jint count = 0;
  jvmti->GetClassMethods(type, &count, methods.out());
  // HotSpot does not reuse the ids of an unloaded class.
  if (count == 0 || Find(*methods.get()) != nullptr) return;
  jweak reference = jni->NewWeakGlobalRef(type);
  if (reference == nullptr) return jni->ExceptionClear();
  internal::NoThrow([&] {
    std::unique_lock lock(table_mutex_);
    for (jmethodID method : std::span(methods.get(), count))
      classes_.emplace(method, reference);
    const bool doubled = classes_.size() > 2 * size_after_drop_;
    lock.unlock();
    if (doubled) DropUnloaded(jni);
  });
}

void MethodIds::DropUnloaded(JNIEnv* jni) {
  const std::unique_lock references(references_mutex_, std::try_to_lock);
  if (!references) return;
  absl::flat_hash_set<jweak> unloaded;
  std::unique_lock table(table_mutex_);
  for (const auto& [method, type] : classes_) unloaded.insert(type);
  table.unlock();
  absl::erase_if(unloaded, [&](jweak type) {
    return jni->IsSameObject(type, nullptr) == JNI_FALSE;
  });
  table.lock();
  absl::erase_if(classes_, [&](const auto& entry) {
    return unloaded.contains(entry.second);
  });
  size_after_drop_ = classes_.size();
  table.unlock();
  for (jweak type : unloaded) jni->DeleteWeakGlobalRef(type);
}

jclass MethodIds::HoldClassOf(JNIEnv* jni, jmethodID method) {
  const std::lock_guard lock(references_mutex_);
  return static_cast<jclass>(jni->NewLocalRef(Find(method)));
}

}  // namespace jfrw::jvm
