// The files that record, start, stop and dump write, and what they say of them.
#ifndef JFRW_TOOLS_CLI_RECORD_OUTPUTS_H_
#define JFRW_TOOLS_CLI_RECORD_OUTPUTS_H_

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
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

enum class OutputFormat : uint8_t { kRecording, kFlameGraph, kCollapsed };

struct OutputFlags {
  std::string file;  // -f, with placeholders. Empty if not given.
  std::optional<OutputFormat> format;  // -o.
  std::vector<std::string> picture;    // Flags for `jfrw flame`, one word each.
  std::string default_view;            // Empty for that of `jfrw flame`.
  std::chrono::nanoseconds last{0};    // --last, or 0.
};

// What those flags ask for.
struct Output {
  // Fails if the name, or the file that is there, is of a kind that we do not
  // write, or if `jfrw flame` would refuse its flags. A picture without a name
  // goes to stdout, unless that is a terminal or `shares_stdout`.
  static absl::StatusOr<Output> Plan(const OutputFlags& flags, pid_t pid,
                                     bool shares_stdout = false);

  // Makes `flame` from finished recordings.
  absl::Status Draw(const std::vector<std::string>& recordings) const;

  std::string pattern;  // Of the recording. Empty if none is named.
  // The page or the collapsed stacks to make of it, or "-" for stdout; the
  // recording is then temporary. Else empty.
  std::string flame;
  std::vector<std::string> flame_flags;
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

// Says what was written and what it lacks, having drawn the picture, if
// `output` has one, from the finished `recordings`. Fails if one is damaged, or
// lost its start because another program removed, moved or truncated the file.
absl::Status FinishOutputs(const std::vector<std::string>& recordings,
                           const Output& output);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_OUTPUTS_H_
