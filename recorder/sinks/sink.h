#ifndef JFRW_RECORDER_SINKS_SINK_H_
#define JFRW_RECORDER_SINKS_SINK_H_

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "jfr_format/chunk.h"

namespace jfrw::internal {

// When events reach the destination.
enum class Delivery : uint8_t {
  kSegments,        // At each flush, within a growing chunk.
  kChunkEachFlush,  // At each flush, which ends the chunk.
  kChunks,          // When their chunk ends.
};

struct SinkTraits {
  std::string destination;
  Delivery delivery = Delivery::kSegments;
  bool compressed = false;
  uint64_t max_size = 0;
  std::chrono::nanoseconds max_age{0};
  bool can_copy = true;
};

inline absl::Status NothingToCopy() {
  return absl::FailedPreconditionError(
      "cannot dump a stream or callback output, which keeps nothing; record to "
      "a file or a repository");
}

using ByteConsumer = absl::FunctionRef<absl::Status(std::string_view)>;

// Where a recording goes. One thread at a time; any call may block.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual SinkTraits traits() const = 0;

  // Takes the first segment. The destination is not touched before this.
  virtual absl::Status Open(format::Segment& first) = 0;

  // After a failure the destination is still valid, and the next call passes
  // the same segment. The one that ends the recording is the last.
  virtual absl::Status Append(format::Segment& segment) = 0;

  // Lends the whole chunks that the destination holds, piece by piece.
  virtual absl::Status Copy(ByteConsumer consume) = 0;

  // Whether `path` is one of the files that make up the destination.
  virtual bool Owns(const std::string& /*path*/) const { return false; }
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_SINK_H_
