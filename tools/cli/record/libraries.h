// The libraries that the command carries inside it.
#ifndef JFRW_TOOLS_CLI_RECORD_LIBRARIES_H_
#define JFRW_TOOLS_CLI_RECORD_LIBRARIES_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "tools/cli/record/platform.h"

namespace jfrw::cli {

// The bytes of each file.
struct Libraries {
  std::string_view agent;
  std::string_view malloc;
  std::string_view preload;
};

// Fails with the reason if we carry none for `platform`. That names the program
// as `subject`. An unknown processor is taken for ours, and an unknown C
// library for that of /bin/sh if we carry both.
absl::StatusOr<Libraries> LibrariesFor(const Platform& platform,
                                       std::string_view subject);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_LIBRARIES_H_
