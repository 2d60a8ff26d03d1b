#include "samplers/alloc/thinning.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace jfrw::internal {
namespace {

// The level at which the chances, min(1, weight / level), add up to `keep`.
double LevelFor(std::span<const double> weights, size_t keep) {
  std::vector<double> rising(weights.begin(), weights.end());
  std::ranges::sort(rising);
  std::vector<double> sums(rising.size());
  std::partial_sum(rising.begin(), rising.end(), sums.begin());
  for (size_t last = rising.size() - 1;; --last, --keep) {
    const double level = sums[last] / static_cast<double>(keep);
    if (rising[last] <= level || keep == 1) return level;
  }
}

}  // namespace

// Systematic sampling, with chances in proportion to the weights.
void Thin(std::span<double> weights, size_t keep, double offset) {
  if (keep >= weights.size()) return;
  const double level = LevelFor(weights, std::max<size_t>(keep, 1));
  double carried = offset * level;
  for (double& weight : weights) {
    if (weight >= level) continue;
    carried += weight;
    weight = carried >= level ? level : 0;
    carried -= weight;
  }
}

}  // namespace jfrw::internal
