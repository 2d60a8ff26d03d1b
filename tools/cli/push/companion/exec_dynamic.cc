#include "tools/cli/push/companion/exec.h"

namespace jfrw::cli {

absl::Status ExecPushIfStatic(const std::vector<std::string>& /*words*/) {
  return absl::OkStatus();
}

}  // namespace jfrw::cli
