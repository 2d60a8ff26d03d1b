#ifndef JFRW_JFR_FORMAT_BUILDER_CHUNK_BUILDER_H_
#define JFRW_JFR_FORMAT_BUILDER_CHUNK_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "jfr_format/builder/intern_table.h"
#include "jfr_format/checkpoint.h"
#include "jfr_format/chunk.h"
#include "jfr_format/encoding.h"
#include "jfr_format/metadata.h"
#include "jfr_format/types.h"

namespace jfrw::format {

// Builds the chunks of one file from encoded events and constants, without a
// recorder. Every chunk declares the same types. A constant's id never changes
// its meaning, and stays the same from chunk to chunk until the tables are
// full. One thread.
class ChunkBuilder {
 public:
  using Output = absl::FunctionRef<absl::Status(std::string_view bytes)>;

  struct Constant {
    ConstantId id = 0;
    bool is_new = false;  // To the open chunk: add its value to constants().
  };

  // Between chunks, the tables of ids are cut down to this size.
  static constexpr size_t kDefaultTableBytes = size_t{8} << 20;

  // `types` must outlive the builder.
  ChunkBuilder(const TypeSet& types, Region region,
               size_t table_bytes = kDefaultTableBytes);

  // Of the open chunk.
  ByteBuffer& events() { return events_; }
  Checkpoint& constants() { return constants_; }
  size_t size() const { return written_ + events_.size() + constants_.size(); }

  // The constant of `type` that `key` identifies, such as its encoded value.
  Constant Intern(uint64_t type, std::string_view key);

  // An id that no other constant of `type` has.
  ConstantId NewId(uint64_t type) { return PoolOf(type).table.AddAnonymous(); }

  // Leaves the ids below `first` to the caller. Call it before `type` is used.
  void StartIdsAt(uint64_t type, ConstantId first);

  // Writes the open chunk's events so far, to free their memory. The chunk then
  // starts with a blank header: overwrite it with header() after EndChunk().
  absl::Status WriteEvents(Output output);
  bool is_partly_written() const { return written_ != 0; }

  // Writes the rest of the open chunk and starts an empty one. Give every chunk
  // a start of its own, on one mapping from ticks to wall time.
  absl::Status EndChunk(const ChunkTime& time, bool is_final, Output output);

  // Of the chunk that ended last.
  std::string header() const { return last_header_.Encode(); }

  // After the last chunk, marks the file as a recording that was cut short.
  absl::Status EndAsCutShort(Output output) const;

 private:
  struct Pool {
    InternTable table;
    ConstantId first_id = 1;
  };

  Pool& PoolOf(uint64_t type) { return pools_[type]; }
  void EncodeMetadata();
  absl::Status WriteEvents(const ChunkHeader& header, Output output);
  void TrimTables();

  const TypeSet& types_;
  const size_t table_bytes_;
  MetadataStamp stamp_;
  ByteBuffer metadata_;
  ByteBuffer events_;
  size_t written_ = 0;  // Bytes of the open chunk.
  Checkpoint constants_;
  std::map<uint64_t, Pool> pools_;  // By type.
  uint32_t chunk_number_ = 1;
  ChunkHeader last_header_;
};

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_BUILDER_CHUNK_BUILDER_H_
