#include "tools/agent/agent.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/descriptor_thread.h"
#include "base/path.h"
#include "base/status.h"
#include "base/thread.h"
#include "session/output_claim.h"
#include "session/setup.h"

namespace jfrw::agent {

using internal::Explain;
using internal::SteadyClock;

namespace {

// False once another program has put something else under that name.
bool IsLiveRecording(const std::string& path) {
  return internal::WithOwnDescriptors([&]() -> absl::StatusOr<bool> {
           return session::IsBeingWritten(path) &&
                  session::CheckReplaceable(path).ok();
         })
      .value_or(false);
}

}  // namespace

absl::StatusOr<std::string> Agent::Execute(const Request& request) {
  const session::Options& options = request.options;
  const std::lock_guard lock(mutex_);
  if (dead_) return absl::FailedPreconditionError("the JVM is exiting");
  if (running_ != nullptr && running_->is_abandoned && running_->is_abandoned())
    StopAndLog();
  if (options.action == session::Action::kStatus) return Status();
  if (options.action == session::Action::kStart) {
    const absl::Status status = Start(request);
    if (!request.at_launch || session::IsMistake(status))
      JFRW_RETURN_IF_ERROR(status);
    if (!status.ok()) session::ReportNoRecording(status);
    return "";
  }
  if (running_ == nullptr) {
    return absl::FailedPreconditionError(
        "no recording is running; begin one with start");
  }
  if (running_->recording == nullptr &&
      (options.action == session::Action::kDump || !options.file.empty() ||
       request.open_file)) {
    return absl::FailedPreconditionError(
        "only perfmap is running, so there is nothing to dump; end it with a "
        "plain stop");
  }
  const absl::StatusOr<bool> dumped = Dump(request);
  if (options.action == session::Action::kDump) {
    JFRW_RETURN_IF_ERROR(dumped.status());
    if (!*dumped) JFRW_RETURN_IF_ERROR(running_->recording->recorder().Flush());
    return "";
  }
  if (!dumped.ok()) {
    return absl::Status(
        dumped.status().code(),
        absl::StrCat(Explain(dumped.status()), "; the recording goes on"));
  }
  // The dump takes the place of a repository's own file.
  const std::string replaced =
      *dumped && running_->is_repository && IsLiveRecording(running_->file)
          ? std::exchange(running_->file, "")
          : "";
  const std::shared_ptr<Running> stopped = running_;
  JFRW_RETURN_IF_ERROR(Stop(/*log_failure=*/false));
  if (!replaced.empty()) unlink(replaced.c_str());
  return stopped->OutputTrouble();
}

absl::StatusOr<bool> Agent::Dump(const Request& request) {
  FileOutput file = request.open_file.value_or(FileOutput{});
  std::unique_ptr<session::OutputClaim> claim;
  if (!request.open_file) {
    JFRW_ASSIGN_OR_RETURN(file.path,
                          session::AbsolutePath(request.options.file));
    if (file.path.empty() || file.path == running_->file) return false;
    // The recorder refuses its own files, which must not be moved aside.
    if (!running_->Owns(file.path)) {
      JFRW_ASSIGN_OR_RETURN(
          claim, session::ClaimFile(request.options.file, request.log));
      file.path = claim->path();
    }
  }
  JFRW_RETURN_IF_ERROR(
      running_->recording->recorder().Dump(file.path, file.fd));
  if (claim != nullptr) claim->Keep();
  running_->log(LogLevel::kInfo, "wrote " + file.path);
  return true;
}

std::string Agent::Running::OutputTrouble() const {
  const uint64_t count =
      recording == nullptr ? 0
                           : recording->recorder().statistics().output_restarts;
  if (count == 0) return "";
  return absl::StrCat("the output was removed, moved, truncated or unwritable ",
                      count, count == 1 ? " time" : " times",
                      " while recording");
}

bool Agent::Running::Owns(const std::string& path) const {
  const std::string folder = internal::FolderOf(path);
  return internal::IsSameFile(path, file) ||
         (is_repository && path.substr(folder.size()).starts_with("jfrw-") &&
          internal::IsSameFile(folder, destination));
}

absl::Status Agent::Start(const Request& request) {
  const session::Options& options = request.options;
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
                          jvm::JvmPerfMap::Open(jvm_.vm, log));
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
  if (live_) GoLive(jvm_.vm.Jni());
  log(LogLevel::kInfo, "recording to " + running_->destination);
  return absl::OkStatus();
}

absl::Status Agent::StartRecording(const Request& request, Running& running) {
  const session::Options& options = request.options;
  // A mistake must show, and must leave the output alone.
  if (options.cpu) JFRW_RETURN_IF_ERROR(CpuSampler::Check(*options.cpu));
  session::Outputs outputs;
  if (request.open_file) {
    outputs.file = request.open_file->path;
  } else {
    JFRW_ASSIGN_OR_RETURN(outputs,
                          session::Outputs::Claim(options, request.log));
  }
  running.destination = outputs.destination();
  running.is_repository = !outputs.repository.empty();
  running.file = outputs.file;
  RecorderOptions recorder =
      session::MakeRecorderOptions(options, outputs, request.log);
  if (request.open_file) recorder.output = *request.open_file;
  JFRW_ASSIGN_OR_RETURN(
      running.recording,
      jvm::JvmRecording::Start(
          jvm_, {recorder, options.cpu, options.locks, options.native_frames,
                 options.virtual_threads}));
  outputs.Keep();
  return absl::OkStatus();
}

void Agent::OnLive(JNIEnv* jni) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(live_, true)) return;
  jvm_.vm.OnLive(jni);
  jvm_.threads.Learn(jvm_.vm, jni);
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
  const bool attached = jvm_.vm.AttachDaemon("jfrw-timeout") != nullptr;
  StopAndLog();
  if (attached) jvm_.vm.java_vm()->DetachCurrentThread();
}

absl::Status Agent::Stop(bool log_failure) {
  const std::shared_ptr<Running> running = std::exchange(running_, nullptr);
  running->ended.Notify();
  if (running->perf_map != nullptr) running->perf_map->Stop();
  absl::Status status;
  if (running->recording != nullptr) status = running->recording->Stop();
  if (status.ok()) {
    running->log(LogLevel::kInfo, "wrote " + running->destination);
    if (running->is_repository && !running->file.empty())
      running->log(LogLevel::kInfo, "wrote " + running->file);
  }
  if (!status.ok() && log_failure)
    running->log(LogLevel::kError, Explain(status));
  if (running->on_end) running->on_end(running->OutputTrouble());
  return status;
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
  if (written.output_restarts != 0)
    absl::StrAppend(&text, "; ", running_->OutputTrouble());
  return text;
}

}  // namespace jfrw::agent
