#ifndef JFRW_RECORDER_SINKS_FILE_SINK_H_
#define JFRW_RECORDER_SINKS_FILE_SINK_H_

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "recorder/sinks/file.h"
#include "recorder/sinks/sink.h"

namespace jfrw::internal {

// Makes the sink that lays a recording out in an empty file, and publishes it.
using MakeLayout = std::function<std::unique_ptr<Sink>(File&)>;

// A recording in one file, which starts again in an empty one if another
// program removes, moves, truncates or overwrites it.
class FileSink : public Sink {
 public:
  FileSink(std::string path, std::shared_ptr<FileSystem> files,
           MakeLayout make_layout)
      : path_(std::move(path)),
        files_(std::move(files)),
        make_layout_(std::move(make_layout)) {}

  absl::Status Open(format::Segment& first) override;
  absl::Status Append(format::Segment& segment) override;
  absl::Status Finish(bool sync) override { return layout_->Finish(sync); }
  std::optional<Interruption> Inspect() override;
  absl::Status Restart(format::Segment& first) override;
  absl::Status Copy(std::chrono::nanoseconds last,
                    ByteConsumer consume) override {
    return layout_->Copy(last, consume);
  }

 private:
  std::string path_;
  const std::shared_ptr<FileSystem> files_;
  const MakeLayout make_layout_;

  std::unique_ptr<File> file_;
  std::unique_ptr<Sink> layout_;  // Of `file_`.
  File::ExternalChange change_ = File::ExternalChange::kNone;
  std::unique_ptr<File> replacement_;  // Until Restart().
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_FILE_SINK_H_
