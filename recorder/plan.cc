#include "recorder/plan.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jfrw::internal {
namespace {

using std::chrono::nanoseconds;
using namespace std::chrono_literals;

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

Plan::Plan(const RecorderOptions& options, const SinkTraits& sink) {
  const size_t limit = options.memory_limit;
  leased_blocks = limit / 4;
  shared_blocks = limit / 8;
  // Under malloc's threshold for a mapping of its own.
  segment = std::min(limit / 128, size_t{112} << 10);
  output_queue = limit / 16;
  // For the segment being built, and one event's overshoot of any limit.
  const size_t working = std::min(limit / 8, size_t{2} << 20);
  budget = limit - leased_blocks - shared_blocks - output_queue - working;

  chunk = options.chunk_size;
  chunk_time = options.chunk_time;
  if (sink.delivery == Delivery::kSegments) {
    if (chunk_time == 0ns) chunk_time = 1h;
    return;
  }
  // The other outputs hold a chunk in memory, and nobody sees it until it ends.
  if (chunk_time == 0ns) chunk_time = 1min;
  // A second copy of the chunk, its frame and the least of zstd share its room.
  if (sink.has_compressed_mirror) chunk = std::min(chunk, limit / 32);
  chunk = std::min(chunk, limit / (sink.compressed ? 12 : 8));
  if (sink.compressed) zstd = limit / 12;
  // The leases give up the first eighth. A commit can do without one, but a
  // thread cannot be sampled without memory for its timer.
  leased_blocks -= limit / 8;
  if (sink.compressed) budget -= limit / 8;
}

}  // namespace jfrw::internal
