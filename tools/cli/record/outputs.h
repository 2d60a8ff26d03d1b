// The files that record, start, stop and dump write, and what they say of them.
#ifndef JFRW_TOOLS_CLI_RECORD_OUTPUTS_H_
#define JFRW_TOOLS_CLI_RECORD_OUTPUTS_H_

#include <sys/types.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/descriptor.h"
#include "session/output_claim.h"
#include "tools/cli/output_file.h"

namespace jfrw::cli {

// The absolute path, with the placeholders filled in.
absl::StatusOr<std::string> ExpandOutput(const std::string& pattern, pid_t pid);
// The pattern that expands to `path`.
std::string LiteralPattern(std::string_view path);

// What -f asks for.
struct Output {
  // Fails if the name, or the file that is there, is of a kind that we do not
  // write. `pattern` may be empty.
  static absl::StatusOr<Output> Plan(const std::string& pattern, pid_t pid);

  std::string pattern;  // Of the recording.
  // The page or the collapsed stacks to make of it; the recording is then
  // temporary. Else empty.
  std::string flame;
};

// A new recording, which moves an earlier one aside only once it is published.
struct ClaimedFile {
  // A `generated` name is varied if it is taken.
  static absl::StatusOr<ClaimedFile> Create(const std::string& path,
                                            bool generated);
  absl::Status Publish();

  std::unique_ptr<session::OutputClaim> claim;
  OutputFile file;
};

// For a recording that began in `file`, which is no longer at `path`, and has
// ended. Returns where it is now. If the file was removed and the JVM could not
// begin another, this writes it out again.
absl::StatusOr<std::string> RecoverMovedFile(const internal::Descriptor& file,
                                             const std::string& path);

// Says what was written and what it lacks, having drawn `flame` from the
// finished `recordings` unless that is empty. Fails if one is damaged, or lost
// its start because another program removed, moved or truncated the file.
absl::Status FinishOutputs(const std::vector<std::string>& recordings,
                           const std::string& flame);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_OUTPUTS_H_
