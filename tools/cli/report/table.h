// The tables of a report, before they become text or JSON.
#ifndef JFRW_TOOLS_CLI_REPORT_TABLE_H_
#define JFRW_TOOLS_CLI_REPORT_TABLE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profile/profile.h"

namespace jfrw::cli::report {

// What ranks the rows of a table, and what their shares are of.
struct Scale {
  static Scale Of(const profile::Profile& profile,
                  const profile::Profile::View& view);

  uint64_t Amount(const profile::Weight& weight) const { return weight.*by; }
  // From 0 to 1.
  double Share(const profile::Weight& weight) const;

  uint64_t profile::Weight::* by = &profile::Weight::count;
  profile::Weight whole;

  // A table of memory has sizes in place of times, and one more column.
  enum class Memory : uint8_t { kNo, kWithRate, kWithAge };
  Memory memory = Memory::kNo;
  uint64_t recorded_nanos = 0;  // For the rate.
};

struct Row;

struct Rows {
  std::vector<Row> shown;
  size_t more = 0;  // How many lighter ones are left out.
  // Of the rows under another: how they relate to it, as "held by".
  std::string_view relation;
};

struct Row {
  profile::Weight weight;
  std::string label;
  // The parts of the label, by their keys in JSON.
  std::vector<std::pair<std::string_view, std::string>> names;
  std::vector<std::pair<std::string_view, int64_t>> numbers;
  // The callers that pass their time on to this row, outermost first.
  std::vector<std::string> folded;
  std::vector<Rows> details;
};

// How many rows are shown under another.
inline constexpr size_t kDetails = 3;

struct Table {
  std::string_view id;  // For JSON.
  std::string heading;
  Scale scale;
  Rows rows;
  profile::Weight truncated;  // Of stacks whose outer callers are missing.
};

// The `limit` heaviest of `weights`, which is a range of keys and weights.
// `is_before` breaks ties between keys. Only the rows that are shown are made,
// because names can be long.
template <typename Weights, typename IsBefore, typename MakeRow>
Rows Heaviest(const Weights& weights, const Scale& scale, size_t limit,
              const IsBefore& is_before, const MakeRow& make_row) {
  std::vector<const typename Weights::value_type*> ranked;
  ranked.reserve(weights.size());
  for (const auto& entry : weights) ranked.push_back(&entry);
  const size_t shown = std::min(limit, ranked.size());
  std::partial_sort(
      ranked.begin(), ranked.begin() + static_cast<ptrdiff_t>(shown),
      ranked.end(), [&](const auto* a, const auto* b) {
        const uint64_t of_a = scale.Amount(a->second);
        const uint64_t of_b = scale.Amount(b->second);
        return of_a != of_b ? of_a > of_b : is_before(a->first, b->first);
      });
  Rows rows{.more = ranked.size() - shown};
  rows.shown.reserve(shown);
  for (size_t i = 0; i < shown; ++i)
    rows.shown.emplace_back(make_row(ranked[i]->first)).weight =
        ranked[i]->second;
  return rows;
}

// The same for weights by an index of Profile::names, which is the row's `key`.
Rows HeaviestNames(const profile::Profile& profile,
                   const profile::Profile::Weights& by_name, const Scale& scale,
                   size_t limit, std::string_view key);

// Puts `details` under `row`, unless there are none.
void AddDetails(Row& row, std::string_view relation, Rows details);

// "1 thread" or "2 threads".
std::string CountOf(uint64_t count, std::string_view noun);

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_TABLE_H_
