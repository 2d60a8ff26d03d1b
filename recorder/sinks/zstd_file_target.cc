#include "recorder/sinks/zstd_file_target.h"

#include "base/status.h"

namespace jfrw::internal {
namespace {

constexpr uint64_t kPadHeaderSize = 8;

// Starts a skippable frame of `size` bytes in all (RFC 8878, section 3.1.2).
std::string PadHeader(uint64_t size) {
  std::string bytes = "\x50\x2A\x4D\x18";
  for (int shift = 0; shift < 32; shift += 8) {
    bytes.push_back(static_cast<char>((size - kPadHeaderSize) >> shift));
  }
  return bytes;
}

}  // namespace

absl::Status ZstdFileTarget::Open(std::string_view placeholder) {
  JFRW_ASSIGN_OR_RETURN(file_, files_->Create(path_));
  JFRW_ASSIGN_OR_RETURN(pad_, Place(placeholder));
  JFRW_RETURN_IF_ERROR(WritePad(0, kPadHeaderSize));
  return file_->Publish();
}

absl::Status ZstdFileTarget::Write(std::string_view frame, bool is_last) {
  JFRW_ASSIGN_OR_RETURN(const uint64_t next_pad, Place(frame));
  const uint64_t offset = pad_ + kPadHeaderSize;
  // The write that reveals the first chunk also hides the placeholder.
  JFRW_RETURN_IF_ERROR(WritePad(first_chunk_ == 0 ? 0 : pad_, offset));
  if (first_chunk_ == 0) first_chunk_ = offset;
  pad_ = next_pad;
  // Trimming only saves space: the file is complete without it.
  if (is_last) Trim().IgnoreError();
  return absl::OkStatus();
}

absl::StatusOr<uint64_t> ZstdFileTarget::Place(std::string_view frame) {
  const uint64_t offset = pad_ + kPadHeaderSize;
  const uint64_t end = offset + frame.size();
  const bool straddles = end % kPageSize + kPadHeaderSize > kPageSize;
  const uint64_t pad = straddles ? end + kPadHeaderSize : end;
  JFRW_RETURN_IF_ERROR(Grow(pad + 2 * kPadHeaderSize));  // Trim() needs two.
  JFRW_RETURN_IF_ERROR(file_->WriteAt(offset, frame));
  if (straddles) JFRW_RETURN_IF_ERROR(WritePad(end, pad));
  JFRW_RETURN_IF_ERROR(WritePad(pad, size_));
  return pad;
}

absl::Status ZstdFileTarget::Grow(uint64_t least_size) {
  if (least_size <= size_) return absl::OkStatus();
  const uint64_t size = (least_size + kPageSize - 1) / kPageSize * kPageSize;
  // Each page is a whole frame, so the file is valid wherever a write stops.
  std::string pages;
  while (pages.size() < 8 * kPageSize) {
    pages.append(PadHeader(kPageSize)).append(kPageSize - kPadHeaderSize, '\0');
  }
  for (uint64_t at = size_; at < size; at += pages.size()) {
    absl::Status status =
        file_->WriteAt(at, std::string_view(pages).substr(0, size - at));
    if (!status.ok()) {
      // A limit on file size, unlike a kill, can stop a write inside a page.
      file_->Truncate(at).IgnoreError();
      return status;
    }
  }
  JFRW_RETURN_IF_ERROR(WritePad(pad_, size));
  size_ = size;
  return absl::OkStatus();
}

absl::Status ZstdFileTarget::Trim() {
  const uint64_t end = pad_ + kPadHeaderSize;
  JFRW_RETURN_IF_ERROR(WritePad(end, size_));
  JFRW_RETURN_IF_ERROR(WritePad(pad_, end));
  return file_->Truncate(end);
}

absl::Status ZstdFileTarget::WritePad(uint64_t begin, uint64_t end) {
  return file_->WriteAt(begin, PadHeader(end - begin));
}

absl::Status ZstdFileTarget::Copy(ByteConsumer consume) {
  return file_->Read(first_chunk_, pad_, consume);
}

}  // namespace jfrw::internal
