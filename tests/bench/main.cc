// Measures jfrw beside its peers. With no arguments it runs every part.

#include <algorithm>
#include <exception>
#include <iostream>
#include <string_view>
#include <vector>

#include "tests/bench/bench.h"

namespace {

struct Part {
  std::string_view name;
  void (*run)();
};

constexpr Part kParts[] = {
    {"accuracy", jfrw::bench::Accuracy},
    {"commit", jfrw::bench::CommitCost},
};

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string_view> wanted(argv + 1, argv + argc);
  for (const std::string_view name : wanted) {
    if (std::ranges::count(kParts, name, &Part::name) != 0) continue;
    std::cerr << "no part is called " << name << "; there are";
    for (const Part& part : kParts) std::cerr << ' ' << part.name;
    std::cerr << '\n';
    return 2;
  }
  for (const Part& part : kParts) {
    if (wanted.empty() || std::ranges::count(wanted, part.name) != 0)
      part.run();
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
