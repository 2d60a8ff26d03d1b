#include "tools/cli/chunk_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/libc.h"
#include "base/status.h"
#include "jfr_format/reader/chunk_reader.h"
#include "tools/cli/decompressor.h"

namespace jfrw::cli {
namespace {

constexpr std::string_view kMagic("FLR\0", 4);

constexpr char kCutOff[] = "the file ends inside this chunk";

// A chunk is held whole, so a small file must not unpack to a huge one. Real
// recordings compress about 3 to 30 times.
constexpr uint64_t kMaxExpansion = 1000;
constexpr uint64_t kChunkBytesAlwaysAllowed = uint64_t{32} << 20;

}  // namespace

// The bytes of a file, decompressed if need be.
class ChunkFile::PlainBytes {
 public:
  PlainBytes(int fd, std::string path) : fd_(fd), path_(std::move(path)) {}

  // Makes `out` `size` bytes long, or as long as the file allows. It grows by
  // pieces, since the size comes from the file.
  absl::Status Fill(std::string& out, size_t size) {
    // Untouched memory is free. Growing by steps would hold two copies, and
    // malloc keeps freed blocks of up to 32 MiB.
    constexpr size_t kMiB = size_t{1} << 20;
    if (size > kMiB) out.reserve(std::clamp(size, 33 * kMiB, 128 * kMiB));
    while (out.size() < size) {
      if (is_plain_ && plain_.empty() && input_.empty() &&
          size - out.size() >= input_buffer_.size()) {
        JFRW_RETURN_IF_ERROR(ReadDirectly(out, size));
        if (ended_) break;
        continue;
      }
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

  // Returns whether there were `count` bytes.
  absl::StatusOr<bool> Skip(uint64_t count) {
    while (count > 0) {
      if (is_plain_ && plain_.empty() && input_.empty() && count > 1 &&
          lseek(fd_, static_cast<off_t>(count - 1), SEEK_CUR) >= 0) {
        consumed_ += count - 1;
        count = 1;  // Reading that shows that the file is so long.
      }
      if (plain_.empty()) JFRW_RETURN_IF_ERROR(NextPiece());
      if (plain_.empty()) return false;
      const size_t taken = std::min<uint64_t>(plain_.size(), count);
      plain_.remove_prefix(taken);
      count -= taken;
    }
    return true;
  }

  bool at_boundary() const { return is_plain_ || decompressor_->at_boundary(); }
  uint64_t consumed() const { return consumed_; }

 private:
  absl::Status ReadDirectly(std::string& out, size_t size) {
    constexpr size_t kStep = size_t{256} << 10;  // It stays in the cache.
    const size_t before = out.size();
    out.resize(std::min(size, before + kStep));
    const ssize_t count =
        TEMP_FAILURE_RETRY(read(fd_, &out[before], out.size() - before));
    if (count < 0)
      return internal::SystemError("cannot read " + internal::Quote(path_));
    out.resize(before + count);
    consumed_ += count;
    ended_ = count == 0;
    return absl::OkStatus();
  }

  // Leaves `plain_` empty only at the end.
  absl::Status NextPiece() {
    for (;;) {
      JFRW_RETURN_IF_ERROR(ReadAhead());
      if (consumed_ == 0) is_plain_ = input_.starts_with(kMagic);
      if (is_plain_) {
        plain_ = std::exchange(input_, {});
        consumed_ += plain_.size();
        return absl::OkStatus();
      }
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
  const std::string path_;
  std::string input_buffer_ = std::string(4 * Decompressor::kLookahead, '\0');
  std::string plain_buffer_ = std::string(size_t{128} << 10, '\0');
  std::string_view input_;  // What is left in each buffer.
  std::string_view plain_;
  uint64_t consumed_ = 0;
  bool ended_ = false;
  bool is_plain_ = false;
  std::unique_ptr<Decompressor> decompressor_;
};

absl::StatusOr<std::unique_ptr<ChunkFile>> ChunkFile::Open(
    const std::string& path) {
  internal::Descriptor file;
  if (!path.empty()) {
    JFRW_ASSIGN_OR_RETURN(file, internal::Descriptor::Open(path, O_RDONLY));
  }
  return std::unique_ptr<ChunkFile>(new ChunkFile(std::move(file), path));
}

ChunkFile::ChunkFile(internal::Descriptor file, const std::string& path)
    : file_(std::move(file)),
      bytes_(path.empty() ? std::make_unique<PlainBytes>(STDIN_FILENO, "stdin")
                          : std::make_unique<PlainBytes>(file_.get(), path)) {}

ChunkFile::~ChunkFile() = default;

uint64_t ChunkFile::consumed() const { return bytes_->consumed(); }

absl::StatusOr<bool> ChunkFile::ReadHeader(std::string& chunk) {
  offset_ += std::exchange(size_, 0);
  chunk.clear();
  JFRW_RETURN_IF_ERROR(bytes_->Fill(chunk, format::kChunkHeaderSize));
  if (chunk.empty() && !bytes_->at_boundary())
    return format::DamageAt(offset_, "the file ends inside compressed data");
  if (chunk.empty() && offset_ == 0)
    return format::DamageAt(0, "it is empty, or holds no recording");
  if (chunk.empty()) return false;
  JFRW_ASSIGN_OR_RETURN(size_, format::ChunkSize(chunk, offset_));
  return true;
}

absl::Status ChunkFile::ReadRest(std::string& chunk) {
  JFRW_RETURN_IF_ERROR(bytes_->Fill(chunk, size_));
  return chunk.size() < size_ ? format::DamageAt(offset_, kCutOff)
                              : absl::OkStatus();
}

absl::Status ChunkFile::SkipRest() {
  JFRW_ASSIGN_OR_RETURN(const bool is_whole,
                        bytes_->Skip(size_ - format::kChunkHeaderSize));
  return is_whole ? absl::OkStatus() : format::DamageAt(offset_, kCutOff);
}

absl::Status InFile(const std::string& name, const absl::Status& status) {
  if (!absl::IsDataLoss(status) && !absl::IsUnimplemented(status))
    return status;
  return {status.code(),
          absl::StrCat(internal::Quote(name), " is ", status.message())};
}

absl::Status ForEachChunk(
    const std::string& path,
    absl::FunctionRef<absl::Status(std::string_view, uint64_t)> use,
    std::string* torn) {
  if (path.empty()) return internal::SystemError("cannot open \"\"", ENOENT);
  JFRW_ASSIGN_OR_RETURN(const auto file, ChunkFile::Open(path));
  std::string own;
  std::string& chunk = torn != nullptr ? *torn : own;
  const auto read_all = [&]() -> absl::Status {
    while (true) {
      JFRW_ASSIGN_OR_RETURN(const bool has_more, file->ReadHeader(chunk));
      if (!has_more) return absl::OkStatus();
      JFRW_RETURN_IF_ERROR(file->ReadRest(chunk));
      JFRW_RETURN_IF_ERROR(use(chunk, file->offset()));
    }
  };
  return InFile(path, read_all());
}

bool StartsAsRecording(const std::string& path) {
  if (path.empty()) return false;
  const auto file = ChunkFile::Open(path);
  std::string start;
  if (file.ok()) (*file)->ReadHeader(start).IgnoreError();
  return start.starts_with(kMagic);
}

}  // namespace jfrw::cli
