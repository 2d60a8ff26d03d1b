#ifndef JFRW_TOOLS_CLI_PUSH_FLAGS_H_
#define JFRW_TOOLS_CLI_PUSH_FLAGS_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "tools/cli/arguments.h"
#include "tools/cli/push/protocol.h"
#include "tools/cli/push/url.h"

namespace jfrw::cli {

struct PushFlags {
  // No error quotes a URL, even one that is given in the wrong place.
  static absl::StatusOr<PushFlags> Take(Arguments& arguments);

  std::string input;
  Url url;
  Service service;
  bool is_otlp = false;
  bool follows = false;
  std::string state_folder;
  std::string ca_file;
  absl::Duration timeout = absl::Seconds(30);
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_FLAGS_H_
