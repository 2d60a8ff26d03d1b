#ifndef JFRW_TOOLS_CLI_REPORT_VIEW_TABLES_H_
#define JFRW_TOOLS_CLI_REPORT_VIEW_TABLES_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "profile/profile.h"
#include "profile/thread_pools.h"
#include "tools/cli/report/code_index.h"
#include "tools/cli/report/table.h"

namespace jfrw::cli::report {

// The part of a view that its tables break down: all of it, but for the idle
// threads and jfrw's own in the wall-clock view.
class BusyPart {
 public:
  BusyPart(const profile::Profile& profile, const profile::Profile::View& view);

  const profile::Profile::View& view() const { return view_; }
  const profile::Profile::Totals& totals() const {
    return part_ ? *part_ : view_;
  }
  const Scale& scale() const { return scale_; }

 private:
  const profile::Profile::View& view_;
  std::optional<profile::Profile::View> part_;
  Scale scale_;
};

struct ViewTables {
  const profile::Profile::View* view = nullptr;
  Scale scale;
  std::vector<Table> tables;
};

// The tables that the view's row in profile/views.cc lists, and those of its
// processes if there are several.
ViewTables TablesOf(const BusyPart& busy, const CodeIndex& index,
                    const profile::ThreadPools& pools, size_t top);

// The views that have events. What is still held comes before what was
// allocated, so that a leak is the first row, unless its sizes say little.
std::vector<const profile::Profile::View*> ViewsInOrder(
    const profile::Profile& profile);

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_VIEW_TABLES_H_
