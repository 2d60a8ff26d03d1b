#include "recorder/plan.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jfrw::internal {
namespace {

using std::chrono::nanoseconds;
using namespace std::chrono_literals;

// A repository expires whole chunks, and each chunk repeats its constants.
constexpr int kChunksPerLimit = 4;

absl::Status CheckSize(std::string_view name, size_t value, size_t least,
                       size_t most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      name, " is ", value, "; it must be from ", least, " to ", most));
}

absl::Status CheckTime(std::string_view name, nanoseconds value) {
  if (value >= 1ms && value <= 365 * 24h) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      name, " is ", value.count(), " ns; it must be from 1 ms to 365 days"));
}

}  // namespace

absl::Status CheckOptions(const RecorderOptions& options) {
  JFRW_RETURN_IF_ERROR(CheckSize("the memory limit", options.memory_limit,
                                 kMinMemoryLimit, kMaxMemoryLimit));
  JFRW_RETURN_IF_ERROR(CheckSize("the chunk size", options.chunk_size,
                                 kMinChunkSize, kMaxChunkSize));
  JFRW_RETURN_IF_ERROR(
      CheckSize("the stack depth", options.max_stack_depth, 1, kMaxStackDepth));
  JFRW_RETURN_IF_ERROR(CheckTime("the flush period", options.flush_period));
  JFRW_RETURN_IF_ERROR(CheckTime("the output timeout", options.output_timeout));
  if (options.chunk_time == 0ns) return absl::OkStatus();
  return CheckTime("the chunk time", options.chunk_time);
}

Plan::Plan(const RecorderOptions& options, const SinkTraits& sink)
    : chunk(options.chunk_size), chunk_time(options.chunk_time) {
  const size_t limit = options.memory_limit;
  leased_blocks = limit / 4;
  // At least three blocks each, so that one can fill while others drain.
  shared_blocks = signal_blocks = std::max(limit / 16, size_t{384} << 10);
  // Below malloc's M_MMAP_THRESHOLD.
  segment = std::min(limit / 128, size_t{112} << 10);
  output_queue = limit / (sink.compressed ? 32 : 16);
  // For the segment being built, and one event's overshoot of any limit.
  size_t other = std::min(limit / 8, size_t{2} << 20);

  const bool holds_chunks =
      sink.delivery != Delivery::kSegments || sink.has_compressed_mirror;
  if (chunk_time == 0ns) {
    chunk_time = holds_chunks ? 1min : 60min;
    if (sink.max_age != 0ns) {
      chunk_time = std::min(chunk_time, std::max(sink.max_age / kChunksPerLimit,
                                                 options.flush_period));
    }
  }
  if (sink.max_size != 0) {
    chunk = std::clamp<uint64_t>(sink.max_size / kChunksPerLimit, kMinChunkSize,
                                 std::max(chunk, kMinChunkSize));
  }
  chunk_each_flush = sink.is_repository && chunk_time <= options.flush_period;
  if (holds_chunks) {
    // A second copy of the chunk, its frame and zstd's smallest tables then
    // share the memory planned for the chunk.
    if (sink.has_compressed_mirror) chunk = std::min(chunk, limit / 32);
    chunk = std::min(chunk, limit / (sink.compressed ? 16 : 8));
    if (sink.compressed) zstd = limit / 12;
    leased_blocks = limit / 8;
    other += limit / 8 + zstd;
  }
  budget = limit - leased_blocks - shared_blocks - signal_blocks -
           output_queue - other;

  // A commit can do without a lease, but a thread cannot be sampled without
  // memory for its timer. A tenth of the limit stays free for what has no
  // floor, such as symbols.
  const size_t wanted =
      (std::min(options.planned_memory, limit) + limit / 10) / 4 * 5;
  const size_t moved =
      std::min(wanted - std::min(wanted, budget), leased_blocks - limit / 16);
  leased_blocks -= moved;
  budget += moved;
}

}  // namespace jfrw::internal
