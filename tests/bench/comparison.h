// A table with a row for each figure and a column for each contender.
#ifndef JFRW_TESTS_BENCH_COMPARISON_H_
#define JFRW_TESTS_BENCH_COMPARISON_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tests/bench/bench.h"
#include "tests/bench/contenders.h"

namespace jfrw::bench {

class Comparison {
 public:
  // Adds one round's value. Rows keep the order in which they first appear.
  void Add(const std::string& figure, Contender contender, double value,
           int decimals = 1);

  // Ends each row with jfrw's ratio to async-profiler, where that has a
  // meaning. Of two modes it takes the one with the lower median.
  void Print(std::string_view title) const;

 private:
  struct Figure {
    std::string name;
    int decimals;
    std::map<Contender, Series> series;
  };

  std::vector<Figure> figures_;
};

}  // namespace jfrw::bench

#endif  // JFRW_TESTS_BENCH_COMPARISON_H_
