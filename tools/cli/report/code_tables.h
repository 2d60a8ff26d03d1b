// The rows that rank methods, or their lines.
#ifndef JFRW_TOOLS_CLI_REPORT_CODE_TABLES_H_
#define JFRW_TOOLS_CLI_REPORT_CODE_TABLES_H_

#include <cstddef>
#include <vector>

#include "profile/profile.h"
#include "tools/cli/report/code_index.h"
#include "tools/cli/report/table.h"

namespace jfrw::cli::report {

// By the innermost frame, or by the innermost outside the JDK's own locking.
Rows LeafRows(const CodeIndex& index, const profile::Profile::Weights& by_stack,
              bool skip_locking, const Scale& scale, size_t top);

// Each method with what it calls. A method of a library or a runtime that
// passes its weight on is folded into its callee's row.
Rows TotalRows(const CodeIndex& index,
               const profile::Profile::Weights& by_stack, const Scale& scale,
               size_t top);

struct HotRow {
  Row row;
  profile::Weight own;  // As CallChains::Piece::own.
};

// The `top` rows that best say where the weight is, heaviest first. Every chain
// is one row, and application code goes before the libraries around it.
std::vector<HotRow> HotCode(const CodeIndex& index,
                            const profile::Profile::Weights& by_stack,
                            const Scale& scale, size_t top);

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_CODE_TABLES_H_
