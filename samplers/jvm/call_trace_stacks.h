#ifndef JFRW_SAMPLERS_JVM_CALL_TRACE_STACKS_H_
#define JFRW_SAMPLERS_JVM_CALL_TRACE_STACKS_H_

#include <atomic>
#include <memory>

#include "absl/status/statusor.h"
#include "samplers/jvm/hotspot/vm_threads.h"
#include "samplers/jvm/java_stacks.h"
#include "samplers/jvm/jvmti_methods.h"
#include "samplers/jvm/vm.h"

namespace jfrw::jvm {

// Java stacks from the JVM's AsyncGetCallTrace.
class CallTraceStacks final : public JavaStacks {
 public:
  // Fails if the JVM lacks that function. The arguments must outlive the
  // result.
  static absl::StatusOr<std::shared_ptr<CallTraceStacks>> Create(
      const Vm& vm, const VmThreads& threads);

  absl::Status OnLive(JNIEnv* jni) override;
  WalkResult WalkJavaCaller(std::span<Frame> frames) noexcept override;
  WalkResult Walk(const ucontext_t& context,
                  std::span<Frame> frames) noexcept override;
  std::string_view ClassOf(Frame frame, std::string& storage) const override;
  FrameInfo Resolve(Frame frame) override;
  void Finish() noexcept override { methods_.Finish(); }

 private:
  struct Trace;
  using GetCallTrace = void (*)(Trace*, jint depth, const void* context);

  CallTraceStacks(const Vm& vm, const VmThreads& threads, GetCallTrace get)
      : vm_(vm), threads_(threads), get_call_trace_(get), methods_(vm) {}

  const Vm& vm_;
  const VmThreads& threads_;
  const GetCallTrace get_call_trace_;
  JvmtiMethods methods_;
  std::atomic<bool> live_{false};
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_CALL_TRACE_STACKS_H_
