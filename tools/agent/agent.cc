#include "tools/agent/agent.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/path.h"
#include "base/status.h"
#include "base/thread.h"
#include "samplers/jvm/jvmti/event_route.h"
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
  for (const SharedLifetime& each : Lifetimes()) {
    if (each->is_abandoned && each->is_abandoned()) End(each);
  }
  const Action action = request.options.action;
  if (action == Action::kStatus) return Describe();
  if (action == Action::kStop) return Stop(request);
  if (action == Action::kDump) {
    if (recordings_.empty())
      return perf_map_ == nullptr ? NoRecording() : NothingToDump();
    JFRW_RETURN_IF_ERROR(recordings_.front().session->Dump(request));
    return "";
  }
  const absl::Status status = Start(request);
  if (!request.at_launch || session::IsUsageError(status))
    JFRW_RETURN_IF_ERROR(status);
  if (!status.ok()) session::ReportNoRecording(status);
  return "";
}

absl::Status Agent::CheckRoom(const Request& request) const {
  if (recordings_.empty()) return absl::OkStatus();
  const Recording& first = recordings_.front();
  if (!request.is_abandoned && !first.lifetime->is_abandoned) {
    return absl::FailedPreconditionError(absl::StrCat(
        "a recording to ", first.session->destination(),
        " is running; end it with stop first, or record beside it with jfrw "
        "record"));
  }
  // Readers of a folder would count the time that both cover twice.
  if (const auto folder =
          session::AbsolutePath(request.options.repository.directory);
      folder.ok() &&
      internal::IsSameFile(*folder, first.session->destination())) {
    return absl::FailedPreconditionError(
        absl::StrCat("a recording to ", first.session->destination(),
                     " is running; give this one a file or another folder"));
  }
  if (recordings_.size() < jvm::kMaxSessions) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("recordings to ", first.session->destination(), " and ",
                   recordings_.back().session->destination(),
                   " are running, and a JVM has at most two; wait for a jfrw "
                   "record to end"));
}

absl::Status Agent::StartRecording(const Request& request) {
  session::Command command = request;
  command.start_jfrsync = std::bind_front(StartJfrSync, host_.vm());
  if (defaults_to_context_ && !request.names_context)
    command.options.recorder.trace_context = true;
  Recording recording;
  JFRW_ASSIGN_OR_RETURN(recording.session,
                        session::Session::Start(command, host_));
  if (command.options.recorder.trace_context) {
    if (auto spans = WriteSpansTo(recording.session->recorder()); spans.ok()) {
      recording.spans = *std::move(spans);
    } else {
      request.log(LogLevel::kWarning, Explain(spans.status()));
    }
  }
  recording.lifetime = std::make_shared<Lifetime>(request);
  const auto place =
      request.is_abandoned ? recordings_.end() : recordings_.begin();
  Watch(recordings_.insert(place, std::move(recording))->lifetime);
  return absl::OkStatus();
}

absl::Status Agent::Start(const Request& request) {
  const bool records = !IsForPerfMapOnly(request);
  if (records) JFRW_RETURN_IF_ERROR(CheckRoom(request));
  if (!records && perf_map_ != nullptr) {
    return absl::FailedPreconditionError(
        absl::StrCat(perf_map_->path(), " is already being kept current"));
  }
  // The map first, since the recording replaces its output.
  std::shared_ptr<jvm::JvmPerfMap> map;
  if (request.options.perf_map && perf_map_ == nullptr) {
    JFRW_ASSIGN_OR_RETURN(map, jvm::JvmPerfMap::Open(host_.vm(), request.log));
  }
  if (records) JFRW_RETURN_IF_ERROR(StartRecording(request));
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
  if (!recordings_.empty() && !names_map)
    return StopRecording(recordings_.begin(), &request);
  if (perf_map_ == nullptr) return NoRecording();
  if (!request.options.file.empty() || request.open_file)
    return NothingToDump();
  StopPerfMap();
  return "";
}

absl::StatusOr<std::string> Agent::StopRecording(Recordings::iterator recording,
                                                 const Request* requested) {
  session::Session& session = *recording->session;
  absl::Status status =
      requested != nullptr ? session.Stop(*requested) : session.Stop();
  if (session.is_running()) return status;
  std::string incidents = session.OutputIncidents();
  const SharedLifetime lifetime = recording->lifetime;
  recordings_.erase(recording);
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

std::vector<Agent::SharedLifetime> Agent::Lifetimes() const {
  std::vector<SharedLifetime> all;
  for (const Recording& each : recordings_) all.push_back(each.lifetime);
  if (perf_map_lifetime_ != nullptr) all.push_back(perf_map_lifetime_);
  return all;
}

void Agent::End(const SharedLifetime& lifetime) {
  if (lifetime == perf_map_lifetime_) return StopPerfMap();
  StopRecording(std::ranges::find(recordings_, lifetime, &Recording::lifetime),
                nullptr)
      .IgnoreError();
}

void Agent::DefaultToContext() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(defaults_to_context_, true)) return;
  for (const Recording& each : recordings_) {
    if (each.lifetime->names_context) continue;
    each.lifetime->log(LogLevel::kWarning,
                       "this recording began before the OpenTelemetry "
                       "extension, and has no spans; add the option context");
  }
}

void Agent::OnLive(JNIEnv* jni) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(live_, true)) return;
  host_.OnLive(jni);
  if (perf_map_ != nullptr) perf_map_->OnLive();
  for (const SharedLifetime& each : Lifetimes()) Watch(each);
}

void Agent::Watch(const SharedLifetime& lifetime) {
  if (!live_ || (lifetime->deadline == kNever && !lifetime->is_abandoned))
    return;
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
    return std::ranges::count(Lifetimes(), lifetime) != 0;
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
  for (const SharedLifetime& each : Lifetimes()) End(each);
}

std::string Agent::Describe() const {
  std::string text = recordings_.empty() ? "no recording is running" : "";
  for (const Recording& each : recordings_)
    absl::StrAppend(&text, text.empty() ? "" : "; also ",
                    each.session->Describe());
  if (perf_map_ != nullptr)
    absl::StrAppend(&text, "; keeping ", perf_map_->path(), " current");
  return text;
}

}  // namespace jfrw::agent
