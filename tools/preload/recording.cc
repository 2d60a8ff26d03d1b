#include "tools/preload/recording.h"

#include <optional>

#include "base/status.h"
#include "recorder/recorder_access.h"
#include "samplers/native/native_stacks.h"
#include "session/setup.h"
#include "tools/preload/locks.h"
#include "tools/preload/signals.h"

namespace jfrw::preload {

absl::StatusOr<std::unique_ptr<Recording>> Recording::Start(
    const session::Options& options) {
  // What can be refused comes before the recorder, which replaces the output.
  auto self = std::make_unique<Recording>();
  JFRW_ASSIGN_OR_RETURN(self->log_,
                        session::OpenLog(options, /*at_launch=*/true));
  JFRW_ASSIGN_OR_RETURN(self->stacks_, NativeStacks::Create());
  std::optional<CpuSamplerOptions> cpu = options.cpu;
  if (cpu) {
    cpu->walker = self->stacks_;
    JFRW_ASSIGN_OR_RETURN(cpu->signal, ReserveSignal(*cpu));
  }
  JFRW_ASSIGN_OR_RETURN(self->outputs_,
                        session::Outputs::Claim(options, self->log_));
  RecorderOptions recorder =
      session::MakeRecorderOptions(options, self->outputs_, self->log_);
  recorder.resolver = self->stacks_;
  JFRW_ASSIGN_OR_RETURN(self->recorder_, Recorder::Start(recorder));
  self->outputs_.Keep();
  if (cpu) {
    JFRW_ASSIGN_OR_RETURN(self->cpu_,
                          CpuSampler::Start(*self->recorder_, *cpu));
  }
  if (options.locks) {
    JFRW_ASSIGN_OR_RETURN(
        self->locks_,
        LockWaits::Start(*self->recorder_, *options.locks, *self->stacks_));
  }
  self->log_(LogLevel::kInfo, "recording to " + self->outputs_.destination());
  WatchLocks(self->locks_.get());
  return self;
}

void Recording::OnThreadStart() {
  if (cpu_ != nullptr) cpu_->AddCurrentThread();
}

void Recording::OnThreadEnd() {
  if (cpu_ != nullptr) cpu_->RemoveCurrentThread();
}

void Recording::Finish() {
  if (cpu_ != nullptr) cpu_->Stop();
  WatchLocks(nullptr);
  if (locks_ != nullptr) locks_->Stop();
  // As for most wrappers, and most children between fork and exec.
  const bool is_empty = (cpu_ == nullptr || cpu_->statistics().samples == 0) &&
                        (locks_ == nullptr || !locks_->has_recorded());
  if (is_empty) internal::RecorderAccess::SkipSync(*recorder_);
  if (const absl::Status status = recorder_->Stop(); !status.ok())
    return log_(LogLevel::kError, internal::Explain(status));
  for (const std::string* path : {&outputs_.repository, &outputs_.file}) {
    if (!path->empty()) log_(LogLevel::kInfo, "wrote " + *path);
  }
  if (is_empty) session::MarkAsEmpty(outputs_.file);
}

}  // namespace jfrw::preload
