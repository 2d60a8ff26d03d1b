#include "session/session.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/descriptor_thread.h"
#include "base/path.h"
#include "base/status.h"
#include "recorder/recorder_access.h"
#include "recorder/sinks/zstd_codec.h"
#include "samplers/cpu/early_timer.h"
#include "samplers/cpu/kernel_symbols.h"
#include "session/sampler_kinds.h"
#include "session/values.h"

namespace jfrw::session {
namespace {

using internal::Explain;

// False once another program has put something else under that name.
bool IsLiveRecording(const std::string& path) {
  return internal::WithOwnDescriptors([&]() -> absl::StatusOr<bool> {
           return IsBeingWritten(path) && CheckReplaceable(path).ok();
         })
      .value_or(false);
}

absl::StatusOr<std::unique_ptr<JfrSync>> StartJfrSync(const Command& command) {
  if (!command.start_jfrsync) {
    return absl::InvalidArgumentError(
        "option jfrsync runs a JVM's recorder, so it needs the agent");
  }
  JFRW_ASSIGN_OR_RETURN(const std::string path,
                        AbsolutePath(command.options.file));
  if (!command.open_file && internal::IsStream(path)) {
    return absl::InvalidArgumentError(
        absl::StrCat("option jfrsync rewrites its output at the end, and ",
                     internal::Quote(path), " is a stream; record to a file"));
  }
  return command.start_jfrsync(command);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Session>> Session::Start(const Command& command,
                                                        internal::Host& host,
                                                        IfEmpty if_empty) {
  JFRW_ASSIGN_OR_RETURN(auto session, Prepare(command, host, if_empty));
  JFRW_RETURN_IF_ERROR(session->Begin(command));
  return session;
}

Session::Session(const Command& command, IfEmpty if_empty)
    : options_(command.options),
      log_(command.log),
      if_empty_(if_empty),
      has_open_file_(command.open_file) {}

absl::StatusOr<std::unique_ptr<Session>> Session::Prepare(
    const Command& command, internal::Host& host, IfEmpty if_empty) {
  std::unique_ptr<Session> session(new Session(command, if_empty));
  JFRW_RETURN_IF_ERROR(session->Plan(host, command));
  return session;
}

absl::Status Session::Begin(const Command& command) {
  JFRW_RETURN_IF_ERROR(Open(command));
  JFRW_RETURN_IF_ERROR(StartSamplers(/*after_dump=*/false));
  JFRW_RETURN_IF_ERROR(sources_->Subscribe(context_));
  log_(LogLevel::kInfo, "recording to " + destination());
  return absl::OkStatus();
}

absl::Status Session::SampleEarly(pid_t thread,
                                  std::function<void()> on_expiry) {
  if (!options_.cpu || options_.cpu_clock)
    return absl::FailedPreconditionError("no CPU timer was asked for");
  CpuSamplerOptions sampler = *options_.cpu;
  sampler.walker = sources_->stacks().walker;
  JFRW_ASSIGN_OR_RETURN(
      prepared_.early,
      internal::EarlyTimer::Start(
          {thread, std::move(sampler), options_.recorder.clock,
           options_.recorder.max_stack_depth, std::move(on_expiry)}));
  return absl::OkStatus();
}

bool Session::NeedsToBegin(bool is_final) {
  if (is_final) prepared_.early->Stop();
  return prepared_.early->NeedsRecording();
}

absl::Status Session::Plan(internal::Host& host, const Command& command) {
  // What can be refused comes before the recorder, which replaces the output.
  const size_t limit = options_.recorder.memory_limit;
  const bool compressed = internal::HasZstdName(
      command.open_file ? command.open_file->path : options_.file);
  internal::Host::Options host_options{
      .memory_limit = limit,
      .stack_memory = limit / (compressed ? 9 : 6),
      .native_frames = options_.native_frames,
      .virtual_threads = options_.virtual_threads,
      .wall_clock = options_.wall.has_value(),
      .trace_context = options_.recorder.trace_context,
      .allocations = options_.allocations.has_value(),
      .native_memory = options_.native_interval.has_value()};
  for (const SamplerKind& kind : WantedSamplers(options_)) {
    JFRW_RETURN_IF_ERROR(kind.check(options_, host, prepared_));
    planned_memory_ += kind.planned_memory(limit);
    host_options.samples_in_handlers |= kind.samples_in_handlers;
  }
  if (host_options.samples_in_handlers)
    planned_memory_ += internal::ThreadRegistry::PlannedMemory(limit);
  JFRW_ASSIGN_OR_RETURN(sources_, host.Prepare(host_options));
  return absl::OkStatus();
}

absl::Status Session::Open(const Command& command) {
  if (!options_.jfrsync.empty()) {
    JFRW_ASSIGN_OR_RETURN(jfrsync_, StartJfrSync(command));
  }

  if (command.open_file) {
    outputs_.file = command.open_file->path;
  } else {
    JFRW_ASSIGN_OR_RETURN(outputs_, Outputs::Claim(options_, log_));
  }
  RecorderOptions recorder = MakeRecorderOptions(options_, outputs_, log_);
  if (command.open_file) recorder.output = *command.open_file;
  recorder.resolver = sources_->stacks().resolver;
  recorder.planned_memory = planned_memory_ + sources_->planned_memory();
  if (prepared_.clock && prepared_.clock->symbols != nullptr) {
    recorder.resolver =
        internal::WithKernelNames(recorder.resolver, prepared_.clock->symbols);
    recorder.planned_memory += prepared_.clock->symbols->bytes();
  }
  JFRW_ASSIGN_OR_RETURN(auto started, Recorder::Start(recorder));
  outputs_.Keep();
  context_ = std::make_shared<internal::SamplerContext>(sources_->stacks(),
                                                        std::move(started));
  is_running_ = true;
  return absl::OkStatus();
}

Session::~Session() {
  if (!is_running_) return;
  internal::NoThrow([&] {
    if (const absl::Status status = Stop(); !status.ok())
      log_(LogLevel::kError, Explain(status));
  });
}

absl::Status Session::StartSamplers(bool after_dump) {
  std::erase_if(samplers_,
                [](const Running& each) { return !each.kind.follows_memory; });
  for (const SamplerKind& kind : WantedSamplers(options_)) {
    if (after_dump && kind.follows_memory) continue;
    JFRW_ASSIGN_OR_RETURN(auto sampler,
                          kind.start(options_, *sources_, context_, prepared_));
    samplers_.push_back({kind, std::move(sampler)});
  }
  return absl::OkStatus();
}

void Session::StopSamplers(bool before_dump) {
  for (const auto& [kind, sampler] : samplers_) {
    if (!before_dump || !kind.follows_memory) sampler->Stop();
  }
}

bool Session::Owns(const std::string& path) const {
  const std::string folder = internal::FolderOf(path);
  return internal::IsSameFile(path, outputs_.file) ||
         (!outputs_.repository.empty() &&
          path.substr(folder.size()).starts_with("jfrw-") &&
          internal::IsSameFile(folder, outputs_.repository));
}

absl::StatusOr<Session::DumpTarget> Session::ClaimDumpTarget(
    const Command& command) const {
  if (command.open_file) return DumpTarget{*command.open_file};
  DumpTarget target;
  JFRW_ASSIGN_OR_RETURN(target.file.path, AbsolutePath(command.options.file));
  if (target.file.path.empty() || target.file.path == outputs_.file)
    return DumpTarget{};
  if (Owns(target.file.path)) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot dump to ", internal::Quote(target.file.path),
                     ": it is the recording's own output; give another path"));
  }
  JFRW_ASSIGN_OR_RETURN(target.claim,
                        ClaimFile(command.options.file, command.log));
  target.file.path = target.claim->path();
  return target;
}

absl::Status Session::DumpTo(const DumpTarget& target,
                             std::chrono::nanoseconds last) {
  Recorder& recorder = *context_->recorder;
  JFRW_RETURN_IF_ERROR(
      jfrsync_ != nullptr
          ? jfrsync_->Dump(recorder, target.file, last)
          : recorder.Dump(target.file.path, target.file.fd, last));
  if (target.claim != nullptr) target.claim->Keep();
  log_(LogLevel::kInfo, "wrote " + target.file.path);
  return absl::OkStatus();
}

absl::Status Session::Dump(const Command& command) {
  JFRW_ASSIGN_OR_RETURN(const DumpTarget target, ClaimDumpTarget(command));
  const std::chrono::nanoseconds last = command.options.last;
  if (!target.file.path.empty()) return DumpTo(target, last);
  if (last.count() == 0) return context_->recorder->Flush();
  return absl::InvalidArgumentError(
      "option last needs file=PATH, other than the recording's own");
}

absl::Status Session::Stop(const Command& command) {
  const auto goes_on = [](const absl::Status& cause) {
    return absl::Status(
        cause.code(), absl::StrCat(Explain(cause), "; the recording goes on"));
  };
  const absl::StatusOr<DumpTarget> target = ClaimDumpTarget(command);
  if (!target.ok()) return goes_on(target.status());
  StopSamplers(/*before_dump=*/true);
  if (target->file.path.empty()) return CloseOutput();
  if (const absl::Status dumped = DumpTo(*target); !dumped.ok()) {
    if (const absl::Status restarted = StartSamplers(/*after_dump=*/true);
        !restarted.ok())
      log_(LogLevel::kError, Explain(restarted));
    return goes_on(dumped);
  }
  // The dump takes the place of a repository's own file.
  if (!outputs_.repository.empty()) jfrsync_.reset();
  const std::string replaced =
      !outputs_.repository.empty() && IsLiveRecording(outputs_.file)
          ? std::exchange(outputs_.file, "")
          : "";
  JFRW_RETURN_IF_ERROR(CloseOutput());
  if (!replaced.empty()) unlink(replaced.c_str());
  return absl::OkStatus();
}

bool Session::IsEmpty() const {
  return std::ranges::all_of(samplers_, [](const Running& each) {
    return each.sampler->statistics().events == 0;
  });
}

bool Session::HasWritten() const {
  return std::ranges::any_of(samplers_, [](const Running& each) {
    return each.kind.has_written(*each.sampler);
  });
}

absl::Status Session::CloseOutput() {
  StopSamplers(/*before_dump=*/false);
  is_running_ = false;
  sources_->Unsubscribe();
  context_->threads.Stop();
  const bool is_replaceable = if_empty_ != IfEmpty::kKeep && IsEmpty();
  if (is_replaceable) internal::RecorderAccess::SkipSync(*context_->recorder);
  const std::unique_ptr<JfrSync> jfrsync = std::move(jfrsync_);
  JFRW_RETURN_IF_ERROR(jfrsync != nullptr ? StopAndJoin(*jfrsync)
                                          : context_->recorder->Stop());
  if (if_empty_ == IfEmpty::kRemove && outputs_.repository.empty() &&
      !HasWritten()) {
    unlink(outputs_.file.c_str());
    return absl::OkStatus();
  }
  for (const std::string* path : {&outputs_.repository, &outputs_.file}) {
    if (!path->empty()) log_(LogLevel::kInfo, "wrote " + *path);
  }
  if (is_replaceable) MarkAsEmpty(outputs_.file);
  return absl::OkStatus();
}

absl::Status Session::StopAndJoin(JfrSync& jfrsync) {
  Recorder& recorder = *context_->recorder;
  // A flush notices what other programs have done to the file. Stop() reports
  // any failure.
  recorder.Flush().IgnoreError();
  const bool is_undisturbed =
      outputs_.repository.empty() && recorder.statistics().output_restarts == 0;
  if (is_undisturbed)
    return jfrsync.Stop(recorder, has_open_file_ ? "" : outputs_.file);
  if (IsLiveRecording(outputs_.file))
    return jfrsync.Stop(recorder, outputs_.file);
  if (has_open_file_) return jfrsync.Stop(recorder, "");
  absl::Status joined = JoinInNewFile(jfrsync);
  JFRW_RETURN_IF_ERROR(recorder.Stop());
  return joined;
}

// For a repository alone, or a file whose name another program has taken. The
// files directly in a repository must be chunks of one writer.
absl::Status Session::JoinInNewFile(JfrSync& jfrsync) {
  std::string path = internal::WithTag(outputs_.file, ".jfrsync");
  if (!outputs_.repository.empty()) {
    const std::string folder = outputs_.repository + "/jfrsync/";
    internal::MakeFolders(folder);  // The dump reports a failure.
    JFRW_ASSIGN_OR_RETURN(path, ExpandPath(kDefaultFile, getpid()));
    path.insert(0, folder);
  }
  path = internal::UnusedPath(path);
  JFRW_RETURN_IF_ERROR(jfrsync.Dump(*context_->recorder, {path}, /*last=*/{}));
  log_(outputs_.file.empty() ? LogLevel::kInfo : LogLevel::kWarning,
       "wrote the recording with the JDK's events to " + path);
  return absl::OkStatus();
}

std::string Session::OutputIncidents() const {
  const uint64_t count = context_->recorder->statistics().output_restarts;
  if (count == 0) return "";
  return absl::StrCat("the output was removed, moved, truncated or unwritable ",
                      count, count == 1 ? " time" : " times",
                      " while recording");
}

std::string Session::Describe() const {
  const auto age = duration_cast<std::chrono::seconds>(
      internal::SteadyClock::now() - started_);
  const Statistics written = context_->recorder->statistics();
  std::string text =
      absl::StrCat("recording to ", destination(), " for ", age.count(),
                   " s: ", written.events_written, " events written, ",
                   written.events_lost, " lost");
  for (const auto& [kind, sampler] : samplers_)
    absl::StrAppend(&text, "; ", sampler->statistics().summary);
  if (jfrsync_ != nullptr) absl::StrAppend(&text, "; ", jfrsync_->Describe());
  if (written.output_restarts != 0)
    absl::StrAppend(&text, "; ", OutputIncidents());
  return text;
}

}  // namespace jfrw::session
