#ifndef JFRW_TOOLS_CLI_OUTPUT_FILE_H_
#define JFRW_TOOLS_CLI_OUTPUT_FILE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "recorder/sinks/file.h"
#include "tools/cli/output_kind.h"

namespace jfrw::cli {

// A file that replaces what is at its path only when it is published.
class OutputFile {
 public:
  // Refuses a path that a recording is writing, or that is another user's
  // symbolic link.
  static absl::StatusOr<OutputFile> Create(const std::string& path);

  // The same for a file made from `inputs`, which nobody may read who cannot
  // read them all. It also refuses an input, and what CheckOutput() does.
  static absl::StatusOr<OutputFile> Derive(
      const std::string& path, FileKind kind,
      const std::vector<std::string>& inputs);

  absl::Status Append(std::string_view bytes);
  absl::Status Overwrite(uint64_t offset, std::string_view bytes) {
    return file_->WriteAt(offset, bytes);
  }
  absl::Status Publish() { return file_->Publish(); }

  // For another process to write. After Publish(), Abandon() leaves it that
  // process's, along with the lock that says it is in use.
  int descriptor() const { return file_->descriptor(); }
  void Abandon() { std::ignore = file_.release(); }

 private:
  std::unique_ptr<internal::File> file_;
  uint64_t size_ = 0;
};

// For "-o -".
absl::Status WriteToStdout(std::string_view text);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_OUTPUT_FILE_H_
