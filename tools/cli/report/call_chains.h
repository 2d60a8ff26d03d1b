#ifndef JFRW_TOOLS_CLI_REPORT_CALL_CHAINS_H_
#define JFRW_TOOLS_CLI_REPORT_CALL_CHAINS_H_

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "profile/profile.h"
#include "tools/cli/report/code_index.h"
#include "tools/cli/report/table.h"

namespace jfrw::cli::report {

// The weight of each piece of code with what it calls, and the chains in which
// each passes nearly all of its weight to the next. It works on the pieces and
// not on a call tree, so recursion and truncated stacks do not split a row. Its
// time is linear in the frames of the stacks.
class CallChains {
 public:
  using Code = CodeIndex::Code;
  // The part of a stack to count, leaf first.
  using FramesOf =
      std::function<std::span<const uint32_t>(const profile::Profile::Stack&)>;

  struct Piece {
    profile::Weight total;  // Counts a stack once, however often it is in it.
    // Where no application code is under it, if it is the application's; else
    // where it is the leaf.
    profile::Weight own;
    uint64_t over_application = 0;  // How much of `total` calls such code.
    // The callee that gets nearly all of `total`, if one does. For application
    // code that calls more of it through a library, it is the latter.
    Code passes_to = kNoCode;
    // Whether that callee has hardly any other weight, so that one row stands
    // for both. Following such links always ends.
    bool is_folded = false;
    Code folded_caller = kNoCode;  // The heaviest that is folded into it.
  };

  CallChains(const CodeIndex& index, const profile::Profile::Weights& by_stack,
             const Scale& scale, const FramesOf& frames_of);

  const Piece& operator[](Code code) const { return pieces_[code]; }

 private:
  void LinkCallers(const CodeIndex& index, const Scale& scale);
  void BreakCycles(const CodeIndex& index);

  std::vector<Piece> pieces_;
};

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_CALL_CHAINS_H_
