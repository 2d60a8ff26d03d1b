#ifndef JFRW_TOOLS_AGENT_JFRSYNC_JOINER_H_
#define JFRW_TOOLS_AGENT_JFRSYNC_JOINER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "base/descriptor_thread.h"
#include "profile/rewrite/rewriter.h"
#include "recorder/options.h"
#include "recorder/sinks/file.h"
#include "tools/agent/jfrsync/inputs.h"
#include "tools/agent/jfrsync/watchdog.h"

namespace jfrw::agent {

// Writes one joined recording. It holds its files on a DescriptorThread of its
// own. Calls do not overlap, and may block for as long as the disk does.
class Joiner {
 public:
  // What is joined to our part, and how.
  struct Request {
    JdkPart jdk;
    rewrite::Options options;
    // Whether to drop the JDK's events that are older than our part. The JDK
    // expires only whole chunks, which may last for hours.
    bool expires = false;
    // Set to the wall time at which the JDK's part starts, if it has a chunk.
    std::optional<int64_t> jdk_start_nanos;
  };

  // If `output` has a descriptor, the file must still be empty.
  static absl::StatusOr<std::shared_ptr<Joiner>> Open(const FileOutput& output);

  ~Joiner();

  // Whether `path` names the file whose descriptor Open() was given.
  bool IsOpenFile(const std::string& path);

  // For a dump: makes a nameless file for a plain copy of our part, which goes
  // on the output's file system or else in `temporary_folder`. The descriptor
  // is a number on thread().
  absl::StatusOr<FileOutput> MakeCopyFile(const std::string& temporary_folder);
  internal::DescriptorThread& thread() { return *thread_; }

  // Joins that copy, and writes the output.
  absl::Status JoinCopy(Request& request, Progress progress);

  // Joins the finished recording that is in the output, and replaces it.
  absl::Status JoinOutput(Request& request, Progress progress);

 private:
  Joiner(std::unique_ptr<internal::DescriptorThread> thread, std::string path)
      : thread_(std::move(thread)), path_(std::move(path)) {}

  // These run on `thread_`. Write() returns the size.
  absl::StatusOr<uint64_t> Write(const rewrite::Input& own, Request& request,
                                 internal::File& file, Progress progress) const;
  absl::Status ReplaceByName(Request& request, Progress progress) const;
  absl::Status ReplaceOpenFile(Request& request, Progress progress) const;

  const std::unique_ptr<internal::DescriptorThread> thread_;
  const std::string path_;
  std::unique_ptr<internal::File> open_file_;  // Null if there is only a path.
  std::unique_ptr<internal::File> copy_;
};

}  // namespace jfrw::agent

#endif  // JFRW_TOOLS_AGENT_JFRSYNC_JOINER_H_
