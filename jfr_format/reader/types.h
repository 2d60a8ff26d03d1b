// The types that a chunk's metadata declares. Functions here throw ParseError.
#ifndef JFRW_JFR_FORMAT_READER_TYPES_H_
#define JFRW_JFR_FORMAT_READER_TYPES_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "jfr_format/reader/byte_reader.h"

namespace jfrw::format {

struct ReadType;

struct ReadField {
  std::string_view name;
  const ReadType* type = nullptr;
  bool pooled = false;
  bool array = false;
};

struct ReadType {
  enum class Form : uint8_t {
    kVarint,
    kByte,
    kFloat,
    kDouble,
    kString,
    kStruct
  };

  // The position of a field, or -1.
  int IndexOf(std::string_view field) const;

  uint64_t id = 0;
  std::string_view name;
  Form form = Form::kStruct;
  std::vector<ReadField> fields;
  bool all_varints = false;  // Each field is one, as in a stack's frame.
};

// Moving it keeps the pointers and names in its types valid.
struct Metadata {
  Metadata() = default;
  Metadata(Metadata&&) = default;
  Metadata& operator=(Metadata&&) = default;

  uint64_t id = 0;
  std::vector<std::string> strings;  // What the names point to.
  std::map<uint64_t, ReadType> types;
};

// `record` starts at its type. The types of format 1 get their later names, as
// "jdk.ExecutionSample" for "com.oracle.jdk.ExecutionSample".
Metadata ReadMetadata(ByteReader record, uint64_t major_version);

// Skips a value.
void Skip(ByteReader& in, const ReadField& field, int depth = 0);
void Skip(ByteReader& in, const ReadType& type, int depth = 0);

// As UTF-8, and empty if null. For a string in the pool it sets `pool_id`.
std::string ReadString(ByteReader& in, uint64_t& pool_id);

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_READER_TYPES_H_
