#ifndef JFRW_PROFILE_SPAN_TABLE_H_
#define JFRW_PROFILE_SPAN_TABLE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "profile/spans.h"

namespace jfrw::profile {

// Makes a SpanSummary in bounded memory.
class SpanTable {
 public:
  static constexpr uint32_t kTop = 0;  // The parent of the outermost spans.

  // The row for `name` under `parent`. That is `parent` itself if it has this
  // name or is very deep. Indexes are valid until Trim().
  uint32_t RowOf(uint32_t parent, std::string_view name);
  // Adds the time of a span without its descendants'.
  void Add(uint32_t row, const SpanTimes& times) { rows_[row].self += times; }

  // Whether a request that took this long could be among the slowest.
  bool WantsRequest(uint64_t nanos) const { return nanos >= fastest_wanted_; }
  void AddRequest(SpanSummary::Request request);

  // If there are too many rows, moves the time of the lightest to rows called
  // "[other names]".
  void Trim();

  SpanSummary Finish() &&;

 private:
  struct Row {
    std::string name;
    uint32_t parent = kTop;
    uint32_t depth = 0;
    SpanTimes self;
    absl::flat_hash_map<std::string, uint32_t> children;
  };

  SpanSummary SumRows() const;
  void TrimRequests();

  std::vector<Row> rows_{1};
  std::vector<SpanSummary::Request> requests_;
  uint64_t fastest_wanted_ = 0;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_SPAN_TABLE_H_
