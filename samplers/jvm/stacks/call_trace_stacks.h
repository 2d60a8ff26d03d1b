#ifndef JFRW_SAMPLERS_JVM_STACKS_CALL_TRACE_STACKS_H_
#define JFRW_SAMPLERS_JVM_STACKS_CALL_TRACE_STACKS_H_

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "samplers/jvm/hotspot/vm_threads.h"
#include "samplers/jvm/jvmti/jvmti_methods.h"
#include "samplers/jvm/jvmti/vm.h"
#include "samplers/jvm/stacks/java_stacks.h"

namespace jfrw::jvm {

// Java stacks from the JVM's AsyncGetCallTrace.
class CallTraceStacks final : public JavaStacks {
 public:
  // Fails if the JVM lacks that function. `vm` and `threads` must outlive the
  // result. `reason` says why our own walker cannot be used.
  static absl::StatusOr<std::shared_ptr<CallTraceStacks>> Create(
      const Vm& vm, const VmThreads& threads, std::string_view reason);

  absl::Status OnLive(JNIEnv* jni, Recorder& recorder) override;
  WalkResult WalkFrom(uintptr_t return_address,
                      std::span<Frame> frames) noexcept override;
  WalkResult WalkJavaCaller(std::span<Frame> frames) noexcept override {
    return WalkBlocked(0, nullptr, frames);
  }
  bool CanWalkOtherThreads() const noexcept override { return false; }
  WalkResult WalkBlocked(uintptr_t vm_thread, jthread thread,
                         std::span<Frame> frames) noexcept override;
  size_t fixed_bytes() const override { return 0; }
  WalkResult Walk(const ucontext_t& context,
                  std::span<Frame> frames) noexcept override;
  std::string_view ClassOf(Frame frame, std::string& storage) const override;
  FrameInfo Resolve(Frame frame) override;
  void Finish() noexcept override { methods_.Finish(); }

 private:
  struct Trace;
  using GetCallTrace = void (*)(Trace*, jint depth, const void* context);

  CallTraceStacks(const Vm& vm, const VmThreads& threads, GetCallTrace get,
                  std::string warning)
      : vm_(vm),
        threads_(threads),
        get_call_trace_(get),
        warning_(std::move(warning)),
        methods_(vm) {}

  const Vm& vm_;
  const VmThreads& threads_;
  const GetCallTrace get_call_trace_;
  const std::string warning_;
  JvmtiMethods methods_;
  std::atomic<bool> live_{false};
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_STACKS_CALL_TRACE_STACKS_H_
