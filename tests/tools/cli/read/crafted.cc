#include "tests/tools/cli/read/crafted.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_replace.h"
#include "jfr_format/chunk.h"
#include "jfr_format/metadata.h"
#include "jfr_format/reader/parse.h"
#include "jfr_format/schema.h"
#include "jfr_format/standard_events.h"

namespace jfrw::test {
namespace {

constexpr int64_t kSecond = 1'000'000'000;

void AddInFormat1(std::string_view metadata, format::ByteBuffer& out) {
  format::ByteReader in = format::ByteReader(metadata).Record();
  const size_t record = out.BeginRecord(in.Varint());
  for (int i = 0; i < 3; ++i) out.AddVarint(in.Varint());
  const size_t strings = in.Count();
  out.AddVarint(strings);
  for (size_t i = 0; i < strings; ++i) {
    uint64_t no_id = 0;
    out.AddString(
        absl::StrReplaceAll(format::ReadString(in, no_id),
                            {{"jdk.types.", "com.oracle.jfr.types."},
                             {"jdk.Exec", "com.oracle.jdk.Exec"},
                             {"jdk.Active", "com.oracle.jdk.Active"}}));
  }
  out.AddBytes(in.rest());
  out.EndRecord(record);
}

}  // namespace

CraftedChunk::CraftedChunk() {
  constants_.AddEnumerations();
  constants_.AddThread(kThread, {"main", 7, 1});
}

uint64_t CraftedChunk::Declare(EventType type) {
  const auto index = std::ranges::find(types_, type) - types_.begin();
  if (index == std::ssize(types_)) types_.push_back(std::move(type));
  return format::kFirstEventType + index;
}

uint64_t CraftedChunk::DeclareStandard(std::string_view name) {
  return Declare(StandardEventType(name).value_or(EventType{}));
}

uint32_t CraftedChunk::Symbol(std::string_view text) {
  constants_.AddSymbol(++last_id_, text);
  return last_id_;
}

uint32_t CraftedChunk::Class(std::string_view name) {
  const uint32_t symbol = Symbol(name);
  constants_.AddClass(++last_id_, symbol, 0);
  return last_id_;
}

uint32_t CraftedChunk::StackOfOneFrame(uint32_t class_id,
                                       std::string_view method) {
  const format::MethodConstant constant{class_id, Symbol(method),
                                        Symbol("()V")};
  const uint32_t method_id = ++last_id_;
  constants_.AddMethod(method_id, constant);
  constants_.BeginStack(++last_id_, false, 1);
  constants_.AddFrame({method_id});
  return last_id_;
}

uint32_t CraftedChunk::PooledString(std::string_view text) {
  constants_.AddString(++last_id_, text);
  return last_id_;
}

void CraftedChunk::Add(uint64_t type, std::initializer_list<uint64_t> fields) {
  const size_t record = records_.BeginRecord(type);
  records_.AddVarint(1);
  for (const uint64_t field : fields) records_.AddVarint(field);
  records_.EndRecord(record);
}

void CraftedChunk::AddSetting(uint64_t of_type, std::string_view name,
                              uint32_t pooled_value) {
  const size_t record =
      records_.BeginRecord(DeclareStandard("jdk.ActiveSetting"));
  records_.AddVarint(1);
  records_.AddVarint(of_type);
  records_.AddString(name);
  records_.AddPooledString(pooled_value);
  records_.EndRecord(record);
}

void CraftedChunk::AddSample(uint32_t class_id, std::string_view method) {
  Add(DeclareStandard("jdk.ExecutionSample"),
      {kThread, StackOfOneFrame(class_id, method), 0});
}

std::string CraftedChunk::Finish(int major_version, int64_t start_second) {
  format::Schema schema;
  for (const EventType& type : types_) schema.Add(type);
  format::ByteBuffer metadata;
  format::AddMetadata({.id = 1}, schema.types(), metadata);
  format::Segment segment{.metadata = records_.size(),
                          .time = {(1'700'000'000 + start_second) * kSecond,
                                   10 * kSecond, 0, kSecond}};
  if (major_version == 1) {
    AddInFormat1(metadata.view(), records_);
  } else {
    records_.AddBytes(metadata.view());
  }
  segment.checkpoint = constants_.Finish(0, records_);
  segment.bytes = records_.view();
  format::ChunkHeader header;
  header.Append(segment, format::kChunkHeaderSize);
  std::string bytes = header.Encode() + segment.bytes;
  if (major_version == 1) bytes.replace(4, 4, "\0\1\0\0", 4);
  return bytes;
}

}  // namespace jfrw::test
