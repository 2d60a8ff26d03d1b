#include "tools/cli/merge/off_cpu_chunks.h"

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "jfr_format/context_fields.h"
#include "jfr_format/event_type.h"
#include "jfr_format/type_ids.h"

namespace jfrw::cli {

namespace {

constexpr size_t kChunkBytes = 2 << 20;

// The root of an interval's stack if no wall-clock sample fell in it.
constexpr NamedFrame kNotSampled{.class_name = "jfrw",
                                 .method = "[between wall-clock samples]"};

std::string_view ReasonName(OffCpuReason reason) {
  if (reason == OffCpuReason::kPreempted) return "preempted";
  return reason == OffCpuReason::kIo ? "I/O" : "sleeping";
}

format::Schema OffCpuSchema(bool with_context) {
  EventType type{
      .name = kOffCpuEvent,
      .label = "Off CPU",
      .description = "From a thread's leaving a CPU to its next running",
      .category = {"Operating System"},
      .fields = {DurationField(),
                 EventThreadField(),
                 StackTraceField(),
                 {"reason", FieldKind::kString, "Reason"},
                 {"weight", FieldKind::kInt64, "Weight", Unit::kTicks,
                  "The time that the event stands for in totals by stack"}}};
  if (with_context) {
    for (const Field& field : format::ContextFields())
      type.fields.push_back(field);
  }
  format::Schema schema;
  schema.Add(type);
  return schema;
}

}  // namespace

OffCpuChunks::OffCpuChunks(int64_t epoch_offset, TimeRange window,
                           const WaitStacks& stacks, rewrite::ChunkVisitor use)
    : epoch_offset_(epoch_offset),
      window_(window),
      stacks_(stacks),
      use_(use),
      schema_(OffCpuSchema(stacks.has_context_fields())),
      type_id_(schema_.types().Find(kOffCpuEvent)->id),
      builder_(schema_.types(), {}) {}

OffCpuChunks::Id OffCpuChunks::Symbol(std::string_view text) {
  if (text.empty()) return 0;
  const auto [id, is_new] = builder_.Intern(format::kSymbolType, text);
  if (is_new) builder_.constants().AddSymbol(id, text);
  return id;
}

OffCpuChunks::Id OffCpuChunks::Class(const NamedFrame& frame) {
  const auto [id, is_new] =
      builder_.Intern(format::kClassType, frame.class_name);
  if (!is_new) return id;
  format::ChunkBuilder::Constant package;
  if (!frame.package.empty())
    package = builder_.Intern(format::kPackageType, frame.package);
  if (package.is_new)
    builder_.constants().AddPackage(package.id, Symbol(frame.package));
  builder_.constants().AddClass(id, Symbol(frame.class_name), package.id);
  return id;
}

OffCpuChunks::Id OffCpuChunks::Method(const NamedFrame& frame) {
  const Id type = Class(frame);
  const auto [id, is_new] = builder_.Intern(
      format::kMethodType,
      absl::StrCat(type, " ", frame.modifiers, " ", frame.method.size(), " ",
                   frame.method, frame.descriptor));
  if (is_new) {
    builder_.constants().AddMethod(
        id, {type, Symbol(frame.method), Symbol(frame.descriptor),
             frame.modifiers});
  }
  return id;
}

// perf's frames, then the recording's, which replace perf's in user space.
OffCpuChunks::Id OffCpuChunks::Stack(const ContextSwitch* switch_out,
                                     const WaitStack& found) {
  const StackTable::Id recorded = found.stack;
  std::vector<format::FrameConstant> frames;
  const auto add = [&](const NamedFrame& frame) {
    frames.push_back(
        {Method(frame), frame.line, frame.bytecode_index, frame.type});
  };
  bool truncated = false;
  if (switch_out != nullptr) {
    truncated = recorded == 0 && switch_out->truncated;
    for (const PerfFrame& frame : switch_out->stack) {
      if (recorded != 0 && !frame.is_kernel) break;
      add({.class_name = frame.library, .method = frame.function});
    }
  }
  if (found.source == WaitStack::Source::kNone && stacks_.has_wall_samples())
    add(kNotSampled);
  if (recorded == 0 && frames.empty()) return 0;

  format::ByteBuffer key;
  key.AddBool(truncated);
  key.AddVarint(recorded);
  for (const format::FrameConstant& frame : frames) key.AddVarint(frame.method);
  const auto [id, is_new] =
      builder_.Intern(format::kStackTraceType, key.view());
  if (!is_new) return id;
  const NamedStack rest = stacks_.table().Stack(recorded);
  for (const NamedFrame& frame : rest.frames) add(frame);
  builder_.constants().BeginStack(id, truncated || rest.truncated,
                                  frames.size());
  for (const format::FrameConstant& frame : frames)
    builder_.constants().AddFrame(frame);
  return id;
}

OffCpuChunks::Id OffCpuChunks::Thread(const RecordedThread& thread) {
  const auto [id, is_new] = builder_.Intern(
      format::kThreadType,
      absl::StrCat(thread.tid, " ", thread.java_id, " ", thread.name));
  if (!is_new) return id;
  format::ChunkBuilder::Constant group;
  if (!thread.group.empty())
    group = builder_.Intern(format::kThreadGroupType, thread.group);
  if (group.is_new) builder_.constants().AddThreadGroup(group.id, thread.group);
  builder_.constants().AddThread(
      id, {thread.name, thread.tid, thread.java_id, group.id});
  return id;
}

void OffCpuChunks::AddContext(const NamedContext& context) {
  format::ByteBuffer& out = builder_.events();
  const size_t start = out.size();
  out.AddByte(0);  // The size, which is set below.
  out.AddByte(0);  // The padding.
  out.AddVarint(context.span_id);
  out.AddVarint(context.trace_id_high);
  out.AddVarint(context.trace_id_low);
  out.AddVarint(format::SpanNameKey(context.span_name));
  out.AddVarint(Symbol(context.span_name));
  out.SetByte(start, static_cast<uint8_t>(out.size() - start));
}

absl::Status OffCpuChunks::Add(const RecordedThread& thread,
                               const OffCpuInterval& interval,
                               const WaitStack& found, int64_t weight) {
  const TimeRange time = interval.time;
  if (builder_.size() >= kChunkBytes) JFRW_RETURN_IF_ERROR(EndChunk());
  format::ByteBuffer& out = builder_.events();
  const size_t record = out.BeginRecord(type_id_);
  out.AddVarint(time.begin);
  out.AddVarint(time.end - time.begin);
  out.AddVarint(Thread(thread));
  out.AddVarint(Stack(interval.switch_out, found));
  out.AddString(ReasonName(interval.reason()));
  out.AddVarint(weight);
  if (stacks_.has_context_fields())
    AddContext(stacks_.table().Context(found.context));
  out.EndRecord(record);
  range_.Include(time.begin);
  range_.Include(time.end);
  return absl::OkStatus();
}

absl::Status OffCpuChunks::Finish() {
  if (range_.empty()) range_ = window_;
  return EndChunk();
}

absl::Status OffCpuChunks::EndChunk() {
  const TimeRange range = std::exchange(range_, {});
  builder_.constants().AddEnumerations();
  std::string chunk;
  JFRW_RETURN_IF_ERROR(
      builder_.EndChunk({.start_nanos = range.begin + epoch_offset_,
                         .duration_nanos = range.end - range.begin,
                         .start_ticks = range.begin,
                         .ticks_per_second = 1'000'000'000},
                        false, [&](std::string_view bytes) {
                          chunk.append(bytes);
                          return absl::OkStatus();
                        }));
  return use_(chunk, std::exchange(offset_, offset_ + chunk.size()));
}

}  // namespace jfrw::cli
