#ifndef JFRW_RECORDER_SINKS_SINGLE_FILE_SINK_H_
#define JFRW_RECORDER_SINKS_SINGLE_FILE_SINK_H_

#include <cstdint>

#include "recorder/sinks/chunk_index.h"
#include "recorder/sinks/file.h"
#include "recorder/sinks/sink.h"

namespace jfrw::internal {

// One file that is a valid recording after every write, even one cut short.
//
// The last chunk ends in a pad that reaches the end of the file. New bytes are
// written inside the pad, where no reader looks, and revealed by a write that
// lies within one page. docs/file-format.md has the steps and the reasons.
class SingleFileSink : public Sink {
 public:
  static constexpr uint64_t kLeadSize = format::kMaxFillerStartSize;

  // A file `in_repository` takes one chunk, after a filler: the lead.
  explicit SingleFileSink(File& file, bool in_repository = false)
      : file_(file), in_repository_(in_repository) {}

  // After Finish(): makes the lead a pad inside the chunk, with one write.
  absl::Status RemoveLead();

  absl::Status Open(format::Segment& first) override;
  absl::Status Append(format::Segment& segment) override;
  absl::Status Finish(bool sync) override;
  absl::Status Copy(std::chrono::nanoseconds last,
                    ByteConsumer consume) override;

 private:
  // The last chunk, as far as it is revealed. Changed only after success, so
  // that a retry repeats the same writes.
  struct Tail {
    uint64_t chunk = 0;  // File offsets.
    uint64_t pad = 0;
    format::ChunkHeader header;
    bool ended = false;
  };

  absl::Status Extend(format::Segment& segment);
  absl::Status Rotate(format::Segment& segment);
  absl::Status Trim();

  // Writes `segment` at `offset`, then a pad, and moves `tail` past them.
  absl::Status Place(format::Segment& segment, uint64_t offset, Tail& tail);
  absl::Status Grow(uint64_t min_size);
  // Makes the last chunk end at `end`, where the next has already been written.
  absl::Status EndChunkAt(uint64_t end);
  absl::Status WriteHeader(Tail tail, uint64_t end);
  absl::Status WritePad(uint64_t begin, uint64_t end);

  File& file_;
  const bool in_repository_;
  ChunkIndex index_;
  uint64_t size_ = 0;  // Where the last chunk ends.
  // Where the fillers after it end. After a failure the pad may cover them
  // already, so a retry must not truncate them.
  uint64_t filled_ = 0;
  Tail tail_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_SINGLE_FILE_SINK_H_
