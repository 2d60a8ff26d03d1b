#include "recorder/recorder.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "jfr_format/standard_events.h"
#include "jfr_format/utf8.h"
#include "recorder/pipeline.h"
#include "recorder/recorder_access.h"

namespace jfrw {
namespace {

using internal::NoThrow;
using internal::Pipeline;

// Runs `body` unless this is a forked child.
template <typename Body>
auto AtHome(const Pipeline& pipeline, Body body) noexcept {
  return NoThrow([&]() -> decltype(body()) {
    JFRW_RETURN_IF_ERROR(pipeline.home().Check());
    return body();
  });
}

}  // namespace

absl::StatusOr<std::unique_ptr<Recorder>> internal::RecorderAccess::Start(
    const RecorderOptions& options, const std::shared_ptr<FileSystem>& files,
    ConstantId first_id) {
  JFRW_ASSIGN_OR_RETURN(auto pipeline,
                        Pipeline::Start(options, files, first_id));
  return std::unique_ptr<Recorder>(new Recorder(std::move(pipeline)));
}

void internal::RecorderAccess::SkipSync(Recorder& recorder) {
  recorder.pipeline_->output().SkipSync();
}

absl::StatusOr<internal::EventGate*> internal::RecorderAccess::Declare(
    Recorder& recorder, const EventType& type) {
  return recorder.pipeline_->catalog().Declare(type);
}

absl::StatusOr<std::unique_ptr<Recorder>> Recorder::Start(
    const RecorderOptions& options) noexcept {
  return NoThrow([&] {
    return internal::RecorderAccess::Start(options, internal::RealFileSystem());
  });
}

Recorder::Recorder(std::unique_ptr<Pipeline> pipeline)
    : pipeline_(std::move(pipeline)) {}

Recorder::~Recorder() {
  // A forked child can neither join the threads nor lock the mutexes.
  if (!pipeline_->home().IsCurrent()) std::ignore = pipeline_.release();
}

Recorder::Gate Recorder::DeclareCustom(
    const EventInfo& info, const FieldInfo* const* fields,
    std::span<const FieldKind> kinds) noexcept {
  return NoThrow([&] {
    EventType type{info.name, info.label, info.description, info.category};
    if (info.timed) type.fields.push_back(DurationField());
    if (info.thread) type.fields.push_back(EventThreadField());
    if (info.stack) type.fields.push_back(StackTraceField());
    for (size_t i = 0; i < kinds.size(); ++i) {
      const FieldInfo& field = *fields[i];
      type.fields.push_back(
          {field.name, kinds[i], field.label, field.unit, field.description});
    }
    return pipeline_->catalog().Declare(type);
  });
}

Recorder::Gate Recorder::DeclareStandardKinds(
    std::string_view name, std::span<const FieldKind> kinds) noexcept {
  return NoThrow([&]() -> Gate {
    const std::string what = "event type " + internal::Quote(name);
    const std::optional<EventType> type = StandardEventType(name);
    if (!type) {
      return absl::NotFoundError(what + " is not a standard type that we know");
    }
    std::vector<FieldKind> expected;
    std::string names;
    for (const Field& field : type->fields) {
      if (!TakesValue(field.kind)) continue;
      expected.push_back(field.kind);
      absl::StrAppend(&names, names.empty() ? "" : ", ", field.name);
    }
    if (!std::ranges::equal(expected, kinds)) {
      return absl::InvalidArgumentError(absl::StrCat(
          what, ": the types given do not match its fields (", names, ")"));
    }
    return pipeline_->catalog().Declare(*type);
  });
}

absl::StatusOr<StringHandle> Recorder::RegisterString(
    std::string_view text) noexcept {
  return AtHome(*pipeline_, [&]() -> absl::StatusOr<StringHandle> {
    JFRW_ASSIGN_OR_RETURN(const uint64_t handle,
                          pipeline_->handles().strings.Add(
                              format::CutUtf8(text, kMaxStringBytes)));
    return StringHandle{handle};
  });
}

absl::StatusOr<StackHandle> Recorder::RegisterStack(
    std::span<const Frame> frames, bool truncated) noexcept {
  return AtHome(*pipeline_, [&]() -> absl::StatusOr<StackHandle> {
    if (frames.empty()) return StackHandle{};
    const auto kept = frames.first(std::min(frames.size(), max_stack_depth()));
    std::string bytes(reinterpret_cast<const char*>(kept.data()),
                      kept.size_bytes());
    bytes.push_back(truncated || kept.size() < frames.size() ? 1 : 0);
    JFRW_ASSIGN_OR_RETURN(const uint64_t handle,
                          pipeline_->handles().stacks.Add(bytes));
    return StackHandle{handle};
  });
}

absl::Status Recorder::Flush() noexcept {
  return AtHome(*pipeline_, [&] { return pipeline_->Flush(); });
}

absl::Status Recorder::Dump(const std::string& path, int fd) noexcept {
  return AtHome(*pipeline_, [&] { return pipeline_->Dump({path, fd}); });
}

absl::Status Recorder::Stop() noexcept {
  return AtHome(*pipeline_, [&] { return pipeline_->Stop(); });
}

Statistics Recorder::statistics() const noexcept {
  if (!pipeline_->home().IsCurrent()) return {};
  const auto counts = pipeline_->output().counts();
  return {.events_written = counts.events_written,
          .events_lost =
              pipeline_->catalog().LostEvents() + counts.events_discarded,
          .bytes_written = counts.bytes_written,
          .chunks_written = counts.chunks_written,
          .output_errors = counts.failures,
          .output_restarts = counts.interruptions};
}

const Clock& Recorder::clock() const noexcept {
  return pipeline_->options().clock;
}

size_t Recorder::max_stack_depth() const noexcept {
  return pipeline_->options().max_stack_depth;
}

MemoryBudget& Recorder::memory() noexcept { return pipeline_->budget(); }

void Recorder::Log(LogLevel level, std::string_view message) const noexcept {
  pipeline_->options().log(level, message);
}

}  // namespace jfrw
