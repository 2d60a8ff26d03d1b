#ifndef JFRW_TOOLS_CLI_EXIT_STATUS_H_
#define JFRW_TOOLS_CLI_EXIT_STATUS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "base/status.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {

enum ExitStatus : uint8_t { kSuccess, kFailure, kUsage, kDamaged };

// The exit status for what a command has returned. Prints it if it is an error.
inline int ReportOutcome(const absl::StatusOr<int>& result) {
  if (result.ok()) return *result;
  Say(internal::Explain(result.status()));
  if (absl::IsInvalidArgument(result.status())) return kUsage;
  return absl::IsDataLoss(result.status()) ? kDamaged : kFailure;
}

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_EXIT_STATUS_H_
