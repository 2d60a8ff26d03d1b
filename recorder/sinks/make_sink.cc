#include "recorder/sinks/make_sink.h"

#include "recorder/sinks/single_file_sink.h"

namespace jfrw::internal {

absl::StatusOr<std::unique_ptr<Sink>> MakeSink(
    const RecorderOptions& options, const std::shared_ptr<FileSystem>& files) {
  const std::string& path = std::get<FileOutput>(options.output).path;
  if (path.empty()) return absl::InvalidArgumentError("the output has no path");
  // The system would stop at the NUL, and replace some other file.
  if (path.find('\0') != std::string::npos) {
    return absl::InvalidArgumentError("the output's path has a NUL in it");
  }
  return std::make_unique<SingleFileSink>(path, files);
}

}  // namespace jfrw::internal
