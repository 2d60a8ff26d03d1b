// Measures jfrw beside its peers. With no arguments it runs every part.
// Usage: compare [--rounds=N] [PART...]

#include <algorithm>
#include <exception>
#include <iostream>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "tests/bench/bench.h"

namespace {

struct Part {
  std::string_view name;
  void (*run)(int rounds);
  int default_rounds;
};

constexpr Part kParts[] = {
    {"accuracy", jfrw::bench::Accuracy, 1},
    {"commit", jfrw::bench::CommitCost, 5},
    {"stacks", jfrw::bench::Stacks, 1},
    {"handler", jfrw::bench::Handler, 2},
    {"server", jfrw::bench::Throughput, 10},
    {"footprint", jfrw::bench::Footprint, 1},
    {"repository", jfrw::bench::Repository, 1},
    {"growth", jfrw::bench::Growth, 1},
    {"locks", jfrw::bench::Locks, 3},
    {"alloc", jfrw::bench::Allocation, 3},
    {"wall", jfrw::bench::Wall, 1},
    {"context", jfrw::bench::ContextCost, 5},
    {"counting", jfrw::bench::AllocationCounting, 5},
    {"vthreads", jfrw::bench::VirtualThreads, 1},
    {"report", jfrw::bench::Report, 1},
    {"cut", jfrw::bench::Cut, 1},
    {"export", jfrw::bench::Export, 1},
    {"push", jfrw::bench::Push, 1},
    {"processes", jfrw::bench::Processes, 5},
    {"nativemem", jfrw::bench::NativeMemory, 7},
};

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string_view> wanted;
  int rounds = 0;
  for (int i = 1; i < argc; ++i) {
    std::string_view argument = argv[i];
    if (!absl::ConsumePrefix(&argument, "--rounds=")) {
      wanted.push_back(argument);
    } else if (!absl::SimpleAtoi(argument, &rounds) || rounds < 1) {
      std::cerr << argv[i] << ": write a whole number, 1 or more\n";
      return 2;
    }
  }
  for (const std::string_view name : wanted) {
    if (std::ranges::count(kParts, name, &Part::name) != 0) continue;
    std::cerr << "no part is called " << name << "; there are";
    for (const Part& part : kParts) std::cerr << ' ' << part.name;
    std::cerr << '\n';
    return 2;
  }
  for (const Part& part : kParts) {
    if (wanted.empty() || std::ranges::count(wanted, part.name) != 0)
      part.run(rounds != 0 ? rounds : part.default_rounds);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
