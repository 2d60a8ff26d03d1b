#include "profile/spans.h"

#include <algorithm>
#include <functional>

#include "absl/strings/str_cat.h"
#include "profile/profile.h"
#include "profile/saturating.h"

namespace jfrw::profile {

std::string TraceId::ToHex() const {
  return absl::StrCat(absl::Hex(high, absl::kZeroPad16),
                      absl::Hex(low, absl::kZeroPad16));
}

SpanTimes SpanTimes::Of(const ViewSpec& view, const Weight& weight,
                        bool is_waiting) {
  const uint64_t nanos = weight.nanos;
  const uint64_t wall = view.name == kWallView ? nanos : 0;
  return {.events = 1,
          .wall = wall,
          .waiting = is_waiting ? wall : 0,
          .cpu = view.name == kCpuView ? nanos : 0,
          .lock = view.name == kLockView ? nanos : 0,
          .allocated = view.remainder_of.empty() ? weight.bytes : 0};
}

SpanTimes& SpanTimes::operator+=(const SpanTimes& other) {
  Add(events, other.events);
  Add(wall, other.wall);
  Add(waiting, other.waiting);
  Add(cpu, other.cpu);
  Add(lock, other.lock);
  Add(allocated, other.allocated);
  return *this;
}

std::tuple<uint64_t, uint64_t, uint64_t> SpanTimes::Rank() const {
  uint64_t measured = cpu;
  Add(measured, lock);
  return {std::max(wall, measured), allocated, events};
}

std::vector<uint32_t> SpanSummary::RankedRows() const {
  std::vector<uint32_t> ranked;
  for (uint32_t i = 1; i < rows.size(); ++i) {
    if (rows[i].total.events > 0) ranked.push_back(i);
  }
  std::ranges::stable_sort(ranked, std::greater(), [&](uint32_t row) {
    return rows[row].total.Rank();
  });
  return ranked;
}

}  // namespace jfrw::profile
