#ifndef JFRW_TOOLS_CLI_INPUT_FILES_H_
#define JFRW_TOOLS_CLI_INPUT_FILES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/descriptor.h"

namespace jfrw::cli {

// The recordings in a folder, by name, which for a repository is by time. Fails
// if it has none.
absl::StatusOr<std::vector<std::string>> RecordingsIn(
    const std::string& folder);

// What an output that is made from the operands `inputs` must not replace, and
// must be as private as.
absl::StatusOr<std::vector<std::string>> FilesOf(
    const std::vector<std::string>& inputs);

// Fails if two of `paths` are one file, which would count twice.
absl::Status CheckDistinct(const std::vector<std::string>& paths);

// The files that a command's operands stand for.
class InputFiles {
 public:
  struct File {
    std::string name;  // For messages.
    std::string path;  // Empty for stdin.
    // It is in a folder, where a running recording may delete it.
    bool may_vanish = false;
  };

  // Each of `operands` is a file, a folder or "-". If `is_read_twice`, a pipe
  // is first copied to a temporary file.
  static absl::StatusOr<InputFiles> Open(
      const std::vector<std::string>& operands, bool is_read_twice);

  const std::vector<File>& files() const { return files_; }
  uint64_t bytes() const { return bytes_; }  // 0 if one is a pipe.

 private:
  absl::Status Spool(File& file);

  std::vector<File> files_;
  std::vector<internal::Descriptor> copies_;
  uint64_t bytes_ = 0;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_INPUT_FILES_H_
