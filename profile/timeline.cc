#include "profile/timeline.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "profile/saturating.h"

namespace jfrw::profile {
namespace {

using Moment = Profile::Moment;

constexpr int64_t kMiddleSlice = int64_t{1} << 31;
constexpr uint32_t kLeastSlices = 128;  // That may still be halved.
constexpr size_t kMaxMoments = 16'000'000;

constexpr auto kKeyOf = [](const Moment& moment) {
  return std::tuple(uint64_t{moment.slice} << 32 | moment.thread,
                    uint64_t{moment.stack} << 32 | moment.span,
                    uint64_t{moment.slices} << 32 | moment.process);
};

bool TryJoin(Moment& sum, const Moment& more) {
  if (kKeyOf(sum) != kKeyOf(more)) return false;
  Add(sum.count, more.count);
  Add(sum.size, more.size);
  return true;
}

}  // namespace

uint32_t Timeline::SliceOf(int64_t nanos) const {
  const __int128_t slice = (__int128_t{nanos} - origin_.value_or(0)) >> shift_;
  return static_cast<uint32_t>(
      std::clamp<__int128_t>(slice + kMiddleSlice, 0, UINT32_MAX - 1));
}

void Timeline::Cover(Period recorded) {
  if (!origin_) origin_ = recorded.begin;
  covered_ = recorded;
  while (SliceCount() > Profile::Slices::kMaxCount) Widen();
}

void Timeline::Append(Series& series, Period time, Moment moment) {
  if (detail_ == Detail::kThreads) moment.stack = moment.span = 0;
  moment.slice = SliceOf(time.begin);
  if (time.end > time.begin)
    moment.slices = SliceOf(time.end) - moment.slice + 1;
  // A thread's events often come in runs, or alternate with those of a few
  // others.
  constexpr size_t kRecent = 4;
  std::vector<Moment>& moments = series.moments_;
  const size_t least =
      std::max(series.merged_ + kRecent, moments.size()) - kRecent;
  for (size_t i = moments.size(); i-- > least;) {
    if (TryJoin(moments[i], moment)) return;
  }
  moments.push_back(moment);
  if (++size_ < merge_at_) return;
  Merge();
  while (size_ > widen_at_ && SliceCount() >= kLeastSlices) {
    const size_t before = size_;
    Widen();
    Merge();
    // Where few stacks repeat, wider slices only lose detail.
    if (size_ > before / 4 * 3)
      widen_at_ = std::min(2 * widen_at_, kMaxMoments);
  }
  merge_at_ = size_ + std::max<size_t>(size_ / 2, 1 << 16);
}

void Timeline::Widen() {
  ++shift_;
  const auto halved = [](uint32_t slice) {
    return static_cast<uint32_t>(((slice - kMiddleSlice) >> 1) + kMiddleSlice);
  };
  for (Series& series : series_) {
    series.merged_ = 0;
    for (Moment& moment : series.moments_) {
      const uint32_t last = halved(moment.slice + moment.slices - 1);
      moment.slice = halved(moment.slice);
      moment.slices = last - moment.slice + 1;
    }
  }
}

void Timeline::Merge() {
  size_ = 0;
  for (Series& series : series_) {
    std::vector<Moment>& moments = series.moments_;
    const auto added = moments.begin() + static_cast<ptrdiff_t>(series.merged_);
    if (added != moments.end()) {
      std::ranges::sort(added, moments.end(), {}, kKeyOf);
      std::ranges::inplace_merge(moments, added, {}, kKeyOf);
      size_t kept = 1;
      for (size_t i = 1; i < moments.size(); ++i) {
        if (!TryJoin(moments[kept - 1], moments[i]))
          moments[kept++] = moments[i];
      }
      moments.resize(series.merged_ = kept);
    }
    size_ += moments.size();
  }
}

Profile::Slices Timeline::Finish() {
  if (!origin_) return {};
  Merge();
  const __int128_t first = __int128_t{SliceOf(covered_.begin)} - kMiddleSlice;
  return {static_cast<int64_t>(*origin_ + (first << shift_)),
          int64_t{1} << shift_, SliceCount()};
}

// An event may have begun before the recording did.
std::vector<Moment> Timeline::Take(Series& series) const {
  const uint32_t first = SliceOf(covered_.begin);
  const uint32_t last = SliceOf(covered_.end);
  for (Moment& moment : series.moments_) {
    const uint32_t begin = std::clamp(moment.slice, first, last);
    moment.slices =
        std::clamp(moment.slice + moment.slices - 1, first, last) - begin + 1;
    moment.slice = begin - first;
  }
  return std::exchange(series.moments_, {});
}

}  // namespace jfrw::profile
