// What a sample costs, in the signal handler and in all.

#include <string>

#include "absl/strings/str_cat.h"
#include "tests/bench/bench.h"
#include "tests/bench/comparison.h"
#include "tests/bench/sampling_cost.h"

namespace jfrw::bench {

void Handler(int rounds) {
  Comparison table;
  const auto measure = [&](const std::string& name, Contender agent,
                           const Arguments& workload) {
    const SamplingCost cost = MeasureSampling(agent, workload);
    table.Add(name + ": handler, for each call", agent, cost.micros_a_call);
    table.Add(name + ": handler", agent, cost.handler);
    table.Add(name + ": own threads", agent, cost.own_threads);
    table.Add(name + ": stop", agent, cost.stop);
    table.Add(name + ": all CPU", agent, cost.AllCpu());
    table.Add(name + ": samples", agent, cost.samples, 0);
    table.Add(name + ": calls", agent, cost.calls, 0);
    table.Add(name + ": calls timed", agent, cost.timed_calls, 0);
  };
  for (int round = 0; round < rounds; ++round) {
    for (const Contender agent : kAgents) {
      const test::TempDir dir;
      measure("javac", agent, Javac(dir));
    }
    for (const int depth : {20, 100, 1000}) {
      for (const Contender agent : kAgents)
        measure(absl::StrCat("Depth ", depth), agent, Loop({.depth = depth}));
    }
    for (const Contender agent : kAgents)
      measure("Depth 20, 20 s", agent,
              Loop({.depth = 20, .cpu_millis = 20'000}));
  }
  table.Print("Microseconds of CPU for each sample");
}

}  // namespace jfrw::bench
