#include "tools/agent/agent.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/thread.h"
#include "session/setup.h"
#include "tools/agent/java_api/span_events.h"
#include "tools/agent/jfrsync/jvm_jfr_sync.h"

namespace jfrw::agent {

using internal::Explain;
using internal::SteadyClock;
using session::Action;

namespace {

constexpr auto kNever = SteadyClock::time_point::max();

absl::Status NoRecording() {
  return absl::FailedPreconditionError(
      "no recording is running; begin one with start");
}

absl::Status NothingToDump() {
  return absl::FailedPreconditionError(
      "only perfmap is running, so there is nothing to dump; end it with a "
      "plain stop");
}

bool IsForPerfMapOnly(const Request& request) {
  return request.options.perf_map_only && !request.open_file;
}

}  // namespace

bool NamesContext(std::string_view options) {
  for (const std::string_view item :
       absl::StrSplit(options, absl::ByAnyChar(",\n\r"))) {
    // No other option has this in its name, which quotes may surround.
    const std::string_view name = item.substr(0, item.find('='));
    if (absl::StrContains(absl::AsciiStrToLower(name), "context")) return true;
  }
  return false;
}

Agent::Lifetime::Lifetime(const Request& request)
    : log(request.log),
      names_context(request.names_context),
      on_end(request.on_end),
      is_abandoned(request.is_abandoned),
      deadline(request.options.timeout
                   ? SteadyClock::now() + *request.options.timeout
                   : kNever) {}

absl::StatusOr<std::string> Agent::Execute(const Request& request) {
  const std::lock_guard lock(mutex_);
  if (dead_) return absl::FailedPreconditionError("the JVM is exiting");
  for (const SharedLifetime& each : {session_lifetime_, perf_map_lifetime_}) {
    if (each != nullptr && each->is_abandoned && each->is_abandoned())
      End(each);
  }
  const Action action = request.options.action;
  if (action == Action::kStatus) return Describe();
  if (action == Action::kStop) return Stop(request);
  if (action == Action::kDump) {
    if (session_ == nullptr)
      return perf_map_ == nullptr ? NoRecording() : NothingToDump();
    JFRW_RETURN_IF_ERROR(session_->Dump(request));
    return "";
  }
  const absl::Status status = Start(request);
  if (!request.at_launch || session::IsUsageError(status))
    JFRW_RETURN_IF_ERROR(status);
  if (!status.ok()) session::ReportNoRecording(status);
  return "";
}

absl::Status Agent::Start(const Request& request) {
  const bool records = !IsForPerfMapOnly(request);
  if (records && session_ != nullptr) {
    return absl::FailedPreconditionError(
        absl::StrCat("a recording to ", session_->destination(),
                     " is running; end it with stop first"));
  }
  if (!records && perf_map_ != nullptr) {
    return absl::FailedPreconditionError(
        absl::StrCat(perf_map_->path(), " is already being kept current"));
  }
  // The map first, since the recording replaces its output.
  std::shared_ptr<jvm::JvmPerfMap> map;
  if (request.options.perf_map && perf_map_ == nullptr) {
    JFRW_ASSIGN_OR_RETURN(map, jvm::JvmPerfMap::Open(host_.vm(), request.log));
  }
  if (records) {
    session::Command command = request;
    command.start_jfrsync = std::bind_front(StartJfrSync, host_.vm());
    if (defaults_to_context_ && !request.names_context)
      command.options.recorder.trace_context = true;
    JFRW_ASSIGN_OR_RETURN(session_, session::Session::Start(command, host_));
    if (command.options.recorder.trace_context) {
      const absl::Status spans = WriteSpansTo(session_->recorder());
      if (!spans.ok()) request.log(LogLevel::kWarning, Explain(spans));
    }
    session_lifetime_ = std::make_shared<Lifetime>(request);
    Watch(session_lifetime_);
  }
  if (map == nullptr) return absl::OkStatus();
  perf_map_ = std::move(map);
  // A recording's timeout and follower are not the map's.
  perf_map_lifetime_ = std::make_shared<Lifetime>(
      records ? Request{{.log = request.log}} : request);
  if (live_) perf_map_->OnLive();
  Watch(perf_map_lifetime_);
  request.log(LogLevel::kInfo, "recording to " + perf_map_->path());
  return absl::OkStatus();
}

absl::StatusOr<std::string> Agent::Stop(const Request& request) {
  const bool names_map = IsForPerfMapOnly(request) && perf_map_ != nullptr;
  if (session_ != nullptr && !names_map) return StopSession(&request);
  if (perf_map_ == nullptr) return NoRecording();
  if (!request.options.file.empty() || request.open_file)
    return NothingToDump();
  StopPerfMap();
  return "";
}

absl::StatusOr<std::string> Agent::StopSession(const Request* requested) {
  absl::Status status =
      requested != nullptr ? session_->Stop(*requested) : session_->Stop();
  if (session_->is_running()) return status;
  std::string incidents = session_->OutputIncidents();
  StopWritingSpans();
  session_.reset();
  const SharedLifetime lifetime = std::exchange(session_lifetime_, nullptr);
  lifetime->ended.Notify();
  if (!status.ok() && requested == nullptr)
    lifetime->log(LogLevel::kError, Explain(status));
  if (lifetime->on_end) lifetime->on_end(incidents);
  JFRW_RETURN_IF_ERROR(status);
  return incidents;
}

void Agent::StopPerfMap() {
  const std::shared_ptr<jvm::JvmPerfMap> map =
      std::exchange(perf_map_, nullptr);
  const SharedLifetime lifetime = std::exchange(perf_map_lifetime_, nullptr);
  lifetime->ended.Notify();
  map->Stop();
  lifetime->log(LogLevel::kInfo, "wrote " + map->path());
  if (lifetime->on_end) lifetime->on_end("");
}

void Agent::End(const SharedLifetime& lifetime) {
  if (lifetime == perf_map_lifetime_) return StopPerfMap();
  StopSession(nullptr).IgnoreError();
}

void Agent::DefaultToContext() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(defaults_to_context_, true) || session_ == nullptr ||
      session_lifetime_->names_context) {
    return;
  }
  session_lifetime_->log(LogLevel::kWarning,
                         "this recording began before the OpenTelemetry "
                         "extension, and has no spans; add the option context");
}

void Agent::OnLive(JNIEnv* jni) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(live_, true)) return;
  host_.OnLive(jni);
  if (perf_map_ != nullptr) perf_map_->OnLive();
  Watch(session_lifetime_);
  Watch(perf_map_lifetime_);
}

void Agent::Watch(const SharedLifetime& lifetime) {
  if (!live_ || lifetime == nullptr ||
      (lifetime->deadline == kNever && !lifetime->is_abandoned)) {
    return;
  }
  auto thread = internal::StartThread("jfrw-timeout", [this, lifetime] {
    internal::NoThrow([&] { EndWhenOver(lifetime); });
  });
  // Nobody joins it, since it may be waiting for the lock that they hold.
  if (thread.ok()) return thread->detach();
  lifetime->log(LogLevel::kError, Explain(thread.status()));
}

void Agent::EndWhenOver(const SharedLifetime& lifetime) {
  constexpr std::chrono::milliseconds kPollPeriod(250);
  const auto deadline = lifetime->deadline;
  const auto& is_abandoned = lifetime->is_abandoned;
  const auto is_current = [&] {
    return lifetime == session_lifetime_ || lifetime == perf_map_lifetime_;
  };
  std::unique_lock lock(mutex_);
  while (is_current() && SteadyClock::now() < deadline &&
         !(is_abandoned && is_abandoned())) {
    lock.unlock();
    lifetime->ended.WaitUntil(
        is_abandoned ? std::min(deadline, SteadyClock::now() + kPollPeriod)
                     : deadline);
    lock.lock();
  }
  if (!is_current()) return;
  const bool attached = host_.vm().AttachDaemon("jfrw-timeout") != nullptr;
  End(lifetime);
  if (attached) host_.vm().java_vm()->DetachCurrentThread();
}

void Agent::OnDeath() {
  host_.OnDeath();
  // A command can be stuck on a path, as on a hung network file system. The JVM
  // then exits with the recording as of its last flush.
  const std::unique_lock lock(mutex_, std::chrono::seconds(15));
  if (!lock) return;
  dead_ = true;
  if (session_ != nullptr) StopSession(nullptr).IgnoreError();
  if (perf_map_ != nullptr) StopPerfMap();
}

std::string Agent::Describe() const {
  std::string text =
      session_ != nullptr ? session_->Describe() : "no recording is running";
  if (perf_map_ != nullptr)
    absl::StrAppend(&text, "; keeping ", perf_map_->path(), " current");
  return text;
}

}  // namespace jfrw::agent
