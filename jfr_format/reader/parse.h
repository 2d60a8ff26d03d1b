// Parses metadata and the values of its types. Functions here throw ParseError.
#ifndef JFRW_JFR_FORMAT_READER_PARSE_H_
#define JFRW_JFR_FORMAT_READER_PARSE_H_

#include <cstdint>
#include <string>

#include "jfr_format/metadata.h"
#include "jfr_format/reader/byte_reader.h"
#include "jfr_format/types.h"

namespace jfrw::format {

struct Metadata {
  uint64_t id = 0;
  Region region;
  TypeSet types;
};

// `record` starts at its type. The types of format 1 get their later names, as
// "jdk.ExecutionSample" for "com.oracle.jdk.ExecutionSample".
Metadata ReadMetadata(ByteReader record, uint64_t major_version);

// Skips a value.
void Skip(ByteReader& in, const Member& field, int depth = 0);
void Skip(ByteReader& in, const Type& type, int depth = 0);

// As UTF-8, and empty if null. For a string in the pool it sets `pool_id`.
std::string ReadString(ByteReader& in, uint64_t& pool_id);

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_READER_PARSE_H_
