#ifndef JFRW_SAMPLERS_JVM_JVM_PERF_MAP_H_
#define JFRW_SAMPLERS_JVM_JVM_PERF_MAP_H_

#include <map>
#include <memory>
#include <mutex>
#include <string_view>

#include "absl/status/statusor.h"
#include "recorder/options.h"
#include "samplers/jvm/jvmti/vm.h"
#include "samplers/perf_map/perf_map.h"

namespace jfrw::jvm {

// Keeps perf's map current with the JVM's generated code. There is one at a
// time. Calls must not overlap.
class JvmPerfMap : public std::enable_shared_from_this<JvmPerfMap> {
 public:
  // In Agent_OnLoad, or on an attached thread. Writes no line yet.
  static absl::StatusOr<std::shared_ptr<JvmPerfMap>> Open(const Vm& vm,
                                                          LogFunction log);

  // Once, on an attached thread, as soon as the JVM is live. Writes the code
  // that exists, and then new code as it is generated.
  void OnLive();
  void Stop();

  const std::string& path() const { return map_->path(); }

 private:
  static absl::Status Prepare(jvmtiEnv* jvmti);

  void AddMethod(jmethodID method, const void* code, size_t size);
  void AddStub(std::string_view name, const char* begin, const char* end);
  void Add(const void* code, size_t size, std::string_view name);

  jvmtiEnv* jvmti_ = nullptr;
  LogFunction log_;
  std::unique_ptr<PerfMap> map_;
  std::mutex mutex_;  // Guards `stubs_`.
  // The beginning of each range written for a stub, by its end. None overlap.
  std::map<const char*, const char*> stubs_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JVM_PERF_MAP_H_
