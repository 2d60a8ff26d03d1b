#include "tools/agent/agent.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/thread.h"
#include "tools/options/setup.h"

namespace jfrw::tools {

using internal::Explain;
using internal::SteadyClock;

absl::StatusOr<std::string> Agent::Execute(const Request& request) {
  const Options& options = request.options;
  const std::lock_guard lock(mutex_);
  if (dead_) return absl::FailedPreconditionError("the JVM is exiting");
  if (running_ != nullptr && running_->is_abandoned && running_->is_abandoned())
    StopAndLog();
  if (options.action == Action::kStatus) return Status();
  if (options.action == Action::kStart) {
    JFRW_RETURN_IF_ERROR(Start(request));
    return "";
  }
  if (running_ == nullptr) {
    return absl::FailedPreconditionError(
        "no recording is running; begin one with start");
  }
  if (running_->recording == nullptr &&
      (options.action == Action::kDump || !options.file.empty() ||
       request.open_file)) {
    return absl::FailedPreconditionError(
        "only perfmap is running, so there is nothing to dump; end it with a "
        "plain stop");
  }
  JFRW_ASSIGN_OR_RETURN(std::string path, AbsolutePath(options.file));
  if (path.empty()) path = running_->final_dump;
  if (path == running_->destination && !running_->is_repository) path.clear();
  const FileOutput file = request.open_file.value_or(FileOutput{path});
  if (options.action == Action::kDump) {
    JFRW_RETURN_IF_ERROR(file.path.empty()
                             ? running_->recording->recorder().Flush()
                             : Dump(file));
    return "";
  }
  if (const absl::Status status = Dump(file); !status.ok()) {
    return absl::Status(status.code(), absl::StrCat(Explain(status),
                                                    "; the recording goes on"));
  }
  JFRW_RETURN_IF_ERROR(Stop(/*log_failure=*/false));
  return "";
}

absl::Status Agent::Dump(const FileOutput& file) {
  if (file.path.empty()) return absl::OkStatus();
  JFRW_RETURN_IF_ERROR(
      running_->recording->recorder().Dump(file.path, file.fd));
  running_->log(LogLevel::kInfo, "wrote " + file.path);
  return absl::OkStatus();
}

absl::Status Agent::Start(const Request& request) {
  const Options& options = request.options;
  const LogFunction& log = request.log;
  if (running_ != nullptr) {
    return absl::FailedPreconditionError(
        absl::StrCat("a recording to ", running_->destination,
                     " is running; end it with stop first"));
  }
  auto running = std::make_shared<Running>();
  // First, since the recording replaces its output.
  if (options.perf_map) {
    JFRW_ASSIGN_OR_RETURN(running->perf_map,
                          jvm::JvmPerfMap::Open(host_.vm, log));
    running->destination = running->perf_map->path();
  }
  if (!options.perf_map_only || request.open_file)
    JFRW_RETURN_IF_ERROR(StartRecording(request, *running));
  running->log = log;
  running->on_end = request.on_end;
  running->is_abandoned = request.is_abandoned;
  running->started = SteadyClock::now();
  running->timeout = options.timeout;
  running_ = std::move(running);
  if (live_) GoLive(host_.vm.Jni());
  log(LogLevel::kInfo, "recording to " + running_->destination);
  return absl::OkStatus();
}

absl::Status Agent::StartRecording(const Request& request, Running& running) {
  const Options& options = request.options;
  JFRW_ASSIGN_OR_RETURN(running.destination, Destination(options));
  running.is_repository = !options.repository.directory.empty();
  JFRW_ASSIGN_OR_RETURN(running.final_dump,
                        FinalDump(options, running.destination));
  RecorderOptions recorder =
      MakeRecorderOptions(options, running.destination, request.log);
  if (request.open_file) {
    recorder.output = *request.open_file;
    running.destination = request.open_file->path;
  }
  JFRW_ASSIGN_OR_RETURN(
      running.recording,
      jvm::JvmRecording::Start(
          host_, {recorder, options.cpu, options.locks, options.native_frames,
                  options.virtual_threads}));
  return absl::OkStatus();
}

void Agent::OnLive(JNIEnv* jni) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(live_, true)) return;
  host_.vm.OnLive(jni);
  host_.threads.Learn(host_.vm, jni);
  if (running_ != nullptr) GoLive(jni);
}

void Agent::GoLive(JNIEnv* jni) {
  if (running_->recording != nullptr) running_->recording->OnLive(jni);
  if (running_->perf_map != nullptr) running_->perf_map->OnLive();
  if (!running_->timeout && !running_->is_abandoned) return;
  auto thread =
      internal::StartThread("jfrw-timeout", [this, running = running_] {
        internal::NoThrow([&] {
          StopWhenOver(running);
          return absl::OkStatus();
        }).IgnoreError();
      });
  // Nobody joins it, since it may be waiting for the lock that they hold.
  if (thread.ok()) return thread->detach();
  running_->log(LogLevel::kError, Explain(thread.status()));
}

void Agent::StopWhenOver(const std::shared_ptr<Running>& running) {
  constexpr std::chrono::milliseconds kPollPeriod(250);
  const auto deadline = running->timeout ? running->started + *running->timeout
                                         : SteadyClock::time_point::max();
  const auto& is_abandoned = running->is_abandoned;
  std::unique_lock lock(mutex_);
  while (running_ == running && SteadyClock::now() < deadline &&
         !(is_abandoned && is_abandoned())) {
    lock.unlock();
    running->ended.WaitUntil(
        is_abandoned ? std::min(deadline, SteadyClock::now() + kPollPeriod)
                     : deadline);
    lock.lock();
  }
  if (running_ != running) return;
  const bool attached = host_.vm.AttachDaemon("jfrw-timeout") != nullptr;
  StopAndLog();
  if (attached) host_.vm.java_vm()->DetachCurrentThread();
}

absl::Status Agent::Stop(bool log_failure) {
  const std::shared_ptr<Running> running = std::exchange(running_, nullptr);
  running->ended.Notify();
  if (running->perf_map != nullptr) running->perf_map->Stop();
  absl::Status status;
  if (running->recording != nullptr) status = running->recording->Stop();
  if (status.ok())
    running->log(LogLevel::kInfo, "wrote " + running->destination);
  if (!status.ok() && log_failure)
    running->log(LogLevel::kError, Explain(status));
  if (running->on_end) running->on_end();
  return status;
}

void Agent::StopAndLog() {
  if (const absl::Status status = Dump({running_->final_dump}); !status.ok()) {
    running_->log(LogLevel::kError, Explain(status));
  }
  Stop(/*log_failure=*/true).IgnoreError();
}

void Agent::OnDeath() {
  const std::lock_guard lock(mutex_);
  dead_ = true;
  if (running_ != nullptr) StopAndLog();
}

std::string Agent::Status() const {
  if (running_ == nullptr) return "no recording is running";
  if (running_->recording == nullptr)
    return absl::StrCat("keeping ", running_->destination, " current");
  const auto age = duration_cast<std::chrono::seconds>(SteadyClock::now() -
                                                       running_->started);
  const Statistics written = running_->recording->recorder().statistics();
  std::string text =
      absl::StrCat("recording to ", running_->destination, " for ", age.count(),
                   " s: ", written.events_written, " events written, ",
                   written.events_lost, " lost");
  if (const CpuSampler* const sampler = running_->recording->cpu_sampler()) {
    const CpuSamplerStatistics cpu = sampler->statistics();
    absl::StrAppend(&text, "; ", cpu.samples, " CPU samples, ",
                    cpu.failed_samples, " incomplete, ", cpu.lost_samples,
                    " lost");
  }
  return text;
}

}  // namespace jfrw::tools
