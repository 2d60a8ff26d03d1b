// From options to what a recording needs in this process.
#ifndef JFRW_TOOLS_OPTIONS_SETUP_H_
#define JFRW_TOOLS_OPTIONS_SETUP_H_

#include <string>

#include "absl/status/statusor.h"
#include "recorder/options.h"
#include "tools/options/options.h"

namespace jfrw::tools {

inline constexpr char kDefaultFile[] = "jfrw-%p-%t.jfr";

// Writes "jfrw: MESSAGE" and a newline in one write, and never raises SIGPIPE.
void PrintLine(int fd, std::string_view message);

// Appends to `options.log`, or else uses stderr.
absl::StatusOr<LogFunction> OpenLog(const Options& options);

// `pattern` with its placeholders filled in. Empty if it is.
absl::StatusOr<std::string> AbsolutePath(std::string_view pattern);

// The repository or else the file that a recording goes to, as such a path.
absl::StatusOr<std::string> Destination(const Options& options);

// The file that the repository `destination` is dumped to at the end, or empty.
// Fails now if its folder cannot be written, while there is nothing to lose.
absl::StatusOr<std::string> FinalDump(const Options& options,
                                      const std::string& destination);

// `options.recorder` with the output `destination`, and `log`.
RecorderOptions MakeRecorderOptions(const Options& options,
                                    const std::string& destination,
                                    LogFunction log);

}  // namespace jfrw::tools

#endif  // JFRW_TOOLS_OPTIONS_SETUP_H_
