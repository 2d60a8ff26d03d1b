#include "tools/cli/report/span_tables.h"

#include <algorithm>
#include <cstdint>

namespace jfrw::cli::report {
namespace {

using profile::Activity;
using profile::Profile;
using profile::SpanSummary;
using profile::SpanTimes;

SpanTimes AllTime(const Profile& profile) {
  SpanTimes all;
  for (const Profile::View& view : profile.views) {
    if (view.by_activity.empty())
      all += SpanTimes::Of(*view.spec, view.total, false);
    for (const auto& [activity, part] : view.by_activity) {
      if (activity == Activity::kRunning || activity == Activity::kWaiting) {
        all += SpanTimes::Of(*view.spec, part.total,
                             activity == Activity::kWaiting);
      }
    }
  }
  return all;
}

// Chooses the names to show, and sums the others under their parents.
class NameTree {
 public:
  NameTree(const SpanSummary& spans, size_t top)
      : rows_(spans.rows), shown_(rows_.size()), hidden_(rows_.size()) {
    std::vector<bool> is_shown(rows_.size());
    is_shown[0] = true;
    size_t inner = 0;
    for (const uint32_t row : spans.RankedRows()) {
      const uint32_t parent = rows_[row].parent;
      if (!is_shown[parent]) continue;
      is_shown[row] = parent == 0 ? shown_[0].size() < top : inner++ / 2 < top;
      if (is_shown[row]) {
        shown_[parent].push_back(row);
      } else {
        hidden_[parent].times += rows_[row].total;
        ++hidden_[parent].more;
      }
    }
  }

  // SpanTable limits the depth.
  void List(uint32_t parent, size_t depth,
            std::vector<SpanTables::Name>& names) const {
    for (const uint32_t row : shown_[parent]) {
      names.push_back({rows_[row].name, depth, rows_[row].total});
      List(row, depth + 1, names);
    }
    if (hidden_[parent].more > 0)
      names.emplace_back(hidden_[parent]).depth = depth;
  }

 private:
  const std::vector<SpanSummary::Row>& rows_;
  std::vector<std::vector<uint32_t>> shown_;  // Both by the parent's row.
  std::vector<SpanTables::Name> hidden_;
};

}  // namespace

SpanTables SpanTables::Of(const Profile& profile, size_t top) {
  const SpanSummary& spans = profile.spans;
  if (spans.empty()) return {};
  SpanTables tables{.all = AllTime(profile)};
  for (const auto amount :
       {&SpanTimes::wall, &SpanTimes::waiting, &SpanTimes::cpu,
        &SpanTimes::lock, &SpanTimes::allocated}) {
    const uint64_t all = tables.all.*amount;
    tables.outside.*amount = all - std::min(all, spans.rows[0].total.*amount);
  }
  NameTree(spans, top).List(0, 0, tables.names);
  tables.slowest = spans.slowest;
  tables.slowest.resize(
      std::min(std::max<size_t>(top / 3, 1), spans.slowest.size()));
  return tables;
}

}  // namespace jfrw::cli::report
