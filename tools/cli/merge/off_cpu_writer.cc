#include "tools/cli/merge/off_cpu_writer.h"

#include <ctime>

#include "base/status.h"
#include "jfr_format/chunk.h"
#include "jfr_format/metadata.h"
#include "jfr_format/schema.h"

namespace jfrw::cli {
namespace {

constexpr size_t kChunkBytes = 2 << 20;

std::string_view Reason(char state) {
  if (state == 'R') return "preempted";
  return state == 'D' ? "I/O" : "sleeping";
}

void AddOffCpuMetadata(uint64_t metadata_id, uint64_t type_id,
                       format::ByteBuffer& out) {
  const EventType type{
      .name = kOffCpuEvent,
      .label = "Off CPU",
      .description = "From a thread's leaving a CPU to its next running",
      .category = {"Operating System"},
      .fields = {DurationField(),
                 EventThreadField(),
                 StackTraceField(),
                 {"reason", FieldKind::kString, "Reason"}}};
  format::Schema schema;
  // Until the type has its id.
  for (uint64_t id = format::kFirstEventType; id < type_id; ++id)
    schema.Add({.name = "jfrw.Unused" + std::to_string(id)});
  schema.Add(type);
  const time_t now = time(nullptr);
  tm local{};
  localtime_r(&now, &local);
  format::AddMetadata(
      {.id = metadata_id,
       .region = {static_cast<int32_t>(local.tm_gmtoff * 1000)}},
      schema.types(), out);
}

}  // namespace

OffCpuWriter::OffCpuWriter(const RecordingSummary& summary, OutputFile& output)
    : output_(output),
      epoch_offset_(summary.epoch_offset),
      type_id_(summary.largest_type_id + 1),
      metadata_id_(summary.largest_metadata_id + 1),
      last_id_(summary.largest_constant),
      chunk_starts_(summary.chunk_starts) {}

template <typename Table, typename Define>
OffCpuWriter::Id OffCpuWriter::Intern(Table& table, const Table::key_type& key,
                                      Define define) {
  const auto [entry, added] = table.try_emplace(key);
  if (added) define(entry->second = ++last_id_);
  return entry->second;
}

OffCpuWriter::Id OffCpuWriter::Symbol(const std::string& text) {
  return Intern(chunk_.symbols, text,
                [&](Id id) { chunk_.constants.AddSymbol(id, text); });
}

OffCpuWriter::Id OffCpuWriter::Method(const PerfFrame& frame) {
  const Id library = Symbol(frame.library);
  const Id type = Intern(chunk_.classes, library, [&](Id id) {
    chunk_.constants.AddClass(id, library, 0);
  });
  const Id name = Symbol(frame.function);
  return Intern(chunk_.methods, {type, name}, [&](Id id) {
    chunk_.constants.AddMethod(id, {type, name, Symbol("()V")});
  });
}

OffCpuWriter::Id OffCpuWriter::Stack(const ContextSwitch& switch_out) {
  if (switch_out.stack.empty()) return 0;
  std::vector<Id> methods;
  methods.reserve(switch_out.stack.size());
  for (const PerfFrame& frame : switch_out.stack) {
    methods.push_back(Method(frame));
  }
  return Intern(chunk_.stacks, {methods, switch_out.truncated}, [&](Id id) {
    chunk_.constants.BeginStack(id, switch_out.truncated, methods.size());
    for (const Id method : methods) {
      chunk_.constants.AddFrame(
          {.method = method, .type = FrameType::kNativeCode});
    }
  });
}

OffCpuWriter::Id OffCpuWriter::Thread(const RecordedThread& thread) {
  if (chunk_.threads.insert(thread.constant).second) {
    const Id group = thread.group.empty() ? 0 : ++last_id_;
    if (group != 0) chunk_.constants.AddThreadGroup(group, thread.group);
    chunk_.constants.AddThread(
        thread.constant, {thread.name, thread.tid, thread.java_id, group});
  }
  return thread.constant;
}

absl::Status OffCpuWriter::Add(const RecordedThread& thread, TimeRange time,
                               const ContextSwitch& switch_out) {
  format::ByteBuffer& out = chunk_.events;
  const size_t record = out.BeginRecord(type_id_);
  out.AddVarint(time.begin);
  out.AddVarint(time.end - time.begin);
  out.AddVarint(Thread(thread));
  out.AddVarint(Stack(switch_out));
  out.AddString(Reason(switch_out.state));
  out.EndRecord(record);
  chunk_.range.Include(time.begin);
  chunk_.range.Include(time.end);
  const bool full = out.size() + chunk_.constants.size() >= kChunkBytes;
  return full ? EndChunk() : absl::OkStatus();
}

absl::Status OffCpuWriter::EndChunk() {
  format::ByteBuffer& out = chunk_.events;
  if (out.size() == 0) return absl::OkStatus();
  // JMC drops a chunk that starts when another does.
  int64_t start = chunk_.range.begin;
  while (!chunk_starts_.insert(start + epoch_offset_).second) ++start;
  format::Segment segment{
      .metadata = out.size(),
      .metadata_id = metadata_id_,
      .time = {.start_nanos = start + epoch_offset_,
               .duration_nanos = std::max<int64_t>(chunk_.range.end - start, 0),
               .start_ticks = start,
               .ticks_per_second = 1'000'000'000}};
  AddOffCpuMetadata(metadata_id_, type_id_, out);
  chunk_.constants.AddEnumerations();
  segment.checkpoint = chunk_.constants.Finish(start, out);
  segment.bytes = out.view();
  chunk_ = OpenChunk();
  format::ChunkHeader header;
  header.Append(segment, format::kChunkHeaderSize);
  JFRW_RETURN_IF_ERROR(output_.Append(header.Encode()));
  return output_.Append(segment.bytes);
}

}  // namespace jfrw::cli
