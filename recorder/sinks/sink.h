#ifndef JFRW_RECORDER_SINKS_SINK_H_
#define JFRW_RECORDER_SINKS_SINK_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "jfr_format/chunk.h"

namespace jfrw::internal {

// When events reach the destination.
enum class Delivery : uint8_t {
  kSegments,  // At each flush, within a growing chunk.
  kPreviews,  // At each flush, by writing the open chunk again.
  kChunks,    // When their chunk ends.
};

struct SinkTraits {
  std::string destination;
  Delivery delivery = Delivery::kSegments;
  bool compressed = false;
  bool is_repository = false;
  uint64_t max_size = 0;
  std::chrono::nanoseconds max_age{0};
  bool can_copy = true;
  bool has_compressed_mirror = false;  // See MirroredSink.
};

inline absl::Status NothingToCopy() {
  return absl::FailedPreconditionError(
      "cannot dump a stream or callback output, which keeps nothing; record to "
      "a file or a repository");
}

using ByteConsumer = absl::FunctionRef<absl::Status(std::string_view)>;

// What another program, or a failure, has done to a destination.
struct Interruption {
  enum class Loss : uint8_t {
    kNothing,
    kMoved,    // No loss, but appends go to the moved file until Restart().
    kWritten,  // What was appended before this was noticed.
    kUntilRestart,  // That, and what is appended before Restart().
    kOpenChunk,     // The same, but only from the open chunk on.
  };

  std::string reason;  // One line, for the user.
  Loss loss = Loss::kNothing;
};

// Where a recording goes. One thread at a time; any call may block.
class Sink {
 public:
  virtual ~Sink() = default;

  // Takes a chunk's first segment. The destination is not touched before this.
  virtual absl::Status Open(format::Segment& first) = 0;

  // After a failure the destination is still valid, and the next call passes
  // the same segment.
  virtual absl::Status Append(format::Segment& segment) = 0;

  // Marks the destination as finished. Nothing follows.
  virtual absl::Status Finish(bool sync) = 0;

  // Checks the destination for an interruption, before an Append(). After an
  // interruption, the caller goes on appending up to the end of a chunk, and
  // passes the next segment to Restart().
  virtual std::optional<Interruption> Inspect() { return std::nullopt; }
  virtual absl::Status Restart(format::Segment& first) { return Append(first); }

  // For a repository: called between the other calls, at least once a second
  // even if nothing is appended. Returns whether flushes should end the chunk
  // for now.
  virtual bool Maintain() { return false; }

  // After Open(): the time of a chunk that another recording has left at the
  // destination, where readers may join it with ours.
  virtual std::optional<format::ChunkTime> EarlierChunk() {
    return std::nullopt;
  }

  // Lends the whole chunks that the destination holds, piece by piece. Unless
  // `last` is 0, it leaves out those that were written longer ago than that.
  virtual absl::Status Copy(std::chrono::nanoseconds last,
                            ByteConsumer consume) = 0;

  // Whether `path` is one of the files that make up the destination.
  virtual bool Owns(const std::string& /*path*/) const { return false; }
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_SINK_H_
