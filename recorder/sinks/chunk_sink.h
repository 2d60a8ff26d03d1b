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

// Gathers segments in memory, and hands each finished chunk to a target,
// compressed if the traits say so.
class ChunkSink : public Sink {
 public:
  ChunkSink(SinkTraits traits, size_t chunk_size, ZstdEffort effort,
            std::unique_ptr<ChunkTarget> target)
      : traits_(std::move(traits)),
        chunk_size_(chunk_size),
        effort_(effort),
        target_(std::move(target)) {}

  SinkTraits traits() const override { return traits_; }
  absl::Status Open(format::Segment& first) override;
  absl::Status Append(format::Segment& segment) override;
  absl::Status Copy(ByteConsumer consume) override {
    return target_->Copy(consume);
  }
  bool Owns(const std::string& path) const override {
    return target_->Owns(path);
  }

 private:
  void Gather(format::Segment& segment);
  // The chunk so far, as the target takes it. Valid until `frame_` is reset.
  absl::StatusOr<std::string_view> Encoded();

  const SinkTraits traits_;
  const size_t chunk_size_;
  const ZstdEffort effort_;
  const std::unique_ptr<ChunkTarget> target_;
  format::ChunkHeader header_;
  std::vector<char> chunk_;
  std::optional<std::string> frame_;
  bool finished_ = false;  // The chunk is whole, but not yet written.
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_CHUNK_SINK_H_
