#include "recorder/sinks/chunk_sink.h"

#include <algorithm>

#include "base/status.h"

namespace jfrw::internal {
namespace {

// Metadata and the last event take a chunk past its nominal size.
constexpr size_t kOvershoot = size_t{32} << 10;

}  // namespace

absl::Status ChunkSink::Open(format::Segment& first) {
  chunk_.reserve(chunk_size_ + kOvershoot);
  chunk_.resize(format::kChunkHeaderSize);
  Gather(first);
  JFRW_ASSIGN_OR_RETURN(const std::string_view placeholder, Encoded());
  JFRW_RETURN_IF_ERROR(target_->Open(placeholder));
  frame_.reset();
  return absl::OkStatus();
}

absl::Status ChunkSink::Append(format::Segment& segment) {
  if (!finished_) Gather(segment);
  finished_ = segment.ends_chunk;
  if (!finished_) return absl::OkStatus();
  JFRW_ASSIGN_OR_RETURN(const std::string_view chunk, Encoded());
  JFRW_RETURN_IF_ERROR(target_->Write(chunk, segment.ends_recording));
  finished_ = false;
  frame_.reset();
  header_ = {};
  chunk_.resize(format::kChunkHeaderSize);
  return absl::OkStatus();
}

void ChunkSink::Gather(format::Segment& segment) {
  // Nothing changes until all that can throw is done, so a retry is safe.
  const size_t size = chunk_.size() + segment.bytes.size();
  if (size > chunk_.capacity()) chunk_.reserve(size + kOvershoot);
  format::ChunkHeader header = header_;
  header.Append(segment, chunk_.size());
  header.is_final =
      segment.ends_recording && traits_.delivery == Delivery::kChunkEachFlush;
  std::ranges::copy(header.Encode(), chunk_.begin());
  chunk_.insert(chunk_.end(), segment.bytes.begin(), segment.bytes.end());
  header_ = header;
}

absl::StatusOr<std::string_view> ChunkSink::Encoded() {
  const std::string_view chunk(chunk_.data(), chunk_.size());
  if (!traits_.compressed) return chunk;
  if (!frame_) {
    JFRW_ASSIGN_OR_RETURN(frame_, CompressFrame(chunk, effort_));
  }
  return std::string_view(*frame_);
}

}  // namespace jfrw::internal
