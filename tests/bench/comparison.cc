#include "tests/bench/comparison.h"

#include <algorithm>
#include <set>

namespace jfrw::bench {

void Comparison::Add(const std::string& figure, Contender contender,
                     double value, int decimals) {
  auto found = std::ranges::find(figures_, figure, &Figure::name);
  if (found == figures_.end())
    found = figures_.insert(found, Figure{figure, decimals});
  found->series[contender].Add(value);
}

void Comparison::Print(std::string_view title) const {
  std::set<Contender> present;
  for (const Figure& figure : figures_) {
    for (const auto& entry : figure.series) present.insert(entry.first);
  }
  std::vector<std::string> columns = {""};
  for (const Contender contender : present) columns.push_back(Name(contender));
  columns.emplace_back("jfrw / async-profiler");
  Heading(title, columns);
  for (const auto& [name, decimals, series] : figures_) {
    std::vector<std::string> cells = {name};
    for (const Contender contender : present) {
      cells.push_back(series.contains(contender)
                          ? series.at(contender).Show(decimals)
                          : "");
    }
    const auto ctimer = series.find(Contender::kAsyncProfilerCtimer);
    const Series& usual = series.at(Contender::kAsyncProfiler);
    const Series& theirs =
        ctimer != series.end() && ctimer->second.Median() < usual.Median()
            ? ctimer->second
            : usual;
    cells.push_back(theirs.Least() > 0
                        ? (series.at(Contender::kJfrw) / theirs).Show(2)
                        : "");
    Row(cells);
  }
}

}  // namespace jfrw::bench
