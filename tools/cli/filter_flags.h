// The flags that choose among a recording's events, and what to say when they
// choose nothing.
#ifndef JFRW_TOOLS_CLI_FILTER_FLAGS_H_
#define JFRW_TOOLS_CLI_FILTER_FLAGS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "profile/filter.h"
#include "profile/profile.h"
#include "tools/cli/arguments.h"

// A paragraph of a command's help, which is a literal.
#define JFRW_FILTER_HELP                                                      \
  "Filters:\n"                                                                \
  "  --from T, --to T     Keep this range. T is an offset from the start "    \
  "(90s,\n"                                                                   \
  "                       1.5min), one from the end (-30s), a local time of " \
  "day\n"                                                                     \
  "                       (14:05:30) or ISO 8601 (2026-03-01T14:05:30Z).\n"   \
  "  --thread GLOB        Keep the threads whose whole name matches.\n"       \
  "  -I, --include TEXT   Keep the stacks that have a frame whose name "      \
  "contains\n"                                                                \
  "                       TEXT, in which * stands for anything.\n"            \
  "  -X, --exclude TEXT   Leave those stacks out.\n"                          \
  "  --span NAME|ID       Keep the spans with this name or hex id.\n"         \
  "  --trace ID           Keep this trace: a hex id, or a whole "             \
  "traceparent.\n"                                                            \
  "  --slower-than T      Keep the spans that took this long, as 250ms or "   \
  "2s.\n"                                                                     \
  "An event must meet one value of each filter. The last three need a "       \
  "recording\n"                                                               \
  "made with the option context, and keep a span's descendants with it.\n"

namespace jfrw::cli {

absl::StatusOr<profile::Filter> TakeFilter(Arguments& arguments);

// For a profile that was read from `path` with `filter`. Fails with NotFound,
// and says what there is, if no event passed. Otherwise warns of the values
// that matched nothing.
absl::Status CheckFilter(const profile::Filter& filter,
                         const profile::Profile& profile,
                         const std::string& path);

// The views that have events, starting with the one that --view names, if it is
// given. Fails if that one, or every one, has none.
absl::StatusOr<std::vector<const profile::Profile::View*>> ChooseViews(
    const profile::Profile& profile, const std::optional<std::string>& name,
    const profile::Filter& filter, const std::string& path);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_FILTER_FLAGS_H_
