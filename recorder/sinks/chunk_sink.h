#ifndef JFRW_RECORDER_SINKS_CHUNK_SINK_H_
#define JFRW_RECORDER_SINKS_CHUNK_SINK_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "recorder/sinks/chunk_target.h"
#include "recorder/sinks/sink.h"
#include "recorder/sinks/zstd_codec.h"

namespace jfrw::internal {

// Collects segments in memory, and hands each finished chunk to a target,
// compressed if the traits say so.
class ChunkSink : public Sink {
 public:
  ChunkSink(SinkTraits traits, size_t chunk_size, ZstdEffort effort,
            std::unique_ptr<ChunkTarget> target)
      : traits_(std::move(traits)),
        chunk_size_(chunk_size),
        effort_(effort),
        target_(std::move(target)) {}

  absl::Status Open(format::Segment& first) override;
  absl::Status Append(format::Segment& segment) override;
  absl::Status Finish(bool sync) override { return target_->Finish(sync); }
  absl::Status Copy(std::chrono::nanoseconds last,
                    ByteConsumer consume) override {
    return target_->Copy(last, consume);
  }

 private:
  void AddToChunk(format::Segment& segment);
  absl::Status WriteChunk();
  // The open chunk with a pad that marks it as unfinished, as the target takes
  // it.
  absl::StatusOr<std::string> EncodeUnfinishedChunk();

  const SinkTraits traits_;
  const size_t chunk_size_;
  const ZstdEffort effort_;
  const std::unique_ptr<ChunkTarget> target_;
  format::ChunkHeader header_;
  std::vector<char> chunk_;
  std::optional<std::string> frame_;  // Of a whole chunk that is not written.
  bool segment_added_ =
      false;  // The segment of a call that failed is in `chunk_`.
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_CHUNK_SINK_H_
