#include "samplers/jvm/jfr/clock_map.h"

#include <algorithm>
#include <cstddef>

namespace jfrw::jvm {

namespace {

// Bounds the memory. Only a clock that is being corrected adds a line.
constexpr size_t kMaxLines = size_t{1} << 16;

double Slope(ClockMap::Reading from, ClockMap::Reading to, int64_t error = 0) {
  return static_cast<double>(to.own + error - from.own) /
         static_cast<double>(to.jdk - from.jdk);
}

}  // namespace

bool ClockMap::Add(Reading reading) {
  if (reading.jdk <= last_.jdk || reading.own <= last_.own) return false;
  const double slope = Slope(corners_.back(), reading);
  const bool bends = slope < least_slope_ || slope > greatest_slope_;
  if (bends) {
    if (corners_.size() == kMaxLines) corners_.erase(corners_.begin() + 1);
    corners_.push_back(last_);
    least_slope_ = 0;
    greatest_slope_ = HUGE_VAL;
  }
  const Reading start = corners_.back();
  least_slope_ = std::max(least_slope_, Slope(start, reading, -tolerance_));
  greatest_slope_ =
      std::min(greatest_slope_, Slope(start, reading, tolerance_));
  last_ = reading;
  return bends;
}

ClockMap::Line ClockMap::LineAt(int64_t jdk) const {
  const auto next = std::ranges::upper_bound(
      corners_.begin() + 1, corners_.end(), jdk, {}, &Reading::jdk);
  const Reading start = next[-1];
  const Reading end = next == corners_.end() ? last_ : *next;
  return {start, end.jdk == start.jdk ? 1 : Slope(start, end)};
}

}  // namespace jfrw::jvm
