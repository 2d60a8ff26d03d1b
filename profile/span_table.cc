#include "profile/span_table.h"

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <utility>

namespace jfrw::profile {
namespace {

constexpr uint32_t kMaxDepth = 24;
constexpr size_t kMaxRows = 32'768;
constexpr size_t kRowsAfterTrim = kMaxRows / 4;
constexpr size_t kMaxRequests = 100;
constexpr std::string_view kOtherNames = "[other names]";

}  // namespace

uint32_t SpanTable::RowOf(uint32_t parent, std::string_view name) {
  Row& above = rows_[parent];
  if (parent != kTop && (above.depth == kMaxDepth || above.name == name))
    return parent;
  const auto [entry, added] = above.children.try_emplace(name, rows_.size());
  const uint32_t row = entry->second;
  if (added) rows_.push_back({std::string(name), parent, above.depth + 1});
  return row;
}

SpanSummary SpanTable::SumRows() const {
  SpanSummary summary;
  summary.rows.reserve(rows_.size());
  for (const Row& row : rows_)
    summary.rows.push_back({row.name, row.parent, row.self});
  for (size_t i = rows_.size() - 1; i > kTop; --i)
    summary.rows[rows_[i].parent].total += summary.rows[i].total;
  return summary;
}

void SpanTable::Trim() {
  if (rows_.size() <= kMaxRows) return;
  std::vector<uint32_t> ranked = SumRows().RankedRows();
  ranked.resize(std::min(ranked.size(), kRowsAfterTrim));
  std::vector<bool> stays(rows_.size());
  for (const uint32_t row : ranked) stays[row] = true;

  const std::vector<Row> old = std::exchange(rows_, std::vector<Row>(1));
  std::vector<uint32_t> moved(old.size(), kTop);
  rows_[kTop].self = old[kTop].self;
  for (size_t i = kTop + 1; i < old.size(); ++i) {
    moved[i] =
        RowOf(moved[old[i].parent], stays[i] ? old[i].name : kOtherNames);
    Add(moved[i], old[i].self);
  }
}

void SpanTable::AddRequest(SpanSummary::Request request) {
  requests_.push_back(std::move(request));
  if (requests_.size() >= 2 * kMaxRequests) TrimRequests();
}

void SpanTable::TrimRequests() {
  using Request = SpanSummary::Request;
  std::ranges::sort(requests_, [](const Request& a, const Request& b) {
    return std::tie(b.nanos, a.start_nanos, a.span_id, a.name) <
           std::tie(a.nanos, b.start_nanos, b.span_id, b.name);
  });
  std::vector<Request> kept;
  for (Request& request : requests_) {
    const auto is_same = [&](const Request& slower) {
      return slower.trace == request.trace &&
             (!request.trace.empty() || slower.span_id == request.span_id);
    };
    if (kept.size() < kMaxRequests && std::ranges::none_of(kept, is_same))
      kept.push_back(std::move(request));
  }
  requests_ = std::move(kept);
  if (requests_.size() == kMaxRequests)
    fastest_wanted_ = requests_.back().nanos;
}

SpanSummary SpanTable::Finish() && {
  TrimRequests();
  SpanSummary summary = SumRows();
  summary.slowest = std::move(requests_);
  return summary;
}

}  // namespace jfrw::profile
