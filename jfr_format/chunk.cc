#include "jfr_format/chunk.h"

#include "jfr_format/built_in_types.h"
#include "jfr_format/encoding.h"
#include "jfr_format/metadata.h"

namespace jfrw::format {

std::optional<ChunkTime> TimeOfChunk(std::string_view bytes) {
  if (bytes.size() < kChunkHeaderSize ||
      !bytes.starts_with(std::string_view("FLR\0", 4)))
    return std::nullopt;
  const auto at = [&](size_t offset) {
    uint64_t value = 0;
    for (const char byte : bytes.substr(offset, 8))
      value = value << 8 | static_cast<uint8_t>(byte);
    return static_cast<int64_t>(value);
  };
  return ChunkTime{at(32), at(40), at(48), at(56)};
}

void ChunkHeader::Append(Segment& segment, uint64_t offset) {
  const uint64_t checkpoint = offset + segment.checkpoint.record;
  PutPaddedVarint(&segment.bytes[segment.checkpoint.link],
                  checkpoint_offset == 0 ? 0 : checkpoint_offset - checkpoint,
                  kMaxVarintSize);
  checkpoint_offset = checkpoint;
  if (segment.metadata) metadata_offset = offset + *segment.metadata;
  metadata_id = segment.metadata_id;
  time = segment.time;
  size = offset + segment.bytes.size();
}

std::string ChunkHeader::Encode() const {
  constexpr uint32_t kUsesVarints = 1;
  constexpr uint32_t kFinalChunk = 2;
  std::string bytes("FLR\0\0\2\0\1", 8);  // Version 2.1.
  bytes.resize(kChunkHeaderSize);
  char* out = &bytes[8];
  for (const uint64_t value : {size, checkpoint_offset, metadata_offset}) {
    out = PutBigEndian(out, value);
  }
  for (const int64_t value : {time.start_nanos, time.duration_nanos,
                              time.start_ticks, time.ticks_per_second}) {
    out = PutBigEndian(out, static_cast<uint64_t>(value));
  }
  PutBigEndian(out, kUsesVarints | (is_final ? kFinalChunk : 0));
  return bytes;
}

std::string PadHeader(uint64_t size) {
  std::string bytes(kPadHeaderSize, kMetadataRecord);
  PutPaddedVarint(bytes.data(), size, kPadHeaderSize - 1);
  return bytes;
}

std::string FillerStart(const ChunkHeader& previous, uint64_t size) {
  // With the same start time JMC drops the chunk, and with the same metadata
  // id the JDK keeps the types that it has.
  ByteBuffer records;
  const int64_t ticks = previous.time.start_ticks;
  AddMetadata({.id = previous.metadata_id, .ticks = ticks}, MinimalTypes(),
              records);
  const size_t checkpoint = Checkpoint().Finish(ticks, records).record;
  const ChunkHeader header{.size = size,
                           .checkpoint_offset = kChunkHeaderSize + checkpoint,
                           .metadata_offset = kChunkHeaderSize,
                           .time = previous.time};
  std::string bytes = header.Encode().append(records.view());
  return bytes.append(PadHeader(size - bytes.size()));
}

}  // namespace jfrw::format
