#ifndef JFRW_RECORDER_PLAN_H_
#define JFRW_RECORDER_PLAN_H_

#include <chrono>
#include <cstddef>

#include "absl/status/status.h"
#include "recorder/options.h"
#include "recorder/sinks/sink.h"

namespace jfrw::internal {

// InvalidArgument, naming the option and its range, if one is outside it.
absl::Status CheckOptions(const RecorderOptions& options);

// The sizes and times that follow from the options and the kind of output.
// Sizes are in bytes, and those that are memory add up to the memory limit.
struct Plan {
  Plan(const RecorderOptions& options, const SinkTraits& sink);

  size_t leased_blocks;
  size_t shared_blocks;
  size_t signal_blocks;
  size_t segment;
  size_t output_queue;
  size_t chunk;
  size_t zstd = 0;  // For its tables; a chunk's frame has a share like `chunk`.
  size_t budget;    // See MemoryBudget.
  std::chrono::nanoseconds chunk_time;
  bool chunk_each_flush = false;  // Every flush ends a chunk.
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_PLAN_H_
