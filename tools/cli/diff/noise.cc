#include "tools/cli/diff/noise.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace jfrw::cli::diff {
namespace {

constexpr double kFalseAlarmRate = 0.01;  // For all comparisons together.
constexpr double kLeastChange = 0.005;    // Of the larger side's total.
constexpr double kBatchFreedom = 20;
// The assumed drift counts as this many degrees of freedom.
constexpr double kPriorFreedom = 6;

double Square(double value) { return value * value; }

// The z that a normal variable's magnitude exceeds with this probability.
double NormalQuantile(double probability) {
  double low = 0;
  double high = 10;
  for (int i = 0; i < 40; ++i) {
    const double middle = (low + high) / 2;
    (std::erfc(middle / std::numbers::sqrt2) > probability ? low : high) =
        middle;
  }
  return high;
}

// Student's t for the same probability as `z`, by Wallace's approximation.
double StudentQuantile(double z, double freedom) {
  const double scaled = z * (8 * freedom + 3) / (8 * freedom + 1);
  return std::sqrt(freedom * std::expm1(Square(scaled) / freedom));
}

// The variance of a run's amount, by batch means. Each batch is first compared
// with the divisor's, which cancels swings of the load. It is then compared
// with the median of the five around it, so that a program's phases are not
// taken for noise, while bursts are.
double BatchVariance(const Series& series, const Series& divisor) {
  constexpr size_t kWindow = 5;
  // The median follows part of the noise, and more of it if neighbouring
  // batches are correlated.
  constexpr double kCorrection = 1.5;
  std::array<double, kBatches> residuals;
  for (size_t i = 0; i < kBatches; ++i) {
    residuals[i] =
        series.batches[i] - series.amount / divisor.amount * divisor.batches[i];
  }
  double sum = 0;
  for (size_t i = 0; i < kBatches; ++i) {
    const size_t first =
        std::min(i - std::min(i, kWindow / 2), kBatches - kWindow);
    std::array<double, kWindow> window;
    std::copy_n(&residuals[first], kWindow, window.begin());
    std::ranges::sort(window);
    sum += Square(residuals[i] - window[kWindow / 2]);
  }
  return kCorrection * sum;
}

}  // namespace

NoiseModel::NoiseModel(const Samples& samples, const Scale& scale, double drift,
                       size_t comparisons)
    : samples_(samples), scale_(scale) {
  const auto runs = static_cast<double>(samples.runs.size());
  normal_ = NormalQuantile(
      kFalseAlarmRate / static_cast<double>(std::max<size_t>(comparisons, 20)));
  of_batches_ = StudentQuantile(normal_, kBatchFreedom * (runs - 1));
  const double freedom = kPriorFreedom + runs - 2;
  of_runs_ = StudentQuantile(normal_, freedom);
  const double deviations =
      normal_ * std::sqrt(kPriorFreedom / freedom *
                          (1 / samples.run_count[kBefore] +
                           1 / samples.run_count[kAfter]));
  drift_ = deviations * drift;
  scatter_ = deviations * scale.scatter;
  BySide<double> totals{};
  for (const Samples::Stack& stack : samples.stacks) {
    const BySide<double> values = scale.Values(samples, stack);
    for (const Side side : kSides) totals[side] += values[side];
  }
  floor_ = kLeastChange * std::ranges::max(totals);
}

double NoiseModel::LeastNoise(const BySide<double>& values) const {
  // Scatter multiplies amounts, so it does not explain code that is new.
  const double product = std::max(0.0, values[kBefore] * values[kAfter]);
  return std::hypot(floor_,
                    std::max(drift_ * (values[kBefore] + values[kAfter]) / 2,
                             scatter_ * std::sqrt(product)));
}

Difference NoiseModel::Measure(const std::vector<uint32_t>& stacks) const {
  const std::vector<Series> sums = samples_.Sum(stacks);
  Difference result{scale_.Values(samples_, sums)};
  Series all;
  double all_divisors = 0;
  for (size_t run = 0; run < sums.size(); ++run) {
    all += sums[run];
    all_divisors += scale_.divisors[run].amount;
  }
  // Variances of the change.
  double counting = 0;  // If events were independent, and the sides alike.
  double batches = 0;
  // Sums over the runs, of the variances and squared deviations of the roots of
  // their values. A root's variance depends less on its size.
  double within = 0;
  double between = 0;
  for (size_t run = 0; run < sums.size() && all.amount > 0; ++run) {
    const Series& divisor = scale_.divisors[run];
    const Side side = samples_.runs[run].side;
    const Series& sized = sums[run].amount > 0 ? sums[run] : all;
    const double of_counts = sized.squares / sized.amount *
                             (all.amount / all_divisors) / divisor.amount;
    const double of_batches =
        BatchVariance(sums[run], divisor) / Square(divisor.amount);
    counting += of_counts / Square(samples_.run_count[side]);
    batches += of_batches / Square(samples_.run_count[side]);
    const double mean = result.values[side];
    if (mean == 0) continue;
    within += std::max(of_counts, of_batches) / (4 * mean);
    between += Square(sums[run].amount / divisor.amount - mean) / (4 * mean);
  }
  const auto runs = static_cast<double>(sums.size());
  const double of_runs =
      runs <= 2 ? 0
                : std::max(0.0, between / (runs - 2) - within / runs) *
                      Square(std::sqrt(result.values[kBefore]) +
                             std::sqrt(result.values[kAfter])) *
                      (1 / samples_.run_count[kBefore] +
                       1 / samples_.run_count[kAfter]);
  result.sampling_error = std::sqrt(std::max(counting, batches));
  result.noise =
      std::sqrt(Square(normal_) * counting +
                Square(of_batches_) * std::max(0.0, batches - counting) +
                Square(of_runs_) * of_runs + Square(LeastNoise(result.values)));
  return result;
}

}  // namespace jfrw::cli::diff
