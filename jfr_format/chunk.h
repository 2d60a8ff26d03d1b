// Chunks, and the segments that they are built from. See docs/file-format.md.
#ifndef JFRW_JFR_FORMAT_CHUNK_H_
#define JFRW_JFR_FORMAT_CHUNK_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "jfr_format/checkpoint.h"

namespace jfrw::format {

inline constexpr size_t kChunkHeaderSize = 68;

struct ChunkTime {
  int64_t start_nanos = 0;  // Since 1970.
  int64_t duration_nanos = 0;
  int64_t start_ticks = 0;
  int64_t ticks_per_second = 0;
};

// Whole records that extend a chunk and leave it valid: events, metadata if it
// changed, and last a checkpoint with the constants that those events added.
struct Segment {
  std::string bytes;
  std::optional<size_t> metadata;  // Its offset. A chunk's first has one.
  Checkpoint::Position checkpoint;
  uint64_t metadata_id = 0;
  ChunkTime time;         // Of the chunk, up to the end of this segment.
  bool is_flush = false;  // Ended because a flush was due, not for its size.
  bool ends_chunk = false;
  bool ends_recording = false;
};

// The time in the header that `bytes` start with, if they do start with one.
std::optional<ChunkTime> TimeOfChunk(std::string_view bytes);

// The header of a chunk under construction. Its state byte always says
// "finished": the JDK refuses or hangs on a file with any other.
struct ChunkHeader {
  // Accounts for `segment`, placed `offset` bytes from the start of the chunk,
  // and links its checkpoint to the one before. `size` then ends with the
  // segment.
  void Append(Segment& segment, uint64_t offset);

  std::string Encode() const;

  uint64_t size = kChunkHeaderSize;
  uint64_t checkpoint_offset = 0;
  uint64_t metadata_offset = 0;
  uint64_t metadata_id = 0;  // Not in the header; fillers need it.
  ChunkTime time;
  bool is_final = false;  // Ends an EventStream that follows a repository.
};

// A pad is a record that readers skip unread. Its size has a fixed width, so
// that one small write can hide or reveal whatever follows.
inline constexpr size_t kPadHeaderSize = 6;
std::string PadHeader(uint64_t size);

// A file whose last record is a pad of at least this size was not finished.
inline constexpr size_t kUnfinishedPadSize = 128;

// A filler is a chunk without events that readers skip when it follows
// `previous`. This is the start of one of `size` bytes; the rest is a pad.
inline constexpr size_t kMaxFillerStartSize = 768;
std::string FillerStart(const ChunkHeader& previous, uint64_t size);

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_CHUNK_H_
