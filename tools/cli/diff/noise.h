// How much two sides may differ by chance. docs/diff.md has the method.
#ifndef JFRW_TOOLS_CLI_DIFF_NOISE_H_
#define JFRW_TOOLS_CLI_DIFF_NOISE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tools/cli/diff/samples.h"
#include "tools/cli/diff/scale.h"

namespace jfrw::cli::diff {

// The difference between the sides in some stacks, on a Scale.
struct Difference {
  double change() const { return values[kAfter] - values[kBefore]; }
  bool exceeds_noise() const { return change() > noise || -change() > noise; }

  BySide<double> values{};
  double noise = 0;           // The largest change that chance explains.
  double sampling_error = 0;  // One standard error, within the runs.
};

class NoiseModel {
 public:
  // `drift` is the standard deviation, as a fraction, that a frame's amount is
  // taken to have between runs until several runs show what it is.
  // `comparisons` is how many sets of stacks could be reported.
  NoiseModel(const Samples& samples, const Scale& scale, double drift,
             size_t comparisons);

  Difference Measure(const std::vector<uint32_t>& stacks) const;

  // A bound below Difference::noise that takes no pass over the stacks.
  double LeastNoise(const BySide<double>& values) const;

 private:
  const Samples& samples_;
  const Scale& scale_;
  double normal_ = 0;  // Critical values, in standard errors.
  double of_batches_ = 0;
  double of_runs_ = 0;
  double drift_ = 0;  // Margins, as fractions of the mean value.
  double scatter_ = 0;
  double floor_ = 0;
};

}  // namespace jfrw::cli::diff

#endif  // JFRW_TOOLS_CLI_DIFF_NOISE_H_
