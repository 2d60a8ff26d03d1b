#include "tools/cli/merge/off_cpu_chunks.h"

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "jfr_format/event_type.h"
#include "jfr_format/type_ids.h"

namespace jfrw::cli {

namespace {

constexpr size_t kChunkBytes = 2 << 20;

std::string_view Reason(char state) {
  if (state == 'R') return "preempted";
  return state == 'D' ? "I/O" : "sleeping";
}

format::Schema OffCpuSchema() {
  format::Schema schema;
  schema.Add(EventType{
      .name = kOffCpuEvent,
      .label = "Off CPU",
      .description = "From a thread's leaving a CPU to its next running",
      .category = {"Operating System"},
      .fields = {DurationField(),
                 EventThreadField(),
                 StackTraceField(),
                 {"reason", FieldKind::kString, "Reason"}}});
  return schema;
}

}  // namespace

OffCpuChunks::OffCpuChunks(int64_t epoch_offset, TimeRange window,
                           rewrite::ChunkVisitor use)
    : epoch_offset_(epoch_offset),
      window_(window),
      use_(use),
      schema_(OffCpuSchema()),
      type_id_(schema_.types().Find(kOffCpuEvent)->id),
      builder_(schema_.types(), {}) {}

OffCpuChunks::Id OffCpuChunks::Symbol(std::string_view text) {
  const auto [id, is_new] = builder_.Intern(format::kSymbolType, text);
  if (is_new) builder_.constants().AddSymbol(id, text);
  return id;
}

OffCpuChunks::Id OffCpuChunks::Method(const PerfFrame& frame) {
  const auto [type, is_new_type] =
      builder_.Intern(format::kClassType, frame.library);
  if (is_new_type)
    builder_.constants().AddClass(type, Symbol(frame.library), 0);
  const auto [id, is_new] = builder_.Intern(
      format::kMethodType, absl::StrCat(type, " ", frame.function));
  if (is_new) {
    builder_.constants().AddMethod(
        id, {type, Symbol(frame.function), Symbol("()V")});
  }
  return id;
}

OffCpuChunks::Id OffCpuChunks::Stack(const ContextSwitch& switch_out) {
  if (switch_out.stack.empty()) return 0;
  std::vector<Id> methods;
  methods.reserve(switch_out.stack.size());
  format::ByteBuffer key;
  key.AddBool(switch_out.truncated);
  for (const PerfFrame& frame : switch_out.stack)
    key.AddVarint(methods.emplace_back(Method(frame)));
  const auto [id, is_new] =
      builder_.Intern(format::kStackTraceType, key.view());
  if (!is_new) return id;
  builder_.constants().BeginStack(id, switch_out.truncated, methods.size());
  for (const Id method : methods) {
    builder_.constants().AddFrame(
        {.method = method, .type = FrameType::kNativeCode});
  }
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

absl::Status OffCpuChunks::Add(const RecordedThread& thread, TimeRange time,
                               const ContextSwitch& switch_out) {
  if (builder_.size() >= kChunkBytes) JFRW_RETURN_IF_ERROR(EndChunk());
  format::ByteBuffer& out = builder_.events();
  const size_t record = out.BeginRecord(type_id_);
  out.AddVarint(time.begin);
  out.AddVarint(time.end - time.begin);
  out.AddVarint(Thread(thread));
  out.AddVarint(Stack(switch_out));
  out.AddString(Reason(switch_out.state));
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
