#include "clocks/cpu_counter.h"

#include <sys/prctl.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/descriptor.h"

namespace jfrw::internal {
namespace {

absl::Status Refuse(std::string_view reason) {
  return absl::FailedPreconditionError(absl::StrCat(
      "the tsc clock cannot be used here: ", reason, "; use monotonic"));
}

}  // namespace

absl::Status CheckCpuCounterFrom(bool invariant,
                                 std::string_view clock_sources) {
  if (!invariant) {
    return Refuse("the processor does not promise it a constant rate");
  }
  // The kernel drops it from the list when it sees it drift or jump.
  clock_sources = absl::StripAsciiWhitespace(clock_sources);
  const auto names = absl::StrSplit(clock_sources, ' ');
  if (std::find(names.begin(), names.end(),
                DescribeCpuCounter().clock_source) == names.end()) {
    return Refuse(absl::StrCat("the kernel found it unstable, and offers only ",
                               clock_sources));
  }
  return absl::OkStatus();
}

absl::Status CheckCpuCounter() {
  int access = PR_TSC_ENABLE;
  prctl(PR_GET_TSC, &access);
  if (access != PR_TSC_ENABLE) return Refuse("this process may not read it");
  const auto sources = ReadFileStart(
      "/sys/devices/system/clocksource/clocksource0/available_clocksource",
      4096);
  if (!sources.ok()) return Refuse(sources.status().message());
  return CheckCpuCounterFrom(DescribeCpuCounter().invariant, *sources);
}

}  // namespace jfrw::internal
