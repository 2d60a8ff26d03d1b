// From options to what a recording needs in this process.
#ifndef JFRW_TOOLS_OPTIONS_SETUP_H_
#define JFRW_TOOLS_OPTIONS_SETUP_H_

#include <string>

#include "absl/status/statusor.h"
#include "recorder/options.h"
#include "tools/options/options.h"

namespace jfrw::tools {

// Writes "jfrw: MESSAGE" and a newline in one write, and never raises SIGPIPE.
void PrintLine(int fd, std::string_view message);

// Opens `options.log` for appending, or else uses stderr.
absl::StatusOr<LogFunction> OpenLog(const Options& options);

// Where a recording goes, with placeholders filled in and as an absolute path.
absl::StatusOr<std::string> Destination(const Options& options);

// `options.recorder` with the output `destination`, and `log`.
RecorderOptions MakeRecorderOptions(const Options& options,
                                    const std::string& destination,
                                    LogFunction log);

}  // namespace jfrw::tools

#endif  // JFRW_TOOLS_OPTIONS_SETUP_H_
