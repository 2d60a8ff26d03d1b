#ifndef JFRW_RECORDER_SINKS_MIRRORED_SINK_H_
#define JFRW_RECORDER_SINKS_MIRRORED_SINK_H_

#include <memory>
#include <string>
#include <utility>

#include "base/path.h"
#include "base/wakeup.h"
#include "recorder/sinks/file_sink.h"
#include "recorder/sinks/repository_sink.h"
#include "recorder/sinks/zstd_codec.h"

namespace jfrw::internal {

// A repository, and one file that holds the same chunks at every flush, so that
// the file exists even if the process is killed.
//
// Chunks cannot be removed from the start of a file. So it is copied again from
// the repository once half of it has expired, and at the end if any has.
class MirroredSink : public Sink {
 public:
  struct Repository {
    std::unique_ptr<RepositorySink> sink;
    bool compressed;
    ZstdEffort effort;
  };

  MirroredSink(Repository repository, std::string path,
               std::shared_ptr<FileSystem> files, MakeLayout make_layout)
      : repository_(std::move(repository)),
        path_(std::move(path)),
        files_(std::move(files)),
        make_layout_(std::move(make_layout)) {}

  absl::Status Open(format::Segment& first) override;
  absl::Status Append(format::Segment& segment) override;
  absl::Status Finish(bool sync) override;
  std::optional<Interruption> Inspect() override;
  absl::Status Restart(format::Segment& first) override;
  bool Maintain() override;
  std::optional<format::ChunkTime> EarlierChunk() override {
    return repository_.sink->EarlierChunk();
  }
  absl::Status Copy(std::chrono::nanoseconds last,
                    ByteConsumer consume) override {
    return repository_.sink->Copy(last, consume);
  }
  bool Owns(const std::string& path) const override {
    return IsSameFile(path, path_) || repository_.sink->Owns(path);
  }

 private:
  uint64_t ExpiredSizeInFile() const {
    return repository_.sink->expired_size() - expired_before_file_;
  }
  // Starts a new file with what the repository retains. Returns its size.
  absl::StatusOr<uint64_t> CopyRetained();
  // The same, and goes on with the chunk that `first` starts.
  absl::Status Rebuild(format::Segment& first);
  // Appends to the file, or rebuilds it. A failure does not stop the
  // repository.
  void Mirror(format::Segment& segment);

  const Repository repository_;
  std::string path_;
  const std::shared_ptr<FileSystem> files_;
  const MakeLayout make_layout_;

  std::unique_ptr<File> file_;
  std::unique_ptr<File> tail_;    // The part of `file_` after what was copied.
  std::unique_ptr<Sink> layout_;  // Of that part. Null after a failure.
  bool has_copied_part_ = false;
  bool mirrored_ = false;  // The file has the segment of a call that failed.

  uint64_t expired_before_file_ = 0;
  std::optional<format::ChunkHeader> ended_;  // Set between chunks.
  SteadyClock::time_point next_rebuild_;
  bool failing_ = false;
  std::optional<Interruption> unreported_;  // Until it is reported.
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_MIRRORED_SINK_H_
