#include "tools/cli/report/load.h"

#include <algorithm>
#include <cmath>

namespace jfrw::cli::report {
namespace {

using profile::Profile;
using Kind = LoadChange::Kind;

constexpr double kSecond = 1e9;

// From `begin` up to `end`, in slices.
struct Range {
  size_t begin = 0;
  size_t end = 0;
};

// Binary segmentation: finds the range whose level differs most from the rest,
// judges it, and searches the parts again. Each level of that is quadratic in
// the slices, of which there are at most Profile::Slices::kMaxCount.
class ChangeFinder {
 public:
  ChangeFinder(const Load& load, double events)
      : load_(load),
        event_weight_(load.total() / events),
        least_length_(std::min(kSecond, load.length() / 50)) {}

  std::vector<LoadChange> Find() && {
    Search({0, load_.slices()}, 0);
    std::ranges::stable_sort(changes_, std::greater(), &LoadChange::strength);
    return std::move(changes_);
  }

 private:
  static constexpr int kMaxDepth = 3;
  static constexpr double kLeastRatio = 1.5;
  static constexpr double kStandardErrors = 6;
  static constexpr int kMaxRepeats = 2;
  // A step has at least this share of the time on each side.
  static constexpr double kLeastSide = 0.1;

  double Length(Range range) const {
    return load_.StartOf(range.end) - load_.StartOf(range.begin);
  }
  double Sum(Range range) const {
    return load_.Before(range.end) - load_.Before(range.begin);
  }

  void Search(Range whole, int depth) {
    std::optional<LoadChange> change = Strongest(whole);
    if (!change) return;
    const Range range{change->begin, change->end};
    // A long valley is the normal load, with a change on either side.
    if (change->level < change->baseline && range.begin > whole.begin &&
        range.end < whole.end && Length(range) > Length(whole) / 2 &&
        depth < kMaxDepth) {
      const size_t middle = (range.begin + range.end) / 2;
      Search({whole.begin, middle}, depth + 1);
      Search({middle, whole.end}, depth + 1);
      return;
    }
    const bool is_real = IsSignificant(*change, whole) && !Recurs(*change) &&
                         Classify(*change, whole);
    if (is_real) changes_.push_back(*change);
    if (depth == kMaxDepth) return;
    Search({whole.begin, range.begin}, depth + 1);
    Search({range.end, whole.end}, depth + 1);
    if (Length(range) > Length(whole) / 4) Search(range, depth + 1);
  }

  std::optional<LoadChange> Strongest(Range whole) const {
    const double length = Length(whole);
    const double sum = Sum(whole);
    std::optional<LoadChange> best;
    double most = 0;
    const double* const start = load_.starts();
    const double* const before = load_.sums_before();
    for (size_t begin = whole.begin; begin < whole.end; ++begin) {
      const double head = start[begin] - start[whole.begin];
      for (size_t end = begin + 1; end <= whole.end; ++end) {
        const double inside = start[end] - start[begin];
        const double outside = length - inside;
        if (inside < least_length_ || outside < least_length_) continue;
        // What stops just short of an edge is taken to reach it.
        if (begin > whole.begin && 20 * head < inside) break;
        if (end < whole.end && 20 * (start[whole.end] - start[end]) < inside)
          continue;
        const double part = before[end] - before[begin];
        const double excess = part * length - sum * inside;
        const double strength = excess * excess / (inside * outside * length);
        if (strength <= most) continue;
        most = strength;
        best = {Kind::kSpike,           begin,   end, part / inside,
                (sum - part) / outside, strength};
      }
    }
    return best;
  }

  // The noise is that of the slices around their levels, and at least that of
  // counting independent events.
  bool IsSignificant(const LoadChange& change, Range whole) const {
    const auto [low, high] = std::minmax(change.level, change.baseline);
    if (high < kLeastRatio * low) return false;
    double squares = 0;
    for (size_t slice = whole.begin; slice < whole.end; ++slice) {
      const bool is_inside = slice >= change.begin && slice < change.end;
      const Range one{slice, slice + 1};
      const double error =
          Sum(one) - Length(one) * (is_inside ? change.level : change.baseline);
      squares += error * error;
    }
    const double variance =
        std::max(squares, Sum(whole) * event_weight_) / Length(whole);
    return change.strength >= kStandardErrors * kStandardErrors * variance;
  }

  // Whether the load comes near that level in several other places, as that of
  // a periodic task does.
  bool Recurs(const LoadChange& change) const {
    const size_t width = change.end - change.begin;
    const double height = change.level - change.baseline;
    int repeats = 0;
    for (size_t begin = 0; begin + width <= load_.slices(); ++begin) {
      const Range other{begin, begin + width};
      if (other.end > change.begin && other.begin < change.end) continue;
      if (Length(other) < least_length_ / 2 ||
          (Sum(other) / Length(other) - change.baseline) / height < 0.7)
        continue;
      ++repeats;
      begin += 2 * width;
    }
    return repeats > kMaxRepeats;
  }

  // Whether it differs from the time on each side, which a part of a slope does
  // not.
  bool StandsOut(const LoadChange& change) const {
    const size_t width = change.end - change.begin;
    const Range sides[] = {
        {change.begin - std::min(width, change.begin), change.begin},
        {change.end, std::min(change.end + width, load_.slices())}};
    return std::ranges::all_of(sides, [&](Range side) {
      return Length(side) <= 0 || (Sum(side) / Length(side) - change.baseline) /
                                          (change.level - change.baseline) <
                                      0.6;
    });
  }

  // False for a range at the edge of a part, which is a slope of a larger
  // change, and for a short lull at an edge of the recording.
  bool Classify(LoadChange& change, Range whole) const {
    const bool at_start = change.begin == whole.begin;
    const bool at_end = change.end == whole.end;
    if (!at_start && !at_end) {
      change.kind = change.level > change.baseline ? Kind::kSpike : Kind::kDip;
      return StandsOut(change);
    }
    if (change.level < change.baseline) {
      std::swap(change.level, change.baseline);
      const Range rest = at_start ? Range{change.end, whole.end}
                                  : Range{whole.begin, change.begin};
      change.begin = rest.begin;
      change.end = rest.end;
    }
    if (change.begin != 0 && change.end != load_.slices()) return false;
    const double share = Length({change.begin, change.end}) / load_.length();
    if (share < kLeastSide) return true;
    change.kind = change.begin == 0 ? Kind::kStepDown : Kind::kStepUp;
    return Length(whole) / load_.length() - share >= kLeastSide;
  }

  const Load& load_;
  const double event_weight_;
  const double least_length_;
  std::vector<LoadChange> changes_;
};

}  // namespace

Load::Load(const Profile& profile, const std::vector<Profile::Moment>& moments,
           const std::function<double(const Profile::Moment&)>& amount) {
  const Profile::Slices& slices = profile.slices;
  const auto since_start = [&](__int128_t time) {
    return static_cast<double>(time - profile.start_nanos);
  };
  const double length = std::max(since_start(profile.end_nanos), 0.0);
  for (uint32_t slice = 0; slice <= slices.count; ++slice)
    times_.push_back(std::clamp(
        since_start(slices.origin + __int128_t{slice} * slices.nanos), 0.0,
        length));
  // Rates change only where a moment starts or ends, so a long one costs no
  // more than a short one.
  std::vector<double> points(slices.count);
  std::vector<double> rate_changes(slices.count + 1);
  for (const Profile::Moment& moment : moments) {
    const size_t first = std::min(moment.slice, slices.count - 1);
    const size_t end = std::min<size_t>(first + moment.slices, slices.count);
    if (end == first + 1 || times_[end] == times_[first]) {
      points[first] += amount(moment);
      continue;
    }
    const double rate = amount(moment) / (times_[end] - times_[first]);
    rate_changes[first] += rate;
    rate_changes[end] -= rate;
  }
  sums_.push_back(0);
  double rate = 0;
  for (uint32_t slice = 0; slice < slices.count; ++slice) {
    rate += rate_changes[slice];
    sums_.push_back(sums_.back() + points[slice] +
                    std::max(rate, 0.0) * (times_[slice + 1] - times_[slice]));
  }
}

double Load::Until(double time) const {
  if (time <= times_.front()) return 0;
  if (time >= length()) return total();
  const size_t next = std::ranges::upper_bound(times_, time) - times_.begin();
  return std::lerp(
      sums_[next - 1], sums_[next],
      (time - times_[next - 1]) / (times_[next] - times_[next - 1]));
}

std::vector<LoadChange> FindChanges(const Load& load, double events) {
  if (load.total() <= 0 || load.length() <= 0 || events <= 0) return {};
  return ChangeFinder(load, events).Find();
}

std::optional<size_t> FindEndOfWarmUp(const Load& all, const Load& jit) {
  constexpr double kOfTheWhole = 0.1;
  constexpr double kOfTheStart = 0.25;
  constexpr double kWarm = 0.15;  // A share that no longer dominates.
  constexpr double kLeastRest = 0.2;
  if (jit.total() <= 0 || jit.total() < kOfTheWhole * all.total())
    return std::nullopt;
  const double mean = jit.total() / all.total();
  // The time up to which the compiler's share is furthest above `share`.
  const auto end_above = [&](double share) {
    const auto excess = [&](size_t slice) {
      return jit.Before(slice) - share * all.Before(slice);
    };
    size_t end = 0;
    for (size_t slice = 1; slice <= all.slices(); ++slice) {
      if (excess(slice) > excess(end)) end = slice;
    }
    return end;
  };
  // If it never gets warm, the worst of it may still end early.
  for (const double share : {kWarm, std::max(kWarm, mean)}) {
    const size_t end = end_above(share);
    if (end == 0 || all.StartOf(end) > (1 - kLeastRest) * all.length())
      continue;
    const double before = jit.Before(end) / all.Before(end);
    if (before >= kOfTheStart &&
        jit.total() - jit.Before(end) <=
            before * (all.total() - all.Before(end)) * 2 / 3)
      return end;
  }
  return mean >= kOfTheStart ? std::optional(all.slices()) : std::nullopt;
}

}  // namespace jfrw::cli::report
