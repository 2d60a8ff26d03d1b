#include "tools/cli/diff/scale.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <map>
#include <numbers>
#include <utility>

namespace jfrw::cli::diff {
namespace {

constexpr double kLeastEvents = 10;  // On each side, for a site to vote.
constexpr size_t kMaxVoters = 256;
constexpr size_t kManyVotes = 6;  // Enough for a median.
// Above this, the sites' scatter is more likely from real changes.
constexpr double kMaxScatter = 0.12;
// How far the logarithm of an unchanged site's ratio strays between runs.
constexpr double kSiteDeviation = 0.07;
constexpr double kAgreement = 2.5;  // In standard deviations.

// A site's opinion of the ratio between the two sides' rates.
struct Vote {
  double Distance(double ratio) const {
    return std::abs(log_ratio - ratio) / deviation;
  }

  std::vector<uint32_t> stacks;
  double log_ratio = 0;
  double deviation = 0;
  // The root of its events, so that one hot site cannot outvote all others.
  double weight = 0;
  bool is_brief = false;
};

Scale Fixed(const Samples& samples, Basis basis) {
  Scale scale{basis};
  for (const Samples::Run& run : samples.runs) {
    Series& divisor = scale.divisors.emplace_back();
    divisor.amount = basis == Basis::kSecond ? run.seconds : 1;
    divisor.batches.fill(static_cast<float>(divisor.amount / kBatches));
  }
  return scale;
}

std::vector<Vote> CollectVotes(const Samples& samples, const Scale& by_time) {
  std::map<uint32_t, std::vector<uint32_t>> sites;
  for (uint32_t i = 0; i < samples.stacks.size(); ++i) {
    const uint32_t site = samples.stacks[i].frames[samples.stacks[i].site];
    if (samples.frames[site].owner != Samples::Owner::kNone)
      sites[site].push_back(i);
  }
  std::vector<Vote> votes;
  for (auto& [site, stacks] : sites) {
    const std::vector<Series> sums = samples.Sum(stacks);
    BySide<double> events{};
    for (size_t run = 0; run < sums.size(); ++run) {
      if (sums[run].squares == 0) continue;
      events[samples.runs[run].side] +=
          sums[run].amount * sums[run].amount / sums[run].squares;
    }
    const double fewer = std::ranges::min(events);
    if (fewer < kLeastEvents) continue;
    const BySide<double> rates = by_time.Values(samples, sums);
    votes.push_back({std::move(stacks),
                     std::log(rates[kAfter] / rates[kBefore]),
                     std::sqrt(1 / events[kBefore] + 1 / events[kAfter] +
                               kSiteDeviation * kSiteDeviation),
                     std::sqrt(fewer), IsBrief(sums)});
  }
  // A server's start-up says nothing of its load. A job may be all phases.
  double lead_of_steady = 0;
  for (const Vote& vote : votes)
    lead_of_steady += vote.is_brief ? -vote.weight : vote.weight;
  if (lead_of_steady > 0)
    std::erase_if(votes, [](const Vote& vote) { return vote.is_brief; });
  std::ranges::stable_sort(votes, std::greater(), &Vote::weight);
  votes.resize(std::min(votes.size(), kMaxVoters));
  return votes;
}

double Support(const std::vector<Vote>& votes, double ratio) {
  double sum = 0;
  for (const Vote& vote : votes)
    sum += vote.weight * std::exp(-std::pow(vote.Distance(ratio), 2) / 2);
  return sum;
}

ptrdiff_t Agreeing(const std::vector<Vote>& votes, double ratio) {
  return std::ranges::count_if(votes, [&](const Vote& vote) {
    return vote.Distance(ratio) < kAgreement;
  });
}

double WeightedMedian(const std::vector<Vote>& votes, const auto& value_of) {
  std::vector<std::pair<double, double>> values;
  double half = 0;
  for (const Vote& vote : votes) {
    values.emplace_back(value_of(vote), vote.weight);
    half += vote.weight / 2;
  }
  std::ranges::sort(values);
  for (const auto& [value, weight] : values) {
    half -= weight;
    if (half <= 0) return value;
  }
  return 0;
}

// The ratio that most sites agree on. `expected` is that of an equal load or of
// equal work. It needs less support than a ratio far from it, since most of a
// program may have changed. If the votes form no cluster, it is their median.
double Elect(const std::vector<Vote>& votes, double expected) {
  constexpr double kFar = 0.4;
  constexpr double kEnoughIfFar = 0.2;
  constexpr double kClustered = 0.55;
  const double of_expected = Support(votes, expected);
  double best = expected;
  double most = of_expected;
  double whole = 0;
  for (const Vote& vote : votes) {
    whole += vote.weight;
    const double support = Support(votes, vote.log_ratio);
    if (support > most && Agreeing(votes, vote.log_ratio) >= 2) {
      most = support;
      best = vote.log_ratio;
    }
  }
  const bool is_far = std::abs(best - expected) > kFar;
  if (votes.size() >= kManyVotes &&
      most + (is_far ? of_expected : 0) < kClustered * whole) {
    return WeightedMedian(votes,
                          [](const Vote& vote) { return vote.log_ratio; });
  }
  return is_far && of_expected >= kEnoughIfFar * most ? expected : best;
}

// From the votes' distances, less what counting explains.
double ScatterOf(const std::vector<Vote>& votes, double ratio) {
  constexpr double kMedianOfChiSquared = 0.455;
  if (votes.size() < kManyVotes) return 0;
  const double variance = WeightedMedian(votes, [&](const Vote& vote) {
    return std::pow(vote.log_ratio - ratio, 2) / kMedianOfChiSquared -
           std::pow(vote.deviation, 2) + std::pow(kSiteDeviation, 2);
  });
  return std::sqrt(std::max(0.0, variance) / 2);
}

}  // namespace

Scale Scale::Of(const Samples& samples, Basis basis) {
  if (basis != Basis::kWork) return Fixed(samples, basis);
  const Scale by_time = Fixed(samples, Basis::kSecond);
  const std::vector<Vote> votes = CollectVotes(samples, by_time);
  const BySide<double> seconds =
      Fixed(samples, Basis::kRun).Values(samples, by_time.divisors);
  const double equal_work = std::log(seconds[kBefore] / seconds[kAfter]);
  const bool is_equal_work = Agreeing(votes, equal_work) > 0 &&
                             Support(votes, equal_work) > Support(votes, 0);
  const double ratio = Elect(votes, is_equal_work ? equal_work : 0);

  const double scatter = std::min(ScatterOf(votes, ratio), kMaxScatter);
  std::vector<uint32_t> unchanged;
  for (const Vote& vote : votes) {
    const double deviation =
        std::hypot(vote.deviation, std::numbers::sqrt2 * scatter);
    if (std::abs(vote.log_ratio - ratio) < kAgreement * deviation)
      unchanged.insert(unchanged.end(), vote.stacks.begin(), vote.stacks.end());
  }
  Scale scale{Basis::kWork, samples.Sum(unchanged), scatter};
  if (Agreeing(votes, ratio) >= 2 &&
      std::ranges::all_of(scale.divisors,
                          [](const Series& run) { return run.amount > 0; })) {
    return scale;
  }
  scale = is_equal_work ? Fixed(samples, Basis::kRun) : by_time;
  scale.is_unanchored = !votes.empty() && unchanged.empty();
  return scale;
}

BySide<double> Scale::Values(const Samples& samples,
                             const std::vector<Series>& by_run) const {
  BySide<double> values{};
  for (size_t run = 0; run < by_run.size(); ++run) {
    const Side side = samples.runs[run].side;
    values[side] +=
        by_run[run].amount / divisors[run].amount / samples.run_count[side];
  }
  return values;
}

BySide<double> Scale::Values(const Samples& samples,
                             const Samples::Stack& stack) const {
  BySide<double> values{};
  for (const auto& [run, series] : stack.by_run) {
    const Side side = samples.runs[run].side;
    values[side] +=
        series.amount / divisors[run].amount / samples.run_count[side];
  }
  return values;
}

}  // namespace jfrw::cli::diff
