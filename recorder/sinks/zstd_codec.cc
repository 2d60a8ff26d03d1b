#include "recorder/sinks/zstd_codec.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jfrw::internal {
namespace {

using Compressor = std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)>;

absl::Status Check(size_t result) {
  if (ZSTD_isError(result) == 0) return absl::OkStatus();
  return absl::InternalError(absl::StrCat("zstd: ", ZSTD_getErrorName(result)));
}

absl::StatusOr<Compressor> MakeCompressor(ZstdEffort effort) {
  Compressor compressor(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (compressor == nullptr) return SystemError("cannot compress", ENOMEM);
  for (const auto& [name, value] :
       {std::pair{ZSTD_c_compressionLevel, effort.level},
        {ZSTD_c_windowLog, effort.window_log},
        {ZSTD_c_checksumFlag, 1}}) {
    JFRW_RETURN_IF_ERROR(
        Check(ZSTD_CCtx_setParameter(compressor.get(), name, value)));
  }
  return compressor;
}

// Uses zstd's block-by-block interface, because the others link the decoders
// of its obsolete formats.
class Decompressor {
 public:
  explicit Decompressor(ZstdEffort effort)
      : block_size_(std::min(1 << effort.window_log, ZSTD_BLOCKSIZE_MAX)),
        window_((size_t{1} << effort.window_log) + 3 * block_size_, '\0'),
        state_(ZSTD_estimateDCtxSize() / sizeof(uint64_t) + 1),
        context_(ZSTD_initStaticDCtx(state_.data(),
                                     state_.size() * sizeof(uint64_t))) {}

  absl::Status Add(std::string_view bytes, ByteConsumer consume) {
    while (!bytes.empty()) {
      if (wanted_ == 0) {
        JFRW_RETURN_IF_ERROR(Check(ZSTD_decompressBegin(context_)));
        wanted_ = ZSTD_nextSrcSizeToDecompress(context_);
      }
      if (wanted_ > block_size_) return Damaged();
      const std::string_view part = bytes.substr(0, wanted_ - input_.size());
      input_.append(part);
      bytes.remove_prefix(part.size());
      if (input_.size() == wanted_) JFRW_RETURN_IF_ERROR(Step(consume));
    }
    return absl::OkStatus();
  }

  absl::Status Finish() const {
    return wanted_ == 0 ? absl::OkStatus() : Damaged();
  }

 private:
  static absl::Status Damaged() {
    return absl::DataLossError("another program has changed the zstd output");
  }

  absl::Status Step(ByteConsumer consume) {
    if (window_.size() - used_ < block_size_) used_ = 0;
    char* const out = &window_[used_];
    const size_t size = ZSTD_decompressContinue(context_, out, block_size_,
                                                input_.data(), input_.size());
    JFRW_RETURN_IF_ERROR(Check(size));
    used_ += size;
    input_.clear();
    wanted_ = ZSTD_nextSrcSizeToDecompress(context_);
    return size == 0 ? absl::OkStatus() : consume({out, size});
  }

  const size_t block_size_;
  std::string window_;  // A ring: blocks refer to earlier output.
  std::vector<uint64_t> state_;
  ZSTD_DCtx* const context_;  // In `state_`.
  std::string input_;
  size_t wanted_ = 0;  // For the next step; 0 between frames.
  size_t used_ = 0;
};

}  // namespace

ZstdEffort ZstdEffort::Within(size_t bytes) {
  if (bytes < size_t{5} << 19) return {};
  return {.level = 3, .window_log = 19};
}

absl::StatusOr<std::string> CompressFrame(std::string_view bytes,
                                          ZstdEffort effort) {
  JFRW_ASSIGN_OR_RETURN(const Compressor compressor, MakeCompressor(effort));
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compress2(compressor.get(), frame.data(),
                                     frame.size(), bytes.data(), bytes.size());
  JFRW_RETURN_IF_ERROR(Check(size));
  frame.resize(size);
  return frame;
}

absl::Status Compress(ByteSource source, ZstdEffort effort,
                      ByteConsumer consume) {
  JFRW_ASSIGN_OR_RETURN(const Compressor compressor, MakeCompressor(effort));
  std::string piece(size_t{32} << 10, '\0');
  const auto feed = [&](std::string_view bytes, ZSTD_EndDirective directive) {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    size_t unflushed = 0;
    do {
      ZSTD_outBuffer out{piece.data(), piece.size(), 0};
      unflushed = ZSTD_compressStream2(compressor.get(), &out, &in, directive);
      JFRW_RETURN_IF_ERROR(Check(unflushed));
      JFRW_RETURN_IF_ERROR(consume({piece.data(), out.pos}));
    } while (directive == ZSTD_e_end ? unflushed != 0 : in.pos < in.size);
    return absl::OkStatus();
  };
  JFRW_RETURN_IF_ERROR(source(
      [&](std::string_view bytes) { return feed(bytes, ZSTD_e_continue); }));
  return feed("", ZSTD_e_end);
}

absl::Status Decompress(ByteSource source, ZstdEffort effort,
                        ByteConsumer consume) {
  Decompressor decompressor(effort);
  JFRW_RETURN_IF_ERROR(source([&](std::string_view bytes) {
    return decompressor.Add(bytes, consume);
  }));
  return decompressor.Finish();
}

}  // namespace jfrw::internal
