#include "jfr_format/reader/last_flush.h"

#include <algorithm>
#include <cstdint>

#include "jfr_format/chunk.h"
#include "jfr_format/reader/byte_reader.h"

namespace jfrw::format {
namespace {

// Moves `header` on to each flush in turn, until the records end or throw.
void FollowFlushes(std::string_view torn, ChunkHeader& header) {
  constexpr uint8_t kFlush = 1;
  ByteReader in(torn);
  in.Take(32);
  ChunkTime& time = header.time;
  for (int64_t* field : {&time.start_nanos, &time.duration_nanos,
                         &time.start_ticks, &time.ticks_per_second}) {
    *field = static_cast<int64_t>(in.BigEndian(8));
  }
  in.Take(4);
  uint64_t metadata = 0;
  while (time.ticks_per_second > 0 && !in.rest().empty()) {
    const uint64_t offset = in.position() - torn.data();
    ByteReader record = in.Record();
    const uint64_t type = record.Varint();
    if (type == 0 && !record.rest().empty()) metadata = offset;  // Or a pad.
    if (type != 1) continue;
    const __int128_t ticks =
        __int128_t{static_cast<int64_t>(record.Varint())} - time.start_ticks;
    record.Varint();
    record.Varint();
    if ((record.Byte() & kFlush) == 0 || metadata == 0) continue;
    header.size = in.position() - torn.data();
    header.checkpoint_offset = offset;
    header.metadata_offset = metadata;
    time.duration_nanos = static_cast<int64_t>(std::clamp<__int128_t>(
        ticks * 1'000'000'000 / time.ticks_per_second, 0, INT64_MAX));
  }
}

}  // namespace

std::string UpToLastFlush(std::string_view torn) {
  ChunkHeader header;
  try {
    FollowFlushes(torn, header);
  } catch (const ParseError&) {  // NOLINT(bugprone-empty-catch): cut off.
  }
  if (header.checkpoint_offset == 0) return "";
  return header.Encode().append(
      torn.substr(kChunkHeaderSize, header.size - kChunkHeaderSize));
}

}  // namespace jfrw::format
