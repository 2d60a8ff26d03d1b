#include "tests/profile/rewrite/any_chunk.h"

#include <cstddef>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "jfr_format/metadata.h"

namespace jfrw::test {

namespace {

void Encode(AnyChunk::Values values, format::ByteBuffer& out) {
  for (const AnyChunk::Value& value : values) {
    if (const auto* const number = std::get_if<int64_t>(&value)) {
      out.AddVarint(*number);
    } else {
      out.AddString(std::get<std::string_view>(value));
    }
  }
}

}  // namespace

AnyChunk::AnyChunk(format::ChunkTime time, uint64_t first_type_id)
    : time_(time), next_type_id_(first_type_id) {
  for (const char* name : {"jdk.jfr.Timestamp", "jdk.jfr.Timespan"}) {
    types_.WithId(Struct(name, {"String value"})).super_type =
        format::kAnnotationSuperType;
  }
}

format::Type& AnyChunk::Named(std::string_view name) {
  if (name == "String") name = "java.lang.String";
  if (const format::Type* known = types_.Find(name))
    return types_.WithId(known->id);
  format::Type& type = types_.WithId(next_type_id_++);
  type.name = types_.Keep(std::string(name));
  return type;
}

uint64_t AnyChunk::Struct(std::string_view name,
                          const std::vector<std::string>& fields) {
  format::Type& type = Named(name);
  for (const std::string& text : fields) {
    std::vector<std::string_view> words =
        absl::StrSplit(types_.Keep(text), ' ');
    format::Member field{.name = words[1],
                         .pooled = absl::ConsumePrefix(words.data(), "*"),
                         .array = absl::ConsumeSuffix(words.data(), "[]")};
    field.type = &Named(words[0]);
    if (words.size() > 2) {
      const bool is_time = words[2] == "time";
      field.annotations.push_back(
          {&Named(is_time ? "jdk.jfr.Timestamp" : "jdk.jfr.Timespan"),
           {{"value", is_time ? "TICKS" : words[2]}}});
    }
    type.fields.push_back(field);
  }
  return type.id;
}

uint64_t AnyChunk::Event(std::string_view name,
                         std::vector<std::string> fields) {
  fields.insert(fields.begin(), "long startTime time");
  Named(name).super_type = format::kEventSuperType;
  return Struct(name, fields);
}

void AnyChunk::Add(uint64_t event, Values values) {
  const size_t record = records_.BeginRecord(event);
  Encode(values, records_);
  records_.EndRecord(record);
}

void AnyChunk::Define(uint64_t type, uint64_t id, Values values) {
  Encode(values, constants_.BeginEntry(type, id));
}

std::string AnyChunk::Finish() {
  format::Segment segment{.metadata = records_.size(), .time = time_};
  format::AddMetadata({.id = 1}, types_, records_);
  segment.checkpoint = constants_.Finish(0, records_);
  segment.bytes = records_.view();
  format::ChunkHeader header;
  header.Append(segment, format::kChunkHeaderSize);
  return header.Encode() + segment.bytes;
}

}  // namespace jfrw::test
