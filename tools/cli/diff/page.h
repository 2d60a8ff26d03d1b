#ifndef JFRW_TOOLS_CLI_DIFF_PAGE_H_
#define JFRW_TOOLS_CLI_DIFF_PAGE_H_

#include <string>

#include "tools/cli/diff/comparison.h"

namespace jfrw::cli::diff {

// One HTML file that needs no other, with the tables and a flame graph.
std::string Page(const Comparison& comparison,
                 const BySide<std::string>& names);

}  // namespace jfrw::cli::diff

#endif  // JFRW_TOOLS_CLI_DIFF_PAGE_H_
