#ifndef JFRW_RECORDER_SINKS_CHUNK_TARGET_H_
#define JFRW_RECORDER_SINKS_CHUNK_TARGET_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "recorder/sinks/sink.h"

namespace jfrw::internal {

// Where a ChunkSink puts whole chunks, each of which may be a zstd frame.
class ChunkTarget {
 public:
  virtual ~ChunkTarget() = default;

  // `placeholder` is a chunk without events, for a target that must never be
  // empty. It is not part of the recording.
  virtual absl::Status Open(std::string_view placeholder) = 0;

  // After a failure, the next call passes the same chunk.
  virtual absl::Status Write(std::string_view chunk) = 0;

  // For a target with Delivery::kPreviews. Shows `chunk` after those that were
  // written, until the next call to this, Write() or Finish().
  virtual absl::Status Preview(std::string_view /*chunk*/) {
    return absl::OkStatus();
  }

  // As in Sink.
  virtual absl::Status Finish(bool /*sync*/) { return absl::OkStatus(); }
  virtual absl::Status Copy(std::chrono::nanoseconds /*last*/,
                            ByteConsumer /*consume*/) {
    return NothingToCopy();
  }
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_CHUNK_TARGET_H_
