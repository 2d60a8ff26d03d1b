#include "tools/agent/jfrsync/inputs.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>

#include "base/descriptor.h"
#include "base/status.h"
#include "jfr_format/reader/chunk_reader.h"
#include "recorder/sinks/file.h"
#include "recorder/sinks/first_chunk.h"
#include "recorder/sinks/zstd_codec.h"

namespace jfrw::agent {

namespace {

using format::ChunkTime;
using format::kChunkHeaderSize;
using internal::ByteConsumer;
using internal::Quote;

constexpr double kNanosPerSecond = 1e9;

// Lends each chunk of the file, which `use` may change, with its offset.
absl::Status ForEachChunk(
    int fd, const std::string& name, bool compressed,
    absl::FunctionRef<absl::Status(std::string&, uint64_t)> use) {
  struct stat file{};
  if (fstat(fd, &file) != 0)
    return internal::SystemError("cannot read " + Quote(name));
  std::string chunk;
  uint64_t offset = 0;
  uint64_t size = 0;  // Known once the header is whole.
  const auto take = [&](std::string_view bytes) {
    while (!bytes.empty()) {
      const uint64_t wanted = size == 0 ? kChunkHeaderSize : size;
      const std::string_view piece = bytes.substr(0, wanted - chunk.size());
      chunk += piece;
      bytes.remove_prefix(piece.size());
      if (size == 0 && chunk.size() == kChunkHeaderSize) {
        JFRW_ASSIGN_OR_RETURN(size, format::ChunkSize(chunk, offset));
        chunk.reserve(compressed ? 0 : std::min<uint64_t>(size, file.st_size));
      }
      if (chunk.size() != size) continue;
      JFRW_RETURN_IF_ERROR(use(chunk, offset));
      offset += std::exchange(size, 0);
      chunk.clear();
    }
    return absl::OkStatus();
  };
  const auto read = [&](ByteConsumer consume) {
    return internal::ReadRange(fd, name, 0, file.st_size, consume);
  };
  JFRW_RETURN_IF_ERROR(
      compressed ? internal::Decompress(
                       read, internal::ZstdEffort::Within(SIZE_MAX), take)
                 : read(take));
  if (chunk.empty()) return absl::OkStatus();
  return format::DamageAt(offset, "the file ends inside this chunk");
}

void SetTime(std::string& chunk, const ChunkTime& time) {
  constexpr size_t kTimeOffset = 32;
  constexpr size_t kTimeSize = 32;
  const std::string header = format::ChunkHeader{.time = time}.Encode();
  chunk.replace(kTimeOffset, kTimeSize, header, kTimeOffset, kTimeSize);
}

}  // namespace

rewrite::Input OwnInput(int fd, const std::string& name, bool compressed) {
  return {name, [=](rewrite::ChunkVisitor visit) {
            return ForEachChunk(fd, name, compressed, visit);
          }};
}

absl::StatusOr<std::vector<ChunkTime>> CorrectTimes(const JdkPart& part) {
  std::vector<int64_t> starts;
  for (const std::string& path : part.chunks->files()) {
    const std::optional<ChunkTime> time = internal::TimeOfFirstChunk(path);
    if (!time) return absl::DataLossError(Quote(path) + " is not a chunk");
    starts.push_back(time->start_ticks);
  }
  starts.push_back(part.chunks->end_ticks());
  const ChunkTime& own = part.own_time;
  const auto own_rate = static_cast<double>(own.ticks_per_second);
  std::vector<ChunkTime> times;
  for (size_t i = 0; i + 1 < starts.size(); ++i) {
    const int64_t start = starts[i];
    const int64_t end = std::max(start, starts[i + 1]);
    const auto line = part.to_own_ticks.LineAt(std::midpoint(start, end));
    const auto to_nanos = [&](int64_t ticks) -> int64_t {
      const auto span =
          static_cast<double>(line.ToOwn(ticks) - own.start_ticks);
      return own.start_nanos + std::llround(span * kNanosPerSecond / own_rate);
    };
    times.push_back({to_nanos(start), to_nanos(end) - to_nanos(start), start,
                     std::llround(own_rate / line.slope)});
  }
  return times;
}

rewrite::Input JdkInput(const JdkPart& part,
                        const std::vector<ChunkTime>& times) {
  const auto for_each_chunk = [&](rewrite::ChunkVisitor visit) {
    for (size_t i = 0; i < times.size(); ++i) {
      const std::string& path = part.chunks->files()[i];
      JFRW_ASSIGN_OR_RETURN(const auto file,
                            internal::Descriptor::Open(path, O_RDONLY));
      JFRW_RETURN_IF_ERROR(ForEachChunk(file.get(), path, /*compressed=*/false,
                                        [&](std::string& chunk, uint64_t at) {
                                          SetTime(chunk, times[i]);
                                          return visit(chunk, at);
                                        }));
    }
    return absl::OkStatus();
  };
  return {"the JDK's recording", for_each_chunk};
}

}  // namespace jfrw::agent
