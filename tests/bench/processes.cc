// What it costs to profile a tree of brief processes.

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/bench/bench.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace jfrw::bench {

void Processes(int rounds) {
  constexpr int kRuns = 200;
  const std::vector<std::string> script = {
      "sh", "-c",
      absl::StrCat("i=0; while [ $i -lt ", kRuns,
                   " ]; do /bin/true; i=$((i + 1)); done")};
  Heading(
      absl::StrCat(kRuns, " runs of /bin/true under jfrw record"),
      {"Flags", "CPU, as a ratio to no profiler", "CPU added to a run, ms"});
  // The first row is of processes that never get a sample.
  for (const std::string flag : {"--interval=1h", "--interval=10ms",
                                 "--event=cpu,lock", "--children=no"}) {
    Series ratio;
    Series added;
    for (int round = 0; round < rounds; ++round) {
      const test::TempDir dir;
      std::vector<std::string> command = {test::Runfile("tools/cli/jfrw"),
                                          "record",
                                          flag,
                                          "-f",
                                          dir.Path("a.jfr"),
                                          "--"};
      command.insert(command.end(), script.begin(), script.end());
      const double bare = test::RunOrThrow(script).cpu_seconds;
      const double profiled = test::RunOrThrow(command).cpu_seconds;
      ratio.Add(profiled / bare);
      added.Add((profiled - bare) * 1000 / kRuns);
    }
    Row({"`" + flag + "`", ratio.Show(2), added.Show(2)});
  }
}

}  // namespace jfrw::bench
