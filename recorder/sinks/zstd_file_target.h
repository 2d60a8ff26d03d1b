#ifndef JFRW_RECORDER_SINKS_ZSTD_FILE_TARGET_H_
#define JFRW_RECORDER_SINKS_ZSTD_FILE_TARGET_H_

#include <cstdint>
#include <string>

#include "recorder/sinks/chunk_index.h"
#include "recorder/sinks/chunk_target.h"
#include "recorder/sinks/file.h"

namespace jfrw::internal {

// Starts a skippable frame of `size` bytes in all (RFC 8878, section 3.1.2).
std::string ZstdPadHeader(uint64_t size);

// One file of zstd frames that decompresses to a valid recording after every
// write, even one cut short.
//
// The chunks that have ended are followed by a pad, which is a skippable frame,
// then by a preview of the open chunk, if there is one, and a second pad. A new
// frame is written inside one of the pads. Changing the size of the first,
// which lies within one page, reveals that frame and hides the preview.
class ZstdFileTarget : public ChunkTarget {
 public:
  explicit ZstdFileTarget(File& file) : file_(file) {}

  absl::Status Open(std::string_view placeholder) override;
  absl::Status Write(std::string_view frame) override;
  absl::Status Preview(std::string_view frame) override;
  absl::Status Finish(bool sync) override;
  absl::Status Copy(std::chrono::nanoseconds last,
                    ByteConsumer consume) override;

 private:
  // Whether the first pad has room for `frame` and a pad after it.
  bool FitsInFirstPad(std::string_view frame) const;
  // Writes `frame` at `offset`, inside a pad, and makes it the preview.
  absl::Status WritePreviewAt(std::string_view frame, uint64_t offset);
  absl::Status Grow(uint64_t min_size);
  absl::Status Trim();
  absl::Status WritePad(uint64_t begin, uint64_t end);

  File& file_;
  ChunkIndex index_;
  // File offsets. Changed only after success, so a retry repeats its writes.
  uint64_t size_ = 0;
  uint64_t first_pad_ = 0;
  uint64_t preview_ = 0;
  uint64_t last_pad_ = 0;  // Equals `first_pad_` if there is no preview.
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_ZSTD_FILE_TARGET_H_
