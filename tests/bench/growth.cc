// How the cost of sampling grows with ten times the work.

#include <string>

#include "tests/bench/bench.h"
#include "tests/bench/comparison.h"
#include "tests/bench/sampling_cost.h"

namespace jfrw::bench {
namespace {

struct Case {
  const char* name;
  LoopShape shape;
};

constexpr Case kCases[] = {
    {"100 threads, depth 100, 10 stacks, 1 s", {100, 100, 10, 1000}},
    {"1,000 threads", {1000, 100, 10, 1000}},
    {"10,000 threads", {10'000, 100, 10, 1000}},
    {"Depth 1,000", {100, 1000, 10, 1000}},
    {"100 stacks", {100, 100, 100, 1000}},
    {"10 s", {100, 100, 10, 10'000}},
};

}  // namespace

void Growth(int rounds) {
  Comparison cpu;
  Comparison samples;
  Comparison memory;
  for (int round = 0; round < rounds; ++round) {
    for (const auto& [name, shape] : kCases) {
      LoopShape brief = shape;  // The loop allocates nothing as it runs.
      brief.cpu_millis = 500;
      const double bare = BareMegabytes(Loop(brief));
      for (const Contender agent : kAgents) {
        const SamplingCost cost = MeasureSampling(agent, Loop(shape));
        cpu.Add(name, agent, cost.AllCpu());
        samples.Add(name, agent, cost.samples, 0);
        memory.Add(name, agent, cost.resident_megabytes - bare);
      }
    }
  }
  cpu.Print("All CPU for each sample, in microseconds");
  samples.Print("Samples");
  memory.Print("Resident memory added, in MiB");
}

}  // namespace jfrw::bench
