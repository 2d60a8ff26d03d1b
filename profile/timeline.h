#ifndef JFRW_PROFILE_TIMELINE_H_
#define JFRW_PROFILE_TIMELINE_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "profile/filter.h"
#include "profile/profile.h"

namespace jfrw::profile {

// Adds events up by slice of time, for several series on one scale. The slices
// widen as the recording grows, and if it has too many distinct moments.
class Timeline {
 public:
  // The moments of one series. Until Finish(), their slices count from an
  // arbitrary origin.
  class Series {
   private:
    friend class Timeline;
    std::vector<Profile::Moment> moments_;
    size_t merged_ = 0;  // So many at the front are sorted and distinct.
  };

  explicit Timeline(Detail detail) : detail_(detail) {}

  // It is valid for as long as this object.
  Series& NewSeries() { return series_.emplace_back(); }

  // Call it before the events of each chunk, with all that the recording covers
  // so far.
  void Cover(Period recorded);

  // `moment` has all but its slices.
  void Add(Series& series, Period time, Profile::Moment moment) {
    if (detail_ != Detail::kTotals) Append(series, time, moment);
  }

  // After the last Add(). Take() then gives a series on the returned scale.
  Profile::Slices Finish();
  std::vector<Profile::Moment> Take(Series& series) const;

 private:
  uint32_t SliceOf(int64_t nanos) const;
  uint32_t SliceCount() const {
    return SliceOf(covered_.end) - SliceOf(covered_.begin) + 1;
  }
  void Append(Series& series, Period time, Profile::Moment moment);
  void Widen();
  void Merge();

  const Detail detail_;
  std::deque<Series> series_;
  std::optional<int64_t> origin_;  // At the start of slice 2^31.
  int shift_ = 16;                 // A slice is 2 to this many nanoseconds.
  Period covered_;
  size_t size_ = 0;  // Of all series.
  size_t merge_at_ = 1 << 16;
  size_t widen_at_ = 2'000'000;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_TIMELINE_H_
