#include "tools/cli/decompressor.h"

#define ZLIB_CONST
#include <lz4frame.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <new>
#include <optional>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jfrw::cli {
namespace {

absl::Status Failure(std::string_view format, std::string_view what) {
  return absl::DataLossError(absl::StrCat(format, ": ", what));
}

size_t Copy(std::string_view& in, std::span<char> out) {
  const size_t count = in.copy(out.data(), out.size());
  in.remove_prefix(count);
  return count;
}

class Plain final : public Decompressor {
  absl::StatusOr<size_t> Step(std::string_view& in,
                              std::span<char> out) override {
    return Copy(in, out);
  }
  bool at_boundary() const override { return true; }
};

class Zstd final : public Decompressor {
  absl::StatusOr<size_t> Step(std::string_view& in,
                              std::span<char> out) override {
    if (context_ == nullptr) throw std::bad_alloc();
    ZSTD_inBuffer input{in.data(), in.size(), 0};
    ZSTD_outBuffer output{out.data(), out.size(), 0};
    const size_t left = ZSTD_decompressStream(context_.get(), &output, &input);
    in.remove_prefix(input.pos);
    if (ZSTD_isError(left) != 0)
      return Failure("zstd", ZSTD_getErrorName(left));
    if (input.pos + output.pos != 0) at_boundary_ = left == 0;
    return output.pos;
  }
  bool at_boundary() const override { return at_boundary_; }

  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{
      ZSTD_createDCtx(), ZSTD_freeDCtx};
  bool at_boundary_ = false;
};

class Lz4 final : public Decompressor {
 public:
  Lz4() {
    if (LZ4F_createDecompressionContext(&context_, LZ4F_VERSION) != 0)
      throw std::bad_alloc();
  }
  Lz4(const Lz4&) = delete;
  Lz4& operator=(const Lz4&) = delete;
  ~Lz4() override { LZ4F_freeDecompressionContext(context_); }

 private:
  absl::StatusOr<size_t> Step(std::string_view& in,
                              std::span<char> out) override {
    size_t taken = in.size();
    size_t made = out.size();
    const size_t left = LZ4F_decompress(context_, out.data(), &made, in.data(),
                                        &taken, nullptr);
    if (LZ4F_isError(left) != 0) return Failure("lz4", LZ4F_getErrorName(left));
    in.remove_prefix(taken);
    if (taken + made != 0) at_boundary_ = left == 0;
    return made;
  }
  bool at_boundary() const override { return at_boundary_; }

  LZ4F_dctx* context_ = nullptr;
  bool at_boundary_ = false;
};

// Any number of streams, one after another.
class Zlib final : public Decompressor {
 public:
  // zlib's windowBits argument also selects the wrapper format.
  static constexpr int kGzip = 16 + MAX_WBITS;
  static constexpr int kUnwrapped = -MAX_WBITS;

  explicit Zlib(int wrapping) : name_(wrapping == kGzip ? "gzip" : "zip") {
    if (inflateInit2(&stream_, wrapping) != Z_OK) throw std::bad_alloc();
  }
  Zlib(const Zlib&) = delete;
  Zlib& operator=(const Zlib&) = delete;
  ~Zlib() override { inflateEnd(&stream_); }

  absl::StatusOr<size_t> Step(std::string_view& in,
                              std::span<char> out) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = out.size();
    const int result = inflate(&stream_, Z_NO_FLUSH);
    in.remove_prefix(in.size() - stream_.avail_in);
    if (result == Z_BUF_ERROR) return 0;  // It needs more than the file has.
    if (result != Z_OK && result != Z_STREAM_END)
      return Failure(name_, stream_.msg != nullptr ? stream_.msg : "no memory");
    at_boundary_ = result == Z_STREAM_END;
    if (at_boundary_) inflateReset(&stream_);
    return out.size() - stream_.avail_out;
  }
  bool at_boundary() const override { return at_boundary_; }

 private:
  const std::string_view name_;
  z_stream stream_{};
  bool at_boundary_ = false;
};

// Joins the entries that are recordings, and skips the others. It follows the
// local headers (APPNOTE.TXT 4.3.7), so it can read from a pipe.
class Zip final : public Decompressor {
 public:
  static constexpr std::string_view kEntryMagic = "PK\3\4";

 private:
  struct Entry {
    std::optional<uint32_t> stored_bytes_left;  // Nothing if it is deflated.
    std::optional<bool> is_recording;           // Known from its first bytes.
  };

  absl::StatusOr<size_t> Step(std::string_view& in,
                              std::span<char> out) override {
    if (!entry_) {
      JFRW_RETURN_IF_ERROR(StartEntry(in));
      return 0;
    }
    size_t made = 0;
    std::optional<uint32_t>& left = entry_->stored_bytes_left;
    if (left) {
      made = Copy(in, out.first(std::min<size_t>(out.size(), *left)));
      *left -= made;
    } else {
      JFRW_ASSIGN_OR_RETURN(made, deflated_.Step(in, out));
    }
    if (made > 0 && !entry_->is_recording)
      entry_->is_recording =
          std::string_view(out.data(), made).starts_with("FLR");
    const bool wanted = entry_->is_recording.value_or(false);
    if (left ? *left == 0 : deflated_.at_boundary()) entry_.reset();
    if (made == 0 && !entry_) return Step(in, out);  // It may have no bytes.
    return wanted ? made : 0;
  }
  bool at_boundary() const override { return in_directory_; }

  absl::Status StartEntry(std::string_view& in) {
    constexpr size_t kHeaderBytes = 30;
    constexpr size_t kLongestDescriptor = 24;  // It may follow an entry.
    const size_t at = in.substr(0, kLongestDescriptor + 4).find(kEntryMagic);
    if (in_directory_ || at == in.npos || in.size() < at + kHeaderBytes) {
      in_directory_ |=
          in.substr(0, kLongestDescriptor + 4).find("PK\1\2") != in.npos;
      in.remove_prefix(in.size());
      return absl::OkStatus();
    }
    const auto field = [&](size_t offset, size_t size) {
      uint32_t value = 0;
      std::memcpy(&value, &in[at + offset], size);
      return value;
    };
    const uint32_t flags = field(6, 2);
    const uint32_t method = field(8, 2);
    const bool is_stored = method == 0 && field(18, 4) != UINT32_MAX;
    if ((flags & 1) != 0 || (method != Z_DEFLATED && !is_stored)) {
      return absl::UnimplementedError(
          "a zip file that is encrypted or not deflated; unzip it first");
    }
    entry_.emplace();
    if (is_stored) entry_->stored_bytes_left = field(18, 4);
    in.remove_prefix(
        std::min(in.size(), at + kHeaderBytes + field(26, 2) + field(28, 2)));
    return absl::OkStatus();
  }

  Zlib deflated_{Zlib::kUnwrapped};
  std::optional<Entry> entry_;
  bool in_directory_ = false;
};

}  // namespace

std::unique_ptr<Decompressor> Decompressor::For(std::string_view start) {
  const bool is_skippable_frame =
      !start.empty() && start.substr(1).starts_with("\x2A\x4D\x18");
  if (start.starts_with("\x28\xB5\x2F\xFD") || is_skippable_frame)
    return std::make_unique<Zstd>();
  if (start.starts_with("\x1F\x8B")) return std::make_unique<Zlib>(Zlib::kGzip);
  if (start.starts_with("\x04\x22\x4D\x18")) return std::make_unique<Lz4>();
  if (start.starts_with(Zip::kEntryMagic)) return std::make_unique<Zip>();
  return std::make_unique<Plain>();
}

}  // namespace jfrw::cli
