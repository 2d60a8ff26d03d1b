#include "recorder/sinks/single_file_sink.h"

#include <algorithm>

#include "base/status.h"

namespace jfrw::internal {
namespace {

using format::kChunkHeaderSize;
using format::kPadHeaderSize;

// The pad always has room for a filler, so a full disk cannot prevent Trim().
constexpr uint64_t kMinPadSize = kPadHeaderSize + format::kMaxFillerStartSize;
static_assert(kMinPadSize >= format::kUnfinishedPadSize);

uint64_t RoundUpToPage(uint64_t size) {
  return (size + kPageSize - 1) / kPageSize * kPageSize;
}

bool StraddlesPages(uint64_t offset, uint64_t size) {
  return offset % kPageSize + size > kPageSize;
}

// Where the pad goes after bytes that end at `end`. If that is further on, a
// small pad fills the gap.
uint64_t PadAfter(uint64_t end) {
  return StraddlesPages(end, kPadHeaderSize) ? end + kPadHeaderSize : end;
}

uint64_t SizeToHold(const format::Segment& segment, uint64_t offset) {
  return RoundUpToPage(PadAfter(offset + segment.bytes.size()) + kMinPadSize);
}

// It starts within the chunk before, so a stream that has read that skips it.
// JDK 25 takes its clock for the whole file. With the chunk's metadata id, the
// JDK would keep the lead's types.
std::string LeadOf(format::ChunkHeader chunk) {
  chunk.metadata_id ^= uint64_t{1} << 47;
  chunk.time.duration_nanos = 0;
  const int64_t rate = std::max<int64_t>(chunk.time.ticks_per_second, 1);
  const int64_t ticks = std::max<int64_t>(rate / 1'000'000'000, 1);
  chunk.time.start_ticks -= ticks;
  chunk.time.start_nanos -= (ticks * 1'000'000'000 + rate - 1) / rate;
  std::string lead = FillerStart(chunk, SingleFileSink::kLeadSize);
  lead.resize(SingleFileSink::kLeadSize);
  return lead;
}

}  // namespace

absl::Status SingleFileSink::Open(format::Segment& first) {
  tail_.chunk = in_repository_ ? kLeadSize : 0;
  const uint64_t offset = tail_.chunk + kChunkHeaderSize;
  size_ = SizeToHold(first, offset);
  JFRW_RETURN_IF_ERROR(file_.WriteAt(0, std::string(size_, '\0')));
  JFRW_RETURN_IF_ERROR(Place(first, offset, tail_));
  JFRW_RETURN_IF_ERROR(WriteHeader(tail_, size_));
  tail_.ended = first.ends_chunk;
  return file_.Publish();
}

absl::Status SingleFileSink::Append(format::Segment& segment) {
  JFRW_RETURN_IF_ERROR(tail_.ended ? Rotate(segment) : Extend(segment));
  tail_.ended = segment.ends_chunk;
  return absl::OkStatus();
}

absl::Status SingleFileSink::Finish(bool sync) {
  // The file is valid without it, but RemoveLead() needs the chunk's size.
  const absl::Status trimmed = Trim();
  if (in_repository_) JFRW_RETURN_IF_ERROR(trimmed);
  return sync ? file_.Sync() : absl::OkStatus();
}

absl::Status SingleFileSink::RemoveLead() {
  format::ChunkHeader whole = tail_.header;
  whole.size = tail_.pad + kPadHeaderSize;
  whole.checkpoint_offset += kLeadSize;
  whole.metadata_offset += kLeadSize;
  std::string start = whole.Encode() + format::PadHeader(kLeadSize);
  start.resize(kLeadSize + kChunkHeaderSize);
  return file_.WriteAt(0, start);
}

absl::Status SingleFileSink::Extend(format::Segment& segment) {
  const uint64_t offset = tail_.pad + kPadHeaderSize;
  JFRW_RETURN_IF_ERROR(Grow(SizeToHold(segment, offset)));
  Tail next = tail_;
  JFRW_RETURN_IF_ERROR(Place(segment, offset, next));
  JFRW_RETURN_IF_ERROR(WriteHeader(next, size_));
  JFRW_RETURN_IF_ERROR(WritePad(tail_.pad, offset));
  tail_ = next;
  return absl::OkStatus();
}

absl::Status SingleFileSink::Rotate(format::Segment& segment) {
  Tail next{.chunk = tail_.pad + kPadHeaderSize};
  if (StraddlesPages(next.chunk, kChunkHeaderSize)) {
    next.chunk = RoundUpToPage(next.chunk);
  }
  const uint64_t offset = next.chunk + kChunkHeaderSize;
  JFRW_RETURN_IF_ERROR(Grow(SizeToHold(segment, offset)));
  JFRW_RETURN_IF_ERROR(Place(segment, offset, next));
  JFRW_RETURN_IF_ERROR(WriteHeader(next, size_));
  JFRW_RETURN_IF_ERROR(EndChunkAt(next.chunk));
  tail_ = next;
  return absl::OkStatus();
}

absl::Status SingleFileSink::Trim() {
  const uint64_t end = tail_.pad + kPadHeaderSize;
  JFRW_RETURN_IF_ERROR(
      file_.WriteAt(end, FillerStart(tail_.header, size_ - end)));
  JFRW_RETURN_IF_ERROR(EndChunkAt(end));
  return file_.Truncate(end);
}

absl::Status SingleFileSink::Place(format::Segment& segment, uint64_t offset,
                                   Tail& tail) {
  tail.header.Append(segment, offset - tail.chunk);
  tail.header.is_final = in_repository_ && segment.ends_recording;
  index_.Written(tail.chunk);
  const uint64_t end = offset + segment.bytes.size();
  tail.pad = PadAfter(end);
  JFRW_RETURN_IF_ERROR(file_.WriteAt(offset, segment.bytes));
  if (tail.pad != end) JFRW_RETURN_IF_ERROR(WritePad(end, tail.pad));
  return WritePad(tail.pad, size_);
}

absl::Status SingleFileSink::Grow(uint64_t min_size) {
  if (min_size <= size_) return absl::OkStatus();
  JFRW_RETURN_IF_ERROR(file_.CheckFreeSpace(min_size - size_, size_));
  // Each page is a whole chunk, so the file is valid wherever a write stops.
  constexpr uint64_t kBatch = 16 * kPageSize;
  std::string page = FillerStart(tail_.header, kPageSize);
  page.resize(kPageSize);
  std::string pages;
  while (pages.size() < std::min(min_size - size_, kBatch)) pages += page;
  for (uint64_t at = std::max(size_, filled_); at < min_size; at += kBatch) {
    absl::Status status =
        file_.WriteAt(at, std::string_view(pages).substr(0, min_size - at));
    if (!status.ok()) {
      // A limit on file size, unlike a kill, can stop a write inside a page.
      file_.Truncate(at).IgnoreError();
      return status;
    }
  }
  filled_ = min_size;
  JFRW_RETURN_IF_ERROR(WritePad(tail_.pad, min_size));
  JFRW_RETURN_IF_ERROR(WriteHeader(tail_, min_size));
  size_ = min_size;
  return absl::OkStatus();
}

absl::Status SingleFileSink::EndChunkAt(uint64_t end) {
  JFRW_RETURN_IF_ERROR(WriteHeader(tail_, end));
  return WritePad(tail_.pad, end);
}

absl::Status SingleFileSink::WriteHeader(Tail tail, uint64_t end) {
  tail.header.size = end - tail.chunk;
  if (in_repository_)
    return file_.WriteAt(0, LeadOf(tail.header) + tail.header.Encode());
  return file_.WriteAt(tail.chunk, tail.header.Encode());
}

absl::Status SingleFileSink::WritePad(uint64_t begin, uint64_t end) {
  return file_.WriteAt(begin, format::PadHeader(end - begin));
}

absl::Status SingleFileSink::Copy(std::chrono::nanoseconds last,
                                  ByteConsumer consume) {
  // The header in memory ends the chunk with its last revealed segment.
  JFRW_RETURN_IF_ERROR(file_.Read(std::min(index_.Start(last), tail_.chunk),
                                  tail_.chunk, consume));
  JFRW_RETURN_IF_ERROR(consume(tail_.header.Encode()));
  return file_.Read(tail_.chunk + kChunkHeaderSize,
                    tail_.chunk + tail_.header.size, consume);
}

}  // namespace jfrw::internal
