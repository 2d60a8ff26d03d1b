#include "recorder/sinks/zstd_file_target.h"

#include <algorithm>

#include "base/status.h"

namespace jfrw::internal {
namespace {

constexpr uint64_t kSkippableHeaderSize = 8;

// The bytes that a frame needs after it: a small pad up to a page's end, the
// last pad, and the one with which Trim() splits that.
constexpr uint64_t kRoomAfterFrame = 3 * kSkippableHeaderSize;

}  // namespace

std::string ZstdPadHeader(uint64_t size) {
  std::string bytes = "\x50\x2A\x4D\x18";
  for (int shift = 0; shift < 32; shift += 8) {
    bytes.push_back(static_cast<char>((size - kSkippableHeaderSize) >> shift));
  }
  return bytes;
}

absl::Status ZstdFileTarget::Open(std::string_view placeholder) {
  JFRW_RETURN_IF_ERROR(Preview(placeholder));
  return file_.Publish();
}

absl::Status ZstdFileTarget::Write(std::string_view frame) {
  index_.Written(first_pad_);
  // Moves the preview out of the way, so that the file keeps no gap.
  if (!FitsInFirstPad(frame)) JFRW_RETURN_IF_ERROR(Preview(frame));
  JFRW_RETURN_IF_ERROR(
      WritePreviewAt(frame, first_pad_ + kSkippableHeaderSize));
  first_pad_ = last_pad_;
  return absl::OkStatus();
}

absl::Status ZstdFileTarget::Preview(std::string_view frame) {
  const uint64_t first = first_pad_ + kSkippableHeaderSize;
  if (FitsInFirstPad(frame)) return WritePreviewAt(frame, first);
  // Leaves room in the first pad for the next preview, which will be larger.
  const uint64_t room = frame.size() + frame.size() / 4 + kRoomAfterFrame;
  return WritePreviewAt(
      frame, std::max(last_pad_ + kSkippableHeaderSize, first + room));
}

bool ZstdFileTarget::FitsInFirstPad(std::string_view frame) const {
  return last_pad_ == first_pad_ ||
         first_pad_ + kSkippableHeaderSize + frame.size() + kRoomAfterFrame <=
             preview_;
}

absl::Status ZstdFileTarget::WritePreviewAt(std::string_view frame,
                                            uint64_t offset) {
  const uint64_t end = offset + frame.size();
  const bool straddles = end % kPageSize + kSkippableHeaderSize > kPageSize;
  const uint64_t pad = straddles ? end + kSkippableHeaderSize : end;
  JFRW_RETURN_IF_ERROR(Grow(end + kRoomAfterFrame));
  JFRW_RETURN_IF_ERROR(file_.WriteAt(offset, frame));
  if (straddles) JFRW_RETURN_IF_ERROR(WritePad(end, pad));
  JFRW_RETURN_IF_ERROR(WritePad(pad, size_));
  JFRW_RETURN_IF_ERROR(WritePad(first_pad_, offset));
  preview_ = offset;
  last_pad_ = pad;
  return absl::OkStatus();
}

absl::Status ZstdFileTarget::Grow(uint64_t min_size) {
  if (min_size <= size_) return absl::OkStatus();
  const uint64_t size = (min_size + kPageSize - 1) / kPageSize * kPageSize;
  JFRW_RETURN_IF_ERROR(file_.CheckFreeSpace(size - size_, size_));
  // Each page is a whole frame, so the file is valid wherever a write stops.
  std::string pages;
  while (pages.size() < 8 * kPageSize) {
    pages.append(ZstdPadHeader(kPageSize))
        .append(kPageSize - kSkippableHeaderSize, '\0');
  }
  for (uint64_t at = size_; at < size; at += pages.size()) {
    absl::Status status =
        file_.WriteAt(at, std::string_view(pages).substr(0, size - at));
    if (!status.ok()) {
      // A limit on file size, unlike a kill, can stop a write inside a page.
      file_.Truncate(at).IgnoreError();
      return status;
    }
  }
  JFRW_RETURN_IF_ERROR(WritePad(last_pad_, size));
  size_ = size;
  return absl::OkStatus();
}

absl::Status ZstdFileTarget::Finish(bool sync) {
  // Before any chunk has ended, the preview is all that keeps the file valid.
  if (first_pad_ != 0) Trim().IgnoreError();  // The file is valid without it.
  return sync ? file_.Sync() : absl::OkStatus();
}

absl::Status ZstdFileTarget::Trim() {
  const uint64_t end = first_pad_ + kSkippableHeaderSize;
  JFRW_RETURN_IF_ERROR(WritePad(first_pad_, size_));
  JFRW_RETURN_IF_ERROR(WritePad(end, size_));
  JFRW_RETURN_IF_ERROR(WritePad(first_pad_, end));
  return file_.Truncate(end);
}

absl::Status ZstdFileTarget::WritePad(uint64_t begin, uint64_t end) {
  return file_.WriteAt(begin, ZstdPadHeader(end - begin));
}

absl::Status ZstdFileTarget::Copy(std::chrono::nanoseconds last,
                                  ByteConsumer consume) {
  return file_.Read(index_.Start(last), first_pad_, consume);
}

}  // namespace jfrw::internal
