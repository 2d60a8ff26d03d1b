#ifndef JFRW_TOOLS_CLI_DIFF_PAGE_H_
#define JFRW_TOOLS_CLI_DIFF_PAGE_H_

#include <string>

#include "absl/status/status.h"
#include "tools/cli/diff/comparison.h"
#include "tools/cli/web/page_writer.h"

namespace jfrw::cli::diff {

// One offline HTML file with the table and a differential flame graph.
absl::Status WritePage(const Comparison& comparison,
                       const BySide<std::string>& names,
                       PageWriter::Write write);

}  // namespace jfrw::cli::diff

#endif  // JFRW_TOOLS_CLI_DIFF_PAGE_H_
