#include "samplers/jvm/jvm_recording.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "samplers/jvm/jvm_information.h"
#include "samplers/jvm/jvmti/event_route.h"
#include "samplers/jvm/threads/virtual_threads.h"

namespace jfrw::jvm {
namespace {

using ThreadRoute = EventRoute<JavaThreads>;

absl::Status SetThreadEvents(const Vm& vm, jvmtiEventMode mode) {
  const auto prepare = [](jvmtiEnv* jvmti) {
    jvmtiEventCallbacks callbacks{};
    callbacks.ThreadStart = [](jvmtiEnv*, JNIEnv* jni, jthread thread) {
      ThreadRoute::Deliver([&](JavaThreads& all) { all.OnStart(jni, thread); });
    };
    callbacks.ThreadEnd = [](jvmtiEnv*, JNIEnv* jni, jthread thread) {
      ThreadRoute::Deliver([&](JavaThreads& all) { all.OnEnd(jni, thread); });
    };
    return Check(jvmti, jvmti->SetEventCallbacks(&callbacks, sizeof callbacks),
                 "follow its threads");
  };
  JFRW_ASSIGN_OR_RETURN(jvmtiEnv* const jvmti,
                        ThreadRoute::Get().Environment(vm, prepare));
  return SetEvents(jvmti, mode,
                   {JVMTI_EVENT_THREAD_START, JVMTI_EVENT_THREAD_END});
}

}  // namespace

absl::StatusOr<std::shared_ptr<JvmRecording>> JvmRecording::Start(
    const Jvm& jvm, JvmRecordingOptions options) {
  // What can be refused comes before the recorder, which replaces the output.
  if (options.cpu) JFRW_RETURN_IF_ERROR(CpuSampler::Check(*options.cpu));
  if (options.locks) JFRW_RETURN_IF_ERROR(LockSampler::Check(*options.locks));
  std::shared_ptr<JvmRecording> recording(
      new JvmRecording(jvm, options.virtual_threads));
  JFRW_ASSIGN_OR_RETURN(recording->stacks_,
                        JavaStacks::Create(jvm, {options.recorder.memory_limit,
                                                 options.native_frames}));
  options.recorder.resolver = recording->stacks_;
  if (options.cpu) options.cpu->walker = recording->stacks_;
  JFRW_ASSIGN_OR_RETURN(recording->recorder_,
                        Recorder::Start(options.recorder));
  JFRW_RETURN_IF_ERROR(recording->StartSamplers(options));
  ThreadRoute::Get().Set({recording, recording->threads_.get()});
  return recording;
}

absl::Status JvmRecording::StartSamplers(const JvmRecordingOptions& options) {
  if (options.cpu) {
    JFRW_ASSIGN_OR_RETURN(cpu_, internal::CpuSamplerAccess::Start(
                                    *recorder_, *options.cpu, &names_));
  }
  threads_ = std::make_unique<JavaThreads>(jvm_.vm, jvm_.threads, cpu_.get());
  if (options.locks) {
    JFRW_ASSIGN_OR_RETURN(lock_sampler_,
                          LockSampler::Start(*recorder_, *options.locks));
    locks_ =
        std::make_unique<JavaLocks>(jvm_, *recorder_, *lock_sampler_, *stacks_,
                                    *threads_, options.locks->park_events);
  }
  return threads_->Declare(*recorder_);
}

void JvmRecording::OnLive(JNIEnv* jni) {
  absl::Status status = stacks_->OnLive(jni, *recorder_);
  if (cpu_ != nullptr) status.Update(names_.Learn(jni));
  status.Update(SetThreadEvents(jvm_.vm, JVMTI_ENABLE));
  threads_->AddExisting(jni);
  std::shared_ptr<JavaLocks> locks;
  if (locks_ != nullptr) {
    locks = {shared_from_this(), locks_.get()};
    status.Update(JavaLocks::Subscribe(jni, locks));
  }
  if (virtual_threads_) status.Update(FollowVirtualThreads(jvm_.vm, locks));
  status.Update(WriteJvmInformation(jvm_.vm, jvm_.structs, *recorder_));
  if (!status.ok()) {
    recorder_->Log(LogLevel::kWarning, internal::Explain(status));
  }
}

absl::Status JvmRecording::Stop() {
  SetThreadEvents(jvm_.vm, JVMTI_DISABLE).IgnoreError();
  ThreadRoute::Get().Set(nullptr);
  UnfollowVirtualThreads();
  if (locks_ != nullptr) {
    locks_->Unsubscribe();
    lock_sampler_->Stop();
  }
  threads_->Close();
  if (cpu_ != nullptr) cpu_->Stop();
  return recorder_->Stop();
}

}  // namespace jfrw::jvm
