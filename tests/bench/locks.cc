// What it costs to record lock contention.

#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/bench/bench.h"
#include "tests/bench/comparison.h"
#include "tests/bench/workloads.h"
#include "tests/support/readers.h"

namespace jfrw::bench {
namespace {

struct Case {
  const char* name;
  const char* mode;
  const char* threshold;
};

constexpr Case kCases[] = {
    {"Recorded park", "park", "0"},
    {"Unrecorded park", "park", "1s"},
    {"Recorded monitor wait", "monitor", "0"},
    {"The same beside 5,000 idle threads", "idle", "0"},
};

// The way of sampling CPU does not matter here.
constexpr Contender kLockAgents[] = {Contender::kJfrw,
                                     Contender::kAsyncProfiler};

// The numbers that Contention.java prints.
std::vector<double> Measure(const Arguments& flags, const char* mode) {
  std::istringstream out(RunToEnd(25, flags, {"Contention", mode}).out);
  return {std::istream_iterator<double>(out), {}};
}

Arguments Flags(Contender agent, const char* threshold,
                const std::string& path) {
  return {absl::StrCat("-agentpath:", LibraryOf(agent),
                       "=start,jfr,loglevel=error,lock=", threshold,
                       ",file=", path)};
}

double CountWaits(const std::string& path) {
  std::istringstream summary(test::RunJfr(25, {"summary", path}).out);
  double total = 0;
  for (std::string word; summary >> word;) {
    if (word != "jdk.JavaMonitorEnter" && word != "jdk.ThreadPark") continue;
    summary >> word;
    total += std::stod(word);
  }
  return total;
}

}  // namespace

void Locks(int rounds) {
  Comparison waiter;
  Comparison process;
  Comparison recorded;
  Comparison throughput;
  for (int round = 0; round < rounds; ++round) {
    const test::TempDir dir;
    const std::string path = dir.Path("run.jfr");
    for (const auto& [name, mode, threshold] : kCases) {
      const std::vector<double> bare = Measure({}, mode);
      for (const Contender agent : kLockAgents) {
        const auto cost = Measure(Flags(agent, threshold, path), mode);
        waiter.Add(name, agent, cost.at(0) - bare.at(0), 2);
        // The monitor's holder polls, which would drown the figure.
        if (std::string_view(mode) == "park")
          process.Add(name, agent, cost.at(1) - bare.at(1), 2);
        recorded.Add(name, agent, 100 * CountWaits(path) / cost.at(2));
      }
    }
    const std::vector<double> bare = Measure({}, "crowd");
    for (const Contender agent : kLockAgents) {
      const auto rate = Measure(Flags(agent, "10us", path), "crowd");
      throughput.Add("Monitor", agent, 100 * rate.at(0) / bare.at(0), 0);
      throughput.Add("ReentrantLock", agent, 100 * rate.at(1) / bare.at(1), 0);
    }
  }
  waiter.Print("CPU added to the waiter for each wait, in microseconds");
  process.Print("CPU added to the process for each wait, in microseconds");
  recorded.Print("Waits in the file, in percent");
  throughput.Print("Throughput of 8 threads, in percent of the bare JVM's");
}

}  // namespace jfrw::bench
