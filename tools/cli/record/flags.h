#ifndef JFRW_TOOLS_CLI_RECORD_FLAGS_H_
#define JFRW_TOOLS_CLI_RECORD_FLAGS_H_

#include <string>

#include "absl/status/statusor.h"
#include "session/options.h"
#include "tools/cli/arguments.h"

namespace jfrw::cli {

// A command line in the agent's terms.
struct RecordFlags {
  // Takes every flag out of `arguments`, and checks them as the agent will.
  static absl::StatusOr<RecordFlags> Take(Arguments& arguments);

  std::string file;  // With placeholders. Empty if not given.
  std::string text;  // All the other options.
  session::Options options;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_FLAGS_H_
