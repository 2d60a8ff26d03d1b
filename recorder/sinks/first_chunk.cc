#include "recorder/sinks/first_chunk.h"

#include <fcntl.h>

#include "base/descriptor.h"
#include "recorder/sinks/file.h"
#include "recorder/sinks/zstd_codec.h"

namespace jfrw::internal {

std::optional<format::ChunkTime> TimeOfFirstChunk(const std::string& path) {
  const auto file = Descriptor::Open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (!file.ok()) return std::nullopt;
  const auto source = [&](ByteConsumer consume) {
    // Enough to get past the pads that a live file of ours can start with.
    constexpr uint64_t kMaxBytes = uint64_t{4} << 30;
    return ReadRange(file->get(), path, 0, kMaxBytes, consume);
  };
  std::string start;
  const auto take = [&](std::string_view bytes) {
    start += bytes.substr(0, format::kChunkHeaderSize);
    return start.size() < format::kChunkHeaderSize ? absl::OkStatus()
                                                   : absl::CancelledError();
  };
  source(take).IgnoreError();
  if (const auto time = format::TimeOfChunk(start)) return time;
  start.clear();
  // The largest window that the zstd command uses without --long.
  Decompress(source, {.window_log = 23}, take).IgnoreError();
  return format::TimeOfChunk(start);
}

}  // namespace jfrw::internal
