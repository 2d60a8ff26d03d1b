#ifndef JFRW_TOOLS_CLI_RECORD_TREE_RECORDING_H_
#define JFRW_TOOLS_CLI_RECORD_TREE_RECORDING_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "session/options.h"
#include "session/process_tree.h"
#include "tools/cli/record/new_files.h"

namespace jfrw::cli {

// The recordings of a native command's processes. The first process writes the
// output itself, the others write parts into a folder beside it, and the parts
// are joined into the output at the end.
class TreeRecording {
 public:
  // Makes the folder. `pattern` is absolute, and %p in it means our own pid.
  static absl::StatusOr<std::unique_ptr<TreeRecording>> Create(
      const std::string& pattern, const session::Options& options);

  // Removes the folder if it is empty and no process is left to use it.
  ~TreeRecording();

  // The output. It is absolute, and has no placeholders.
  const std::string& path() const { return path_; }
  const session::ProcessTree& tree() const { return tree_; }

  // Call it once, when the command has ended and has been waited for. Adds the
  // finished parts to the output, and says what it has done. A part is removed
  // only once the output holds it, so a failure loses nothing.
  absl::Status Join(bool any_running);

  // Whether the output is a recording of this command.
  bool HasOutput() const;
  // After Join(): whether processes may still write parts.
  bool is_in_use() const { return is_in_use_; }

 private:
  struct Parts {
    std::vector<std::string> finished;
    size_t cut_short = 0;  // Among those.
    size_t unfinished = 0;
    uint64_t intervals = 0;  // CPU samples, written or reported as lost.
    absl::Status damage;     // Of a part that cannot be read.
  };

  TreeRecording(std::string path, session::Options options);

  absl::Status MakeFolder();
  Parts ListParts() const;
  // The CPU time that is in no recording, as a count of samples.
  uint64_t UnrecordedIntervals(const Parts& parts) const;
  absl::Status ReplaceOutput(const std::vector<std::string>& parts) const;
  std::string HowToMerge() const;

  const std::string path_;
  const session::Options options_;
  const NewFiles outputs_;
  std::string outer_folder_;  // It is the tree's folder, or holds it.
  session::ProcessTree tree_;
  bool is_in_use_ = false;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_TREE_RECORDING_H_
