// The wording of a comparison, which the page shares.
#ifndef JFRW_TOOLS_CLI_DIFF_TEXT_H_
#define JFRW_TOOLS_CLI_DIFF_TEXT_H_

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tools/cli/diff/comparison.h"

namespace jfrw::cli::diff {

inline constexpr std::array<std::string_view, 6> kColumns = {
    "Change", "Noise", "Before", "After", "Share before", "after"};
inline constexpr char kLegend[] =
    "Change and Noise are in percent of BEFORE's total.";

// These are not yet printable.
std::array<std::string, kColumns.size()> Cells(const Comparison& comparison,
                                               const Comparison::Row& row);
std::vector<std::string> Summary(const Comparison& comparison,
                                 const BySide<std::string>& names);
std::string Verdict(const Comparison& comparison);

// All of it for a terminal, with at most `limit` changes.
std::string Text(const Comparison& comparison, const BySide<std::string>& names,
                 size_t limit);

}  // namespace jfrw::cli::diff

#endif  // JFRW_TOOLS_CLI_DIFF_TEXT_H_
