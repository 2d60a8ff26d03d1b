#ifndef JFRW_TOOLS_CLI_REPORT_CALLERS_H_
#define JFRW_TOOLS_CLI_REPORT_CALLERS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "profile/profile.h"
#include "tools/cli/report/code_index.h"
#include "tools/cli/report/table.h"

namespace jfrw::cli::report {

// Who calls a method, who calls those, and so on. A recursive method counts
// once for a stack, with the callers of its outermost call.
struct CallerTree {
  struct Branch {
    enum class Kind : uint8_t {
      kCallers,
      kMore,       // Sums the `more` lighter branches that are left out.
      kRoot,       // The stacks that have no further caller.
      kTruncated,  // Those whose further callers were not recorded.
    };

    Kind kind = Kind::kCallers;
    size_t depth = 0;
    profile::Weight weight;
    // Innermost first. Each after the first is the only caller of the one
    // before it.
    std::vector<CodeIndex::Code> frames;
    size_t more = 0;
  };

  // The `limit` heaviest branches. `methods` is by an index of
  // Profile::methods. Its time is linear in the frames of the stacks.
  static CallerTree Of(const CodeIndex& index,
                       const profile::Profile::Weights& by_stack,
                       const std::vector<bool>& methods, const Scale& scale,
                       size_t limit);

  profile::Weight total;
  profile::Weight self;
  std::vector<Branch> branches;  // Each before those that call it.
};

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_CALLERS_H_
