#include "recorder/sinks/zstd_codec.h"

#include <zstd.h>

#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jfrw::internal {
namespace {

using Compressor = std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)>;
using Decompressor = std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)>;

constexpr size_t kPieceSize = size_t{32} << 10;

absl::Status Check(size_t result) {
  if (ZSTD_isError(result) == 0) return absl::OkStatus();
  return absl::InternalError(absl::StrCat("zstd: ", ZSTD_getErrorName(result)));
}

absl::StatusOr<Compressor> MakeCompressor(ZstdEffort effort) {
  Compressor compressor(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (compressor == nullptr) return SystemError("cannot compress", ENOMEM);
  std::vector<std::pair<ZSTD_cParameter, int>> parameters = {
      {ZSTD_c_compressionLevel, effort.level},
      {ZSTD_c_windowLog, effort.window_log},
      {ZSTD_c_checksumFlag, 1}};
  // Stacks repeat in runs of a few frames, which the usual levels pass over.
  // The tables are no larger than level 3's.
  if (effort.is_thorough) {
    parameters.insert(parameters.end(), {{ZSTD_c_strategy, ZSTD_lazy2},
                                         {ZSTD_c_minMatch, 4},
                                         {ZSTD_c_searchLog, 5},
                                         {ZSTD_c_hashLog, 17},
                                         {ZSTD_c_chainLog, 16}});
  }
  for (const auto& [name, value] : parameters) {
    JFRW_RETURN_IF_ERROR(
        Check(ZSTD_CCtx_setParameter(compressor.get(), name, value)));
  }
  return compressor;
}

}  // namespace

ZstdEffort ZstdEffort::Within(size_t bytes) {
  if (bytes < size_t{5} << 19) return {};
  return {.level = 3, .window_log = 19};
}

ZstdEffort ZstdEffort::For(size_t bytes, int64_t nanos) const {
  constexpr int64_t kLeastNanosPerByte = 1000;
  return {level, window_log,
          level > 1 && std::cmp_less(bytes, nanos / kLeastNanosPerByte)};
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
  std::string piece(kPieceSize, '\0');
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
  const Decompressor decompressor(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (decompressor == nullptr) return SystemError("cannot decompress", ENOMEM);
  JFRW_RETURN_IF_ERROR(Check(ZSTD_DCtx_setParameter(
      decompressor.get(), ZSTD_d_windowLogMax, effort.window_log)));
  std::string piece(kPieceSize, '\0');
  size_t unfinished = 0;
  const auto feed = [&](std::string_view bytes) {
    // zstd leaves a frame's last byte unread until all its output is taken.
    for (ZSTD_inBuffer in{bytes.data(), bytes.size(), 0}; in.pos < in.size;) {
      ZSTD_outBuffer out{piece.data(), piece.size(), 0};
      unfinished = ZSTD_decompressStream(decompressor.get(), &out, &in);
      JFRW_RETURN_IF_ERROR(Check(unfinished));
      JFRW_RETURN_IF_ERROR(consume({piece.data(), out.pos}));
    }
    return absl::OkStatus();
  };
  JFRW_RETURN_IF_ERROR(source(feed));
  if (unfinished == 0) return absl::OkStatus();
  return absl::DataLossError("another program has shortened the zstd output");
}

}  // namespace jfrw::internal
