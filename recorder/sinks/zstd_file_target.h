#ifndef JFRW_RECORDER_SINKS_ZSTD_FILE_TARGET_H_
#define JFRW_RECORDER_SINKS_ZSTD_FILE_TARGET_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "recorder/sinks/chunk_target.h"
#include "recorder/sinks/file.h"

namespace jfrw::internal {

// One file of zstd frames that decompresses to a valid recording after every
// write, even one cut short.
//
// The file ends in a pad, which is a skippable frame. A new frame is written
// inside the pad, and revealed by a write that lies within one page.
class ZstdFileTarget : public ChunkTarget {
 public:
  ZstdFileTarget(std::string path, std::shared_ptr<FileSystem> files)
      : path_(std::move(path)), files_(std::move(files)) {}

  absl::Status Open(std::string_view placeholder) override;
  absl::Status Write(std::string_view frame, bool is_last) override;
  absl::Status Copy(ByteConsumer consume) override;

 private:
  // Writes `frame` inside the pad, then a new pad, whose offset it returns.
  absl::StatusOr<uint64_t> Place(std::string_view frame);
  absl::Status Grow(uint64_t least_size);
  absl::Status Trim();
  absl::Status WritePad(uint64_t begin, uint64_t end);

  const std::string path_;
  const std::shared_ptr<FileSystem> files_;
  std::unique_ptr<File> file_;
  // File offsets. Changed only after success, so a retry repeats its writes.
  uint64_t size_ = 0;
  uint64_t pad_ = 0;
  uint64_t first_chunk_ = 0;  // 0 while the placeholder shows.
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_ZSTD_FILE_TARGET_H_
