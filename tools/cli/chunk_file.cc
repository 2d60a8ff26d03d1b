#include "tools/cli/chunk_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/status.h"
#include "jfr_format/reader/chunk_reader.h"
#include "tools/cli/decompressor.h"

namespace jfrw::cli {
namespace {

// A chunk is held whole, so a small file must not unpack to a huge one. Real
// recordings compress about 3 to 30 times.
constexpr uint64_t kMaxExpansion = 1000;
constexpr uint64_t kChunkBytesAlwaysAllowed = uint64_t{32} << 20;

// The bytes of a file, decompressed if need be.
class PlainBytes {
 public:
  PlainBytes(int fd, const std::string& path) : fd_(fd), path_(path) {}

  // Makes `out` `size` bytes long, or as long as the file allows. It grows by
  // pieces, since the size comes from the file.
  absl::Status Fill(std::string& out, size_t size) {
    // Untouched memory is free. Growing by steps would hold two copies, and
    // malloc keeps freed blocks of up to 32 MiB.
    constexpr size_t kMiB = size_t{1} << 20;
    if (size > kMiB) out.reserve(std::clamp(size, 33 * kMiB, 128 * kMiB));
    while (out.size() < size) {
      if (plain_.empty()) JFRW_RETURN_IF_ERROR(NextPiece());
      if (plain_.empty()) break;
      const size_t count = std::min(plain_.size(), size - out.size());
      if (out.size() + count >
          std::max(kChunkBytesAlwaysAllowed, kMaxExpansion * consumed_)) {
        return absl::UnimplementedError(absl::StrCat(
            "past a limit: a chunk unpacks to over ",
            kChunkBytesAlwaysAllowed >> 20, " MiB and over ", kMaxExpansion,
            " times the file's size; if you trust it, decompress it first"));
      }
      out.append(plain_.substr(0, count));
      plain_.remove_prefix(count);
    }
    return absl::OkStatus();
  }

  bool at_boundary() const { return decompressor_->at_boundary(); }

 private:
  // Leaves `plain_` empty only at the end.
  absl::Status NextPiece() {
    for (;;) {
      JFRW_RETURN_IF_ERROR(ReadAhead());
      if (decompressor_ == nullptr) decompressor_ = Decompressor::For(input_);
      const size_t before = input_.size();
      const absl::StatusOr<size_t> made =
          decompressor_->Step(input_, plain_buffer_);
      consumed_ += before - input_.size();
      if (absl::IsDataLoss(made.status()))
        return format::DamageAt(consumed_, made.status().message());
      JFRW_RETURN_IF_ERROR(made.status());
      plain_ = {plain_buffer_.data(), *made};
      if (*made != 0 || input_.size() == before) return absl::OkStatus();
    }
  }

  absl::Status ReadAhead() {
    if (ended_ || input_.size() >= Decompressor::kLookahead)
      return absl::OkStatus();
    size_t size = input_.size();
    if (size > 0) std::memmove(input_buffer_.data(), input_.data(), size);
    while (!ended_ && size < input_buffer_.size()) {
      const ssize_t count = TEMP_FAILURE_RETRY(
          read(fd_, &input_buffer_[size], input_buffer_.size() - size));
      if (count < 0)
        return internal::SystemError("cannot read " + internal::Quote(path_));
      size += count;
      ended_ = count == 0;
    }
    input_ = {input_buffer_.data(), size};
    return absl::OkStatus();
  }

  const int fd_;
  const std::string& path_;
  std::string input_buffer_ = std::string(4 * Decompressor::kLookahead, '\0');
  std::string plain_buffer_ = std::string(size_t{128} << 10, '\0');
  std::string_view input_;  // What is left in each buffer.
  std::string_view plain_;
  uint64_t consumed_ = 0;
  bool ended_ = false;
  std::unique_ptr<Decompressor> decompressor_;
};

absl::Status Split(
    PlainBytes& bytes, std::string& chunk,
    absl::FunctionRef<absl::Status(std::string_view, uint64_t)> use) {
  for (uint64_t offset = 0;; offset += chunk.size()) {
    chunk.clear();
    JFRW_RETURN_IF_ERROR(bytes.Fill(chunk, format::kChunkHeaderSize));
    if (chunk.empty() && !bytes.at_boundary())
      return format::DamageAt(offset, "the file ends inside compressed data");
    if (chunk.empty())
      return offset == 0
                 ? format::DamageAt(0, "it is empty, or holds no recording")
                 : absl::OkStatus();
    JFRW_ASSIGN_OR_RETURN(const uint64_t size,
                          format::ChunkSize(chunk, offset));
    JFRW_RETURN_IF_ERROR(bytes.Fill(chunk, size));
    if (chunk.size() < size)
      return format::DamageAt(offset, "the file ends inside this chunk");
    JFRW_RETURN_IF_ERROR(use(chunk, offset));
  }
}

}  // namespace

absl::Status ForEachChunk(
    const std::string& path,
    absl::FunctionRef<absl::Status(std::string_view, uint64_t)> use,
    std::string* torn) {
  JFRW_ASSIGN_OR_RETURN(const auto file,
                        internal::Descriptor::Open(path, O_RDONLY));
  PlainBytes bytes(file.get(), path);
  std::string chunk;
  absl::Status status = Split(bytes, torn != nullptr ? *torn : chunk, use);
  if (!absl::IsDataLoss(status) && !absl::IsUnimplemented(status))
    return status;
  return {status.code(),
          absl::StrCat(internal::Quote(path), " is ", status.message())};
}

bool StartsAsRecording(const std::string& path) {
  const auto file = internal::Descriptor::Open(path, O_RDONLY);
  std::string start;
  return file.ok() && PlainBytes(file->get(), path).Fill(start, 4).ok() &&
         start == std::string_view("FLR\0", 4);
}

}  // namespace jfrw::cli
