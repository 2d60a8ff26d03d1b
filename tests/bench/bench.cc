#include "tests/bench/bench.h"

#include <algorithm>
#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace jfrw::bench {

double Series::Median() const {
  std::vector<double> sorted = values_;
  std::ranges::sort(sorted);
  return (sorted.at((sorted.size() - 1) / 2) + sorted.at(sorted.size() / 2)) /
         2;
}

double Series::Least() const { return std::ranges::min(values_); }

Series Series::operator/(const Series& other) const {
  Series ratios;
  for (size_t i = 0; i < values_.size(); ++i)
    ratios.Add(values_[i] / other.values_.at(i));
  return ratios;
}

std::string Series::Show(int decimals) const {
  const auto [least, most] = std::ranges::minmax(values_);
  return absl::StrFormat("%.*f (%.*f%s%.*f)", decimals, Median(), decimals,
                         least, least < 0 ? " to " : "-", decimals, most);
}

void Heading(std::string_view title, const std::vector<std::string>& columns) {
  std::cout << '\n' << title << "\n\n";
  Row(columns);
  Row(std::vector<std::string>(columns.size(), "---"));
}

void Row(const std::vector<std::string>& cells) {
  std::cout << "| " << absl::StrJoin(cells, " | ") << " |\n" << std::flush;
}

}  // namespace jfrw::bench
