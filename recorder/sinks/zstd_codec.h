#ifndef JFRW_RECORDER_SINKS_ZSTD_CODEC_H_
#define JFRW_RECORDER_SINKS_ZSTD_CODEC_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "recorder/sinks/sink.h"

namespace jfrw::internal {

inline bool HasZstdName(std::string_view path) {
  return path.ends_with(".zst");
}

// Settings that bound the memory of each function below.
struct ZstdEffort {
  // The strongest settings that fit in `bytes`, or else the smallest.
  static ZstdEffort Within(size_t bytes);

  // For `bytes` that took `nanos` to record. If they came slowly, it trades
  // speed for about a tenth of the size, in the same memory.
  ZstdEffort For(size_t bytes, int64_t nanos) const;

  int level = 1;
  int window_log = 15;
  bool is_thorough = false;
};

// Passes bytes to its argument, piece by piece.
using ByteSource = absl::FunctionRef<absl::Status(ByteConsumer)>;

// These make one frame, with a checksum.
absl::StatusOr<std::string> CompressFrame(std::string_view bytes,
                                          ZstdEffort effort);
absl::Status Compress(ByteSource source, ZstdEffort effort,
                      ByteConsumer consume);

// Takes frames that were made with `effort`, and skippable ones.
absl::Status Decompress(ByteSource source, ZstdEffort effort,
                        ByteConsumer consume);

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_ZSTD_CODEC_H_
