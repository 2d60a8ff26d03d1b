#ifndef JFRW_RECORDER_SINKS_REPOSITORY_FILE_H_
#define JFRW_RECORDER_SINKS_REPOSITORY_FILE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "recorder/sinks/file.h"
#include "recorder/sinks/single_file_sink.h"
#include "recorder/sinks/sink.h"
#include "recorder/sinks/zstd_codec.h"

namespace jfrw::internal {

// The file of one chunk in a repository. It is a valid recording after every
// write, and locked until this is destroyed.
//
// EventStream.openRepository() reads the first chunk of each file once, so it
// must not see one that will grow. A plain file therefore starts with a filler
// until End(), and then gets a new name.
class RepositoryFile : public File {
 public:
  struct Options {
    bool compressed = false;
    size_t chunk_size = 0;
    ZstdEffort effort;
    bool leaves_reserve = true;  // See File::CheckFreeSpace().
  };

  // `held` is the size of the repository's other files.
  RepositoryFile(std::unique_ptr<File> file, const Options& options,
                 uint64_t held)
      : file_(std::move(file)), options_(options), held_(held) {}

  // After a failure of any of these three, the same calls may be repeated.
  absl::Status Append(format::Segment& segment);
  // Gives the file the name that it was created for.
  absl::Status Show();
  // After the chunk's last segment. Syncs the file and renames it to `path`,
  // unless another program has moved it.
  absl::Status End(const std::string& path);

  ExternalChange Inspect() override { return file_->Inspect(); }
  uint64_t size() const { return size_; }
  bool is_shown() const { return is_shown_; }

 private:
  // For the layout, which must not publish the file.
  absl::Status WriteAt(uint64_t offset, std::string_view bytes) override;
  absl::Status Truncate(uint64_t size) override;
  absl::Status Sync() override { return file_->Sync(); }
  absl::Status Publish() override { return absl::OkStatus(); }
  absl::Status Read(uint64_t begin, uint64_t end,
                    ByteConsumer consume) override {
    return file_->Read(begin, end, consume);
  }
  absl::Status CheckFreeSpace(uint64_t more, uint64_t held) override;

  absl::Status Open(format::Segment& first);

  const std::unique_ptr<File> file_;
  const Options options_;
  const uint64_t held_;
  std::unique_ptr<Sink> layout_;
  SingleFileSink* plain_ = nullptr;  // The layout, unless it compresses.
  bool is_trimmed_ = false;
  uint64_t size_ = 0;
  bool is_shown_ = false;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_REPOSITORY_FILE_H_
