// Sets up a recording's log and outputs in this process from its options.
#ifndef JFRW_SESSION_SETUP_H_
#define JFRW_SESSION_SETUP_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "recorder/options.h"
#include "session/options.h"
#include "session/output_claim.h"

namespace jfrw::session {

inline constexpr char kDefaultFile[] = "jfrw-%p-%t.jfr";

// Writes "jfrw: MESSAGE" and a newline in one write, and never raises SIGPIPE.
void PrintLine(int fd, std::string_view message);

// Appends to `options.log`, or else uses stderr. If `at_launch`, a log that
// cannot be written is reported in one line on stderr, and is not an error.
absl::StatusOr<LogFunction> OpenLog(const Options& options,
                                    bool at_launch = false);

// `pattern` with its placeholders filled in. Empty if it is.
absl::StatusOr<std::string> AbsolutePath(std::string_view pattern);

// Claims the path `pattern`, and logs if an earlier file was moved or another
// name was chosen.
absl::StatusOr<std::unique_ptr<OutputClaim>> ClaimFile(std::string_view pattern,
                                                       const LogFunction& log);

// Where a recording goes.
struct Outputs {
  // Claims the file's path. Call Keep() once the recorder has started.
  static absl::StatusOr<Outputs> Claim(const Options& options,
                                       const LogFunction& log);
  void Keep();

  // The repository, or else the file.
  const std::string& destination() const {
    return repository.empty() ? file : repository;
  }

  // Absolute paths. Either may be empty, but not both.
  std::string repository;
  std::string file;
  std::unique_ptr<OutputClaim> claim;
};

// `options.recorder` with `outputs` and `log`.
RecorderOptions MakeRecorderOptions(const Options& options,
                                    const Outputs& outputs, LogFunction log);

// Whether a start failed because of the user's options, which aborts a launch.
// A failure caused by the state of the machine must not prevent a service from
// starting.
inline bool IsUsageError(const absl::Status& status) {
  return absl::IsInvalidArgument(status);
}

// Says on stderr that the program runs although `cause` prevents a recording.
void ReportNoRecording(const absl::Status& cause);

}  // namespace jfrw::session

#endif  // JFRW_SESSION_SETUP_H_
