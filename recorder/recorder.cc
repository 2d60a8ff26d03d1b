#include "recorder/recorder.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "jfr_format/standard_events.h"
#include "jfr_format/utf8.h"
#include "jfr_format/validation.h"
#include "recorder/pipeline.h"
#include "recorder/recorder_access.h"

namespace jfrw {
namespace {

using internal::NoThrow;
using internal::Pipeline;

// Runs `body` unless this is a forked child. It may give the writer work.
template <typename Body>
auto UnlessForkedChild(Pipeline& pipeline, Body body) noexcept {
  return NoThrow([&]() -> decltype(body()) {
    JFRW_RETURN_IF_ERROR(pipeline.process().Check());
    const absl::Cleanup wake = [&] { pipeline.lanes().EndRest(); };
    return body();
  });
}

absl::StatusOr<EventType> FindStandard(std::string_view name) {
  if (std::optional<EventType> type = StandardEventType(name))
    return *std::move(type);
  return absl::NotFoundError("event type " + internal::Quote(name) +
                             " is not a standard type that we know");
}

// The kind of the C++ type that a typed commit gives for `field`.
FieldKind TypedKind(const Field& field) {
  const std::optional<ValueType> type = field.kind == FieldKind::kConstant
                                            ? StandardValueType(field.type)
                                            : std::nullopt;
  return type && type->fields.size() == 1 ? FieldKind::kString : field.kind;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Recorder>> internal::RecorderAccess::Start(
    const RecorderOptions& options, const std::shared_ptr<FileSystem>& files,
    ConstantId first_id) {
  JFRW_ASSIGN_OR_RETURN(auto pipeline,
                        Pipeline::Start(options, files, first_id));
  return std::unique_ptr<Recorder>(new Recorder(std::move(pipeline)));
}

Subscription internal::RecorderAccess::OnFlush(
    Recorder& recorder, std::function<void(FlushReason)> hook,
    std::function<bool()> needs_period) {
  Subscription subscription =
      recorder.pipeline_->hooks().Add(std::move(hook), std::move(needs_period));
  recorder.pipeline_->lanes().EndRest();
  return subscription;
}

void internal::RecorderAccess::SkipSync(Recorder& recorder) {
  recorder.pipeline_->output().SkipSync();
}

size_t internal::RecorderAccess::LeaseSlotOf(const Recorder& recorder) {
  return recorder.pipeline_->lanes().lease_slot();
}

internal::RecordedTraces::RecordedTraces(const Recorder& recorder) noexcept
    : RecordedTraces(RecorderAccess::LeaseSlotOf(recorder)) {}

absl::StatusOr<std::unique_ptr<Recorder>> Recorder::Start(
    const RecorderOptions& options) noexcept {
  return NoThrow([&] {
    return internal::RecorderAccess::Start(options, internal::RealFileSystem());
  });
}

Recorder::Recorder(std::shared_ptr<Pipeline> pipeline)
    : pipeline_(std::move(pipeline)) {}

Recorder::~Recorder() {
  const absl::Status allowed = UnlessForkedChild(*pipeline_, [&] {
    return pipeline_->RefuseInCallback("destroying the recorder");
  });
  if (!allowed.ok()) {
    // A forked child can neither join the threads nor lock the mutexes, and a
    // callback is on one of them. Ending this one's life leaks its share.
    std::construct_at(&pipeline_);
    return;
  }
  pipeline_->StopAndLog();
}

Recorder::Gate Recorder::DeclareChecked(const EventType& type) {
  JFRW_ASSIGN_OR_RETURN(auto* const gate, pipeline_->catalog().Declare(type));
  const std::string warning = format::DifferencesFromStandard(type);
  if (!warning.empty()) Log(LogLevel::kWarning, warning);
  return gate;
}

Recorder::Gate Recorder::DeclareCustom(
    const EventInfo& info, const FieldInfo* const* fields,
    std::span<const FieldKind> kinds) noexcept {
  return NoThrow([&] {
    EventType type{info.name,     info.label, info.description,
                   info.category, {},         info.annotations};
    if (info.timed) type.fields.push_back(DurationField());
    if (info.thread) type.fields.push_back(EventThreadField());
    if (info.stack) type.fields.push_back(StackTraceField());
    for (size_t i = 0; i < kinds.size(); ++i) {
      const FieldInfo& field = *fields[i];
      type.fields.push_back({field.name, kinds[i], field.label, field.unit,
                             field.description, "", false, field.annotations});
    }
    return DeclareChecked(type);
  });
}

Recorder::Gate Recorder::DeclareStandardKinds(
    std::string_view name, std::span<const FieldKind> kinds) noexcept {
  return NoThrow([&]() -> Gate {
    JFRW_ASSIGN_OR_RETURN(const EventType type, FindStandard(name));
    std::vector<FieldKind> expected;
    std::string names;
    for (const Field& field : type.fields) {
      if (!TakesValue(field.kind)) continue;
      expected.push_back(TypedKind(field));
      absl::StrAppend(&names, names.empty() ? "" : ", ", field.name);
    }
    if (!std::ranges::equal(expected, kinds)) {
      return absl::InvalidArgumentError(
          absl::StrCat("event type ", internal::Quote(name),
                       ": the types given do not match its fields (", names,
                       "); with no types, DeclareStandard() takes any"));
    }
    return pipeline_->catalog().Declare(type);
  });
}

absl::StatusOr<DynamicEvent> Recorder::DeclareStandard(
    std::string_view name) noexcept {
  return NoThrow([&]() -> absl::StatusOr<DynamicEvent> {
    JFRW_ASSIGN_OR_RETURN(const EventType type, FindStandard(name));
    return DeclareDynamic(type);
  });
}

absl::StatusOr<DynamicEvent> Recorder::DeclareDynamic(
    const EventType& type) noexcept {
  return NoThrow([&]() -> absl::StatusOr<DynamicEvent> {
    DynamicEvent event;
    JFRW_ASSIGN_OR_RETURN(event.gate_, DeclareChecked(type));
    return event;
  });
}

absl::Status Recorder::DeclareValueType(const ValueType& type) noexcept {
  return NoThrow([&] { return pipeline_->catalog().Declare(type); });
}

absl::Status Recorder::Configure(absl::Span<const Setting> settings) noexcept {
  return NoThrow([&] {
    JFRW_ASSIGN_OR_RETURN(const auto warnings,
                          pipeline_->catalog().Configure(settings));
    for (const std::string& warning : warnings)
      Log(LogLevel::kWarning, warning);
    return absl::OkStatus();
  });
}

std::optional<std::chrono::nanoseconds> Recorder::ConfiguredPeriod(
    std::string_view event_name) const noexcept {
  std::optional<internal::Period> period;
  if (pipeline_->process().IsCurrent())
    NoThrow(
        [&] { period = pipeline_->catalog().ConfiguredPeriod(event_name); });
  return period > internal::kNoPeriod ? period : std::nullopt;
}

absl::StatusOr<Subscription> Recorder::OnPeriod(
    const EventBase& event, std::string_view period,
    std::function<void()> callback) noexcept {
  return NoThrow([&]() -> absl::StatusOr<Subscription> {
    if (!callback) return absl::InvalidArgumentError("the callback is null");
    JFRW_ASSIGN_OR_RETURN(const auto parsed, internal::ParsePeriod(period));
    JFRW_ASSIGN_OR_RETURN(
        const auto* declared,
        pipeline_->catalog().MakePeriodic(*event.gate_, parsed));
    Subscription subscription =
        pipeline_->periodic().Add(*declared, std::move(callback));
    pipeline_->lanes().wakeup().Notify();
    return subscription;
  });
}

absl::StatusOr<ConstantHandle> Recorder::RegisterConstant(
    std::string_view type, const FieldValue& fields) noexcept {
  return UnlessForkedChild(*pipeline_, [&]() -> absl::StatusOr<ConstantHandle> {
    JFRW_ASSIGN_OR_RETURN(const auto* layout,
                          pipeline_->catalog().ConstantLayout(type));
    return pipeline_->handles().AddConstant(*layout, fields);
  });
}

absl::StatusOr<StringHandle> Recorder::RegisterString(
    std::string_view text) noexcept {
  return UnlessForkedChild(*pipeline_, [&]() -> absl::StatusOr<StringHandle> {
    JFRW_ASSIGN_OR_RETURN(const uint64_t handle,
                          pipeline_->handles().strings.Add(
                              format::CutUtf8(text, kMaxStringBytes)));
    return StringHandle{handle};
  });
}

absl::StatusOr<StackHandle> Recorder::RegisterStack(
    std::span<const Frame> frames, bool truncated) noexcept {
  return UnlessForkedChild(*pipeline_, [&]() -> absl::StatusOr<StackHandle> {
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

RetainedStack Recorder::RetainStack(std::span<const Frame> frames,
                                    bool truncated) noexcept {
  if (frames.empty()) return {};
  const auto kept = frames.first(std::min(frames.size(), max_stack_depth()));
  RetainedStack stack = pipeline_->handles().retained.Retain(
      kept, truncated || kept.size() < frames.size());
  if (stack) {
    pipeline_->lanes().NotifyFramesAdded();
    pipeline_->lanes().EndRest();
  } else {
    pipeline_->lanes().wakeup().Notify();  // The writer frees unused stacks.
  }
  return stack;
}

absl::StatusOr<Subscription> Recorder::OnFlush(
    std::function<void(FlushReason)> hook) noexcept {
  return UnlessForkedChild(*pipeline_, [&]() -> absl::StatusOr<Subscription> {
    return pipeline_->hooks().Add(std::move(hook));
  });
}

absl::StatusOr<Subscription> Recorder::OnDump(
    std::function<void()> callback) noexcept {
  return UnlessForkedChild(*pipeline_, [&]() -> absl::StatusOr<Subscription> {
    return pipeline_->dump_chunks().Add(std::move(callback));
  });
}

absl::Status Recorder::RetireFrames(absl::Span<const uint64_t> ids) noexcept {
  return UnlessForkedChild(*pipeline_,
                           [&] { return pipeline_->RetireFrames(ids); });
}

absl::StatusOr<Subscription> Recorder::AttachSampler(
    std::function<void()> stop) noexcept {
  return UnlessForkedChild(*pipeline_, [&] {
    return pipeline_->samplers().Add(pipeline_, "", std::move(stop));
  });
}

absl::StatusOr<Subscription> Recorder::ClaimSampling(
    std::string_view kind) noexcept {
  return UnlessForkedChild(*pipeline_, [&] {
    auto claim = pipeline_->samplers().Add(pipeline_, kind, nullptr);
    if (!claim.ok())
      pipeline_->lanes().Refuse(
          {"one of its kind is running, and a second would count everything "
           "twice",
           "starting a sampler"});
    return claim;
  });
}

absl::Status Recorder::Flush() noexcept {
  return UnlessForkedChild(*pipeline_, [&] { return pipeline_->Flush(); });
}

absl::Status Recorder::Dump(const std::string& path, int fd,
                            std::chrono::nanoseconds last) noexcept {
  return UnlessForkedChild(*pipeline_,
                           [&] { return pipeline_->Dump({path, fd}, last); });
}

absl::Status Recorder::Stop() noexcept {
  return UnlessForkedChild(*pipeline_, [&] { return pipeline_->Stop(); });
}

Statistics Recorder::statistics() const noexcept {
  const uint64_t mistakes = pipeline_->mistakes().count();
  if (!pipeline_->process().IsCurrent()) return {.mistakes = mistakes};
  const auto counts = pipeline_->output().counts();
  return {.events_written = counts.events_written,
          .events_lost =
              pipeline_->catalog().LostEvents() + counts.events_discarded,
          .bytes_written = counts.bytes_written,
          .chunks_written = counts.chunks_written,
          .output_errors = counts.failures,
          .output_restarts = counts.interruptions,
          .stacks_refused = pipeline_->handles().retained.refused(),
          .mistakes = mistakes};
}

const Clock& Recorder::clock() const noexcept {
  return pipeline_->options().clock;
}

size_t Recorder::max_stack_depth() const noexcept {
  return pipeline_->options().max_stack_depth;
}

size_t Recorder::memory_limit() const noexcept {
  return pipeline_->options().memory_limit;
}

bool Recorder::writes_trace_context() const noexcept {
  return pipeline_->options().trace_context;
}

MemoryBudget& Recorder::memory() noexcept { return pipeline_->budget(); }

void Recorder::Log(LogLevel level, std::string_view message) const noexcept {
  pipeline_->options().log(level, message);
}

}  // namespace jfrw
