#ifndef JFRW_TOOLS_CLI_DIFF_COMPARISON_H_
#define JFRW_TOOLS_CLI_DIFF_COMPARISON_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/cli/diff/samples.h"
#include "tools/cli/diff/scale.h"

namespace jfrw::cli::diff {

// All that the text and the page show. Its names come from the files.
struct Comparison {
  struct Row {
    std::string frame;
    std::string origin;  // "via String.matches from Shop.check", or empty.
    // In percent of BEFORE's total, or of AFTER's if BEFORE has nothing.
    double change = 0;
    double noise = 0;
    BySide<double> amounts{};      // For a second, or for a run.
    BySide<double> shares{};       // In percent of the side's own total.
    std::vector<uint32_t> stacks;  // Indexes of Samples::stacks.
  };

  // Without `basis`, it takes the one that suits the view. `within_noise`
  // has at most `limit` rows.
  static Comparison Of(const std::vector<Recording>& recordings,
                       std::optional<Basis> basis, bool keeps_jvm_threads,
                       size_t limit);

  // Whether the net change is above so many percent. Growth from nothing is
  // above any.
  bool Exceeds(double percent) const {
    return net_change > (totals[kBefore] > 0 ? percent : 0);
  }

  // "12.5 ms/s", "1.50 MiB" and so on, for one of Row::amounts.
  std::string Format(double amount) const;

  Samples samples;
  // By stack, in the unit of Row::change.
  std::vector<BySide<double>> percents;
  std::string view;  // "CPU".
  bool is_per_second = true;
  BySide<double> seconds{};  // Of a mean run.
  BySide<uint64_t> events{};
  BySide<double> totals{};  // As Row::amounts.
  // AFTER's rate of the code that did not change over BEFORE's, if the changes
  // allow for it.
  double pace = 1;
  std::vector<Row> beyond_noise;
  std::vector<Row> within_noise;
  double net_change = 0;  // Of `beyond_noise`.
  std::vector<std::string> notes;
};

}  // namespace jfrw::cli::diff

#endif  // JFRW_TOOLS_CLI_DIFF_COMPARISON_H_
