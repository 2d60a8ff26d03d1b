#include "recorder/sinks/chunk_sink.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"

namespace jfrw::internal {
namespace {

// Metadata and the last event take a chunk past its nominal size.
constexpr size_t kOvershoot = size_t{32} << 10;

constexpr size_t kFillerSize =
    format::kMaxFillerStartSize + format::kUnfinishedPadSize;

}  // namespace

absl::Status ChunkSink::Open(format::Segment& first) {
  chunk_.reserve(chunk_size_ + kOvershoot);
  chunk_.resize(format::kChunkHeaderSize);
  AddToChunk(first);
  JFRW_ASSIGN_OR_RETURN(const std::string placeholder, EncodeUnfinishedChunk());
  JFRW_RETURN_IF_ERROR(target_->Open(placeholder));
  return first.ends_chunk ? WriteChunk() : absl::OkStatus();
}

absl::Status ChunkSink::Append(format::Segment& segment) {
  if (!segment_added_) AddToChunk(segment);
  segment_added_ = true;
  if (segment.ends_chunk) {
    JFRW_RETURN_IF_ERROR(WriteChunk());
  } else if (segment.is_flush && traits_.delivery == Delivery::kPreviews) {
    JFRW_ASSIGN_OR_RETURN(const std::string preview, EncodeUnfinishedChunk());
    JFRW_RETURN_IF_ERROR(target_->Preview(preview));
  }
  segment_added_ = false;
  return absl::OkStatus();
}

absl::Status ChunkSink::WriteChunk() {
  const std::string_view chunk(chunk_.data(), chunk_.size());
  if (traits_.compressed && !frame_) {
    JFRW_ASSIGN_OR_RETURN(
        frame_, CompressFrame(chunk, effort_.For(chunk.size(),
                                                 header_.time.duration_nanos)));
  }
  JFRW_RETURN_IF_ERROR(target_->Write(frame_ ? *frame_ : chunk));
  frame_.reset();
  const format::ChunkHeader ended = std::exchange(header_, {});
  chunk_.resize(format::kChunkHeaderSize);
  if (traits_.delivery != Delivery::kPreviews) return absl::OkStatus();
  // Marks the file as unfinished. The chunk has been written, so a failure here
  // must not cause a retry.
  NoThrow([&] {
    std::string filler = FillerStart(ended, kFillerSize);
    filler.resize(kFillerSize);
    JFRW_ASSIGN_OR_RETURN(filler, CompressFrame(filler, effort_));
    return target_->Preview(filler);
  }).IgnoreError();
  return absl::OkStatus();
}

void ChunkSink::AddToChunk(format::Segment& segment) {
  // Nothing changes until all that can throw is done, so a retry is safe.
  const size_t size = chunk_.size() + segment.bytes.size();
  if (size + format::kUnfinishedPadSize > chunk_.capacity())
    chunk_.reserve(size + kOvershoot);
  format::ChunkHeader header = header_;
  header.Append(segment, chunk_.size());
  header.is_final = segment.ends_recording && traits_.is_repository;
  std::ranges::copy(header.Encode(), chunk_.begin());
  chunk_.insert(chunk_.end(), segment.bytes.begin(), segment.bytes.end());
  header_ = header;
}

absl::StatusOr<std::string> ChunkSink::EncodeUnfinishedChunk() {
  const size_t size = chunk_.size();
  format::ChunkHeader padded = header_;
  padded.size += format::kUnfinishedPadSize;
  const std::string header(chunk_.data(), format::kChunkHeaderSize);
  chunk_.resize(padded.size);
  const absl::Cleanup restore = [&] {
    chunk_.resize(size);
    std::ranges::copy(header, chunk_.begin());
  };
  std::ranges::copy(padded.Encode(), chunk_.begin());
  std::ranges::copy(format::PadHeader(format::kUnfinishedPadSize),
                    &chunk_[size]);
  const std::string_view chunk(chunk_.data(), chunk_.size());
  if (!traits_.compressed) return std::string(chunk);
  // It is compressed again at every flush, so take the fastest level.
  return CompressFrame(chunk, {.level = 1, .window_log = effort_.window_log});
}

}  // namespace jfrw::internal
