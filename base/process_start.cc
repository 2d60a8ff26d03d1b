#include "base/process_start.h"

#include <unistd.h>

#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/descriptor.h"
#include "base/status.h"

namespace jfrw::internal {

absl::StatusOr<std::chrono::nanoseconds> ProcessStart() {
  JFRW_ASSIGN_OR_RETURN(const std::string text,
                        ReadFileStart("/proc/self/stat", 1024));
  // Fields are counted from the end of `comm`, which may contain any character.
  constexpr size_t kStartTime = 20;
  const std::vector<std::string> fields =
      absl::StrSplit(text.substr(text.rfind(')') + 1), ' ');
  int64_t ticks = 0;
  if (fields.size() <= kStartTime ||
      !absl::SimpleAtoi(fields[kStartTime], &ticks)) {
    return absl::InternalError("/proc/self/stat has no start time");
  }
  return std::chrono::nanoseconds(std::chrono::seconds(1)) /
         sysconf(_SC_CLK_TCK) * ticks;
}

}  // namespace jfrw::internal
