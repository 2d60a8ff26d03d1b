#ifndef JFRW_TOOLS_CLI_RECORD_FLAGS_H_
#define JFRW_TOOLS_CLI_RECORD_FLAGS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "session/options.h"
#include "tools/cli/arguments.h"
#include "tools/cli/help_flags.h"
#include "tools/cli/record/outputs.h"

namespace jfrw::cli {

// A command line in the terms of the agent and of `jfrw flame`.
struct RecordFlags {
  // Takes every flag out of `arguments`, and checks them as the agent will.
  static absl::StatusOr<RecordFlags> Take(Arguments& arguments);

  OutputFlags output;
  std::string text = "start";  // The agent's options, less the file.
  session::Options options;
};

// For stop and dump, which take no option of the agent.
absl::StatusOr<OutputFlags> TakeOutputFlags(Arguments& arguments);

// The flags that are handed to `jfrw flame`.
std::vector<HelpFlag> PictureFlags();

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_FLAGS_H_
