#include "recorder/sinks/authorship.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "clocks/posix_clock.h"
#include "jfr_format/chunk.h"
#include "recorder/sinks/file.h"
#include "recorder/sinks/single_file_sink.h"
#include "recorder/sinks/zstd_codec.h"

namespace jfrw::internal {
namespace {

using format::kChunkHeaderSize;

constexpr std::string_view kZstdFrame = "\x28\xB5\x2F\xFD";
constexpr std::string_view kZstdPad = "\x50\x2A\x4D\x18";

// Offsets in a chunk's header.
constexpr size_t kSizeField = 8;
constexpr size_t kMetadataField = 24;

constexpr uint64_t kMaxOffset = uint64_t{4} << 30;

// Up to `count` bytes at `offset` of the content, which is `compressed` or not.
std::string Read(int fd, uint64_t offset, size_t count,
                 bool compressed = false) {
  std::string found;
  if (offset > kMaxOffset) return found;
  uint64_t skip = compressed ? offset : 0;
  const auto take = [&](std::string_view bytes) {
    const size_t skipped = std::min<uint64_t>(skip, bytes.size());
    skip -= skipped;
    found += bytes.substr(skipped, count - found.size());
    return found.size() < count ? absl::OkStatus() : absl::CancelledError();
  };
  const auto whole = [&](ByteConsumer consume) {
    return ReadRange(fd, "", 0, kMaxOffset, consume);
  };
  (compressed ? Decompress(whole, ZstdEffort::Within(SIZE_MAX), take)
              : ReadRange(fd, "", offset, offset + count, take))
      .IgnoreError();
  return found;
}

uint64_t Field(std::string_view header, size_t offset) {
  uint64_t value = 0;
  for (const char byte : header.substr(offset, 8))
    value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

// The fifth number of a metadata record, after its size, type and times.
uint64_t MetadataId(std::string_view record) {
  uint64_t value = 0;
  for (int number = 0; number < 5; ++number) {
    value = 0;
    for (int shift = 0; shift <= 56; shift += 7) {
      if (record.empty()) return 0;
      const uint64_t byte = static_cast<uint8_t>(record[0]);
      record.remove_prefix(1);
      value |= (shift == 56 ? byte : byte & 0x7F) << shift;
      if (byte < 0x80) break;
    }
  }
  return value;
}

}  // namespace

std::optional<OwnChunk> IdentifyChunk(int fd, uint64_t size,
                                      const ChunkName& name) {
  const std::string start =
      Read(fd, 0, kChunkHeaderSize + format::kPadHeaderSize, name.compressed);
  const std::optional<format::ChunkTime> time = format::TimeOfChunk(start);
  if (!time) return std::nullopt;
  // The recorder's metadata ids have bit 48 as their highest. HotSpot's count
  // from 1, and those of rewritten files are below 2^48.
  constexpr size_t kFiveNumbers = 45;
  const uint64_t id = MetadataId(
      Read(fd, Field(start, kMetadataField), kFiveNumbers, name.compressed));
  constexpr int64_t kSlack = 60 * kNanosPerSecond;
  if (id >> 48 != 1 || time->start_nanos < name.run_nanos - kSlack ||
      (name.serial == 0 && time->start_nanos > name.run_nanos + kSlack)) {
    return std::nullopt;
  }
  OwnChunk chunk{.is_final = (start[kChunkHeaderSize - 1] & 2) != 0};
  if (name.compressed) {
    chunk.run_locks = Read(fd, 0, kZstdPad.size()) == kZstdPad;
    return chunk;
  }
  constexpr uint64_t kLeadSize = SingleFileSink::kLeadSize;
  const uint64_t first_size = Field(start, kSizeField);
  const bool is_hidden = first_size == kLeadSize;
  chunk.run_locks = is_hidden || start.ends_with(format::PadHeader(kLeadSize));
  if (!is_hidden && first_size != size) return std::nullopt;
  // A single file of ours ends in a pad, which version 0.1.0's chunks do not.
  if (!chunk.run_locks &&
      Read(fd, size - format::kPadHeaderSize, format::kPadHeaderSize) ==
          format::PadHeader(format::kPadHeaderSize)) {
    return std::nullopt;
  }
  return chunk;
}

bool DeclaresOwnEvents(int fd) {
  const std::string header = Read(fd, 0, kChunkHeaderSize);
  constexpr size_t kMaxMetadataSize = size_t{256} << 10;
  return format::TimeOfChunk(header) &&
         Read(fd, Field(header, kMetadataField), kMaxMetadataSize)
                 .find("jfrw.Clock") != std::string::npos;
}

bool StartsLikeOutput(int fd) {
  const std::string start = Read(fd, 0, 4);
  return start == std::string_view("FLR\0", 4) || start == kZstdFrame ||
         start == kZstdPad ||
         start.find_first_not_of('\0') == std::string::npos;
}

}  // namespace jfrw::internal
