#include "tools/preload/recording.h"

#include <optional>

#include "base/status.h"
#include "samplers/native/native_stacks.h"
#include "tools/options/setup.h"
#include "tools/preload/locks.h"
#include "tools/preload/signals.h"

namespace jfrw::preload {

absl::StatusOr<std::unique_ptr<Recording>> Recording::Start(
    const tools::Options& options) {
  // What can be refused comes before the recorder, which replaces the output.
  auto self = std::make_unique<Recording>();
  JFRW_ASSIGN_OR_RETURN(self->log_, tools::OpenLog(options));
  JFRW_ASSIGN_OR_RETURN(self->destination_, tools::Destination(options));
  JFRW_ASSIGN_OR_RETURN(self->final_dump_,
                        tools::FinalDump(options, self->destination_));
  JFRW_ASSIGN_OR_RETURN(self->stacks_, NativeStacks::Create());
  std::optional<CpuSamplerOptions> cpu = options.cpu;
  if (cpu) {
    cpu->walker = self->stacks_;
    JFRW_ASSIGN_OR_RETURN(cpu->signal, ReserveSignal(*cpu));
  }
  RecorderOptions recorder =
      tools::MakeRecorderOptions(options, self->destination_, self->log_);
  recorder.resolver = self->stacks_;
  JFRW_ASSIGN_OR_RETURN(self->recorder_, Recorder::Start(recorder));
  if (cpu) {
    JFRW_ASSIGN_OR_RETURN(self->cpu_,
                          CpuSampler::Start(*self->recorder_, *cpu));
  }
  if (options.locks) {
    JFRW_ASSIGN_OR_RETURN(
        self->locks_,
        LockWaits::Start(*self->recorder_, *options.locks, *self->stacks_));
  }
  self->log_(LogLevel::kInfo, "recording to " + self->destination_);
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
  const auto report = [&](const absl::Status& status, const std::string& path) {
    if (status.ok()) return log_(LogLevel::kInfo, "wrote " + path);
    log_(LogLevel::kError, internal::Explain(status));
  };
  if (cpu_ != nullptr) cpu_->Stop();
  WatchLocks(nullptr);
  if (locks_ != nullptr) locks_->Stop();
  if (!final_dump_.empty()) report(recorder_->Dump(final_dump_), final_dump_);
  report(recorder_->Stop(), destination_);
}

}  // namespace jfrw::preload
