#ifndef JFRW_TOOLS_CLI_DIFF_SCALE_H_
#define JFRW_TOOLS_CLI_DIFF_SCALE_H_

#include <cstdint>
#include <vector>

#include "tools/cli/diff/samples.h"

namespace jfrw::cli::diff {

enum class Basis : uint8_t {
  kSecond,
  kRun,
  // The amount of the code that did not change, which follows the load, the
  // length of the run, the machine's speed and the writer's habits.
  kWork,
};

// What each run's amounts are divided by before they are compared.
struct Scale {
  // With kWork, the result has another basis if no code is seen to be
  // unchanged.
  static Scale Of(const Samples& samples, Basis basis);

  // The mean over each side's runs of the amount over the divisor.
  BySide<double> Values(const Samples& samples,
                        const std::vector<Series>& by_run) const;
  BySide<double> Values(const Samples& samples,
                        const Samples::Stack& stack) const;

  Basis basis = Basis::kSecond;
  std::vector<Series> divisors;  // By run. Each amount is positive.
  // With kWork, the standard deviation in one run, as a fraction, that the
  // typical site shows beyond its sampling error. 0 if there are too few.
  double scatter = 0;
  // Whether kWork was asked for, and not one site kept its amount. What shrank
  // may then only have been crowded out by what grew.
  bool is_unanchored = false;
};

}  // namespace jfrw::cli::diff

#endif  // JFRW_TOOLS_CLI_DIFF_SCALE_H_
