#include "tools/agent/jfrsync/jvm_jfr_sync.h"

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/descriptor_thread.h"
#include "base/path.h"
#include "base/status.h"
#include "clocks/posix_clock.h"
#include "samplers/jvm/jfr/jdk_recording.h"
#include "samplers/jvm/jfr/recording_monitor.h"
#include "samplers/jvm/jfr/settings.h"
#include "tools/agent/jfrsync/event_choice.h"
#include "tools/agent/jfrsync/joiner.h"
#include "tools/agent/jfrsync/watchdog.h"

namespace jfrw::agent {

namespace {

using internal::Explain;
using internal::Quote;
using jvm::JdkRecording;

constexpr std::chrono::seconds kStallTimeout(15);

class JvmJfrSync final : public session::JfrSync {
 public:
  JvmJfrSync(const session::Command& command, EventChoice choice)
      : options_(command.options),
        log_(command.log),
        choice_(std::move(choice)) {}

  absl::Status Start(const jvm::Vm& vm, const session::Command& command,
                     jvm::JfrSettings settings) {
    const RepositoryOutput& limits = options_.repository;
    if (command.open_file) {
      open_file_name_ = command.open_file->path;
      JFRW_ASSIGN_OR_RETURN(open_file_, Joiner::Open(*command.open_file));
    }
    // Without room for one more chunk, the JDK may keep only a short last one.
    constexpr uint64_t kJdkChunkSize = uint64_t{13} << 20;
    const uint64_t max_size =
        limits.max_size == 0 ? 0 : limits.max_size + kJdkChunkSize;
    JFRW_ASSIGN_OR_RETURN(
        recording_, JdkRecording::Start(vm, {std::move(settings), max_size,
                                             limits.max_age, log_}));
    JFRW_ASSIGN_OR_RETURN(
        monitor_, jvm::RecordingMonitor::Start(vm, *recording_, clock(), log_));
    // The recorder is about to take the same reading, and never corrects it.
    origin_ =
        internal::ReadTogether([&] { return clock().Now(); }, CLOCK_REALTIME);
    return absl::OkStatus();
  }

  absl::Status Dump(Recorder& recorder, const FileOutput& target,
                    std::chrono::nanoseconds last) override {
    JFRW_ASSIGN_OR_RETURN(const auto joiner, Joiner::Open(target));
    const auto copy = std::make_shared<FileOutput>();
    JFRW_RETURN_IF_ERROR(RunUnlessStalled(
        kStallTimeout,
        [joiner, copy,
         folder = internal::FolderOf(recording_->repository())](Progress) {
          JFRW_ASSIGN_OR_RETURN(*copy, joiner->MakeCopyFile(folder));
          return absl::OkStatus();
        }));
    const JdkRecording::Chunks chunks = recording_->Snapshot();
    {
      const internal::DescriptorThread::Loan loan(joiner->thread());
      JFRW_RETURN_IF_ERROR(recorder.Dump(copy->path, copy->fd, last));
    }
    return Join(joiner, &Joiner::JoinCopy, chunks, target.path, "",
                /*is_part=*/last.count() != 0);
  }

  absl::Status Stop(Recorder& recorder, const std::string& path) override {
    const JdkRecording::Chunks chunks = recording_->Stop();
    if (const absl::Status stopped = recorder.Stop(); !stopped.ok()) {
      return {stopped.code(), absl::StrCat(Explain(stopped),
                                           "; the JDK's events are not added")};
    }
    std::shared_ptr<Joiner> joiner = std::move(open_file_);
    if (!path.empty() && (joiner == nullptr || !joiner->IsOpenFile(path))) {
      JFRW_ASSIGN_OR_RETURN(joiner, Joiner::Open({path}));
    }
    return Join(joiner, &Joiner::JoinOutput, chunks,
                path.empty() ? open_file_name_ : path,
                "; it is whole, with jfrw's own events");
  }

  std::string Describe() const override {
    return "the JDK is recording to " + recording_->repository();
  }

 private:
  using Method = absl::Status (Joiner::*)(Joiner::Request&, Progress);

  const Clock& clock() const { return options_.recorder.clock; }

  bool Expires() const {
    return options_.repository.max_size != 0 ||
           options_.repository.max_age.count() != 0;
  }

  // `outcome` ends the message of an error. If our recording `is_part` of the
  // whole, the JDK's events from before it are left out.
  absl::Status Join(const std::shared_ptr<Joiner>& joiner, Method method,
                    const JdkRecording::Chunks& chunks, const std::string& path,
                    std::string_view outcome, bool is_part = false) {
    absl::Status status = chunks.status();
    if (status.ok()) {
      const auto request = std::make_shared<Joiner::Request>(
          JdkPart{*chunks,
                  monitor_->CurrentMap(),
                  {origin_.nanos, 0, origin_.ticks, clock().TicksPerSecond()}},
          choice_.RewriteOptions(), Expires() || is_part);
      status = RunUnlessStalled(kStallTimeout, [=](Progress progress) {
        return (*joiner.*method)(*request, progress);
      });
      if (status.ok()) WarnOfGaps(*request, is_part);
    }
    if (status.ok()) return status;
    return {status.code(),
            absl::StrCat("cannot add the JDK's events to ", Quote(path), ": ",
                         Explain(status), outcome)};
  }

  void WarnOfGaps(const Joiner::Request& request, bool is_part) const {
    const int64_t late_seconds =
        (request.jdk_start_nanos.value_or(0) - origin_.nanos) /
        internal::kNanosPerSecond;
    if (!request.jdk_start_nanos || request.jdk.chunks->missing() != 0) {
      log_(LogLevel::kWarning,
           "some of the JDK's events are missing, since another program "
           "removed files from " +
               Quote(recording_->repository()));
    } else if (late_seconds > 0 && !Expires() && !is_part) {
      log_(LogLevel::kWarning,
           absl::StrCat("the JDK's events of the first ", late_seconds,
                        " s are missing; it keeps at most ",
                        recording_->max_size() >> 20, " MiB in ",
                        Quote(recording_->repository())));
    }
  }

  const session::Options options_;
  const LogFunction log_;
  const EventChoice choice_;
  std::shared_ptr<Joiner> open_file_;  // Null if the session opens a path.
  std::string open_file_name_;
  std::unique_ptr<JdkRecording> recording_;
  std::unique_ptr<jvm::RecordingMonitor> monitor_;
  internal::ClockPair origin_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<session::JfrSync>> StartJfrSync(
    const jvm::Vm& vm, const session::Command& command) {
  JFRW_RETURN_IF_ERROR(JdkRecording::CheckAvailable(vm));
  JFRW_ASSIGN_OR_RETURN(
      jvm::JfrSettings settings,
      jvm::LoadJfrSettings(vm.Jni(), command.options.jfrsync));
  auto jfrsync = std::make_unique<JvmJfrSync>(
      command, EventChoice(command.options, settings));
  JFRW_RETURN_IF_ERROR(jfrsync->Start(vm, command, std::move(settings)));
  return jfrsync;
}

}  // namespace jfrw::agent
