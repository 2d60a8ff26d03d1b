#include "tools/cli/chunk_file.h"

#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/status.h"
#include "jfr_format/reader/chunk_reader.h"

namespace jfrw::cli {
namespace {

constexpr size_t kPiece = size_t{128} << 10;

class PlainBytes {
 public:
  PlainBytes(int fd, const std::string& path) : fd_(fd), path_(path) {}

  // Makes `out` `size` bytes long, or as long as the file allows. It grows by
  // pieces, since the size comes from the file.
  absl::Status Fill(std::string& out, size_t size) {
    while (out.size() < size) {
      if (input_.pos == input_.size && !ended_) JFRW_RETURN_IF_ERROR(Refill());
      const size_t before = out.size();
      if (zstd_ == nullptr) {
        const size_t count = std::min(size - before, input_.size - input_.pos);
        out.append(buffer_, input_.pos, count);
        input_.pos += count;
      } else {
        JFRW_RETURN_IF_ERROR(Inflate(out, std::min(size, before + kPiece)));
      }
      if (ended_ && out.size() == before) break;
    }
    return absl::OkStatus();
  }

  bool inside_frame() const { return inside_frame_; }

 private:
  absl::Status Refill() {
    const bool first = buffer_.empty();
    buffer_.resize(kPiece);
    const ssize_t count = TEMP_FAILURE_RETRY(read(fd_, buffer_.data(), kPiece));
    if (count < 0)
      return internal::SystemError("cannot read " + internal::Quote(path_));
    consumed_ += input_.size;
    input_ = {buffer_.data(), static_cast<size_t>(count), 0};
    ended_ = count == 0;
    // A frame, or a skippable one.
    if (first && (buffer_.starts_with("\x28\xB5\x2F\xFD") ||
                  buffer_.compare(1, 3, "\x2A\x4D\x18") == 0)) {
      zstd_.reset(ZSTD_createDCtx());
    }
    return absl::OkStatus();
  }

  absl::Status Inflate(std::string& out, size_t size) {
    const size_t before = out.size();
    out.resize(size);
    ZSTD_outBuffer output{out.data(), size, before};
    const size_t result = ZSTD_decompressStream(zstd_.get(), &output, &input_);
    out.resize(output.pos);
    if (ZSTD_isError(result) != 0) {
      return format::DamageAt(
          consumed_ + input_.pos,
          absl::StrCat("zstd: ", ZSTD_getErrorName(result)));
    }
    if (!ended_ || output.pos != before) inside_frame_ = result != 0;
    return absl::OkStatus();
  }

  const int fd_;
  const std::string& path_;
  std::string buffer_;
  ZSTD_inBuffer input_{};
  uint64_t consumed_ = 0;
  bool ended_ = false;
  bool inside_frame_ = false;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd_{nullptr,
                                                             ZSTD_freeDCtx};
};

absl::Status Split(
    PlainBytes& bytes, std::string& chunk,
    absl::FunctionRef<absl::Status(std::string_view, uint64_t)> use) {
  for (uint64_t offset = 0;; offset += chunk.size()) {
    chunk.clear();
    JFRW_RETURN_IF_ERROR(bytes.Fill(chunk, format::kChunkHeaderSize));
    if (chunk.empty() && bytes.inside_frame())
      return format::DamageAt(offset, "the file ends inside a zstd frame");
    if (chunk.empty())
      return offset == 0 ? format::DamageAt(0, "it is empty")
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
  if (!absl::IsDataLoss(status)) return status;
  return absl::DataLossError(
      absl::StrCat(internal::Quote(path), " is ", status.message()));
}

}  // namespace jfrw::cli
