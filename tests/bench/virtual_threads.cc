// What a profiler adds to the life of a virtual thread.

#include <string>

#include "absl/strings/str_cat.h"
#include "tests/bench/bench.h"
#include "tests/bench/contenders.h"
#include "tests/bench/workloads.h"

namespace jfrw::bench {
namespace {

constexpr int kTasks = 2'000'000;

double MicrosATask(int jdk, const Arguments& flags) {
  return RunToEnd(jdk, flags, {"TinyTasks", absl::StrCat(kTasks)}).cpu_seconds *
         1e6 / kTasks;
}

}  // namespace

void VirtualThreads(int rounds) {
  Heading("Microseconds of the process's CPU for each virtual thread",
          {"", "No profiler", "jfrw", "jfrw with `vthreads`",
           Name(Contender::kAsyncProfilerCtimer)});
  for (const int jdk : {21, 25}) {
    const test::TempDir dir;
    const auto flags = [&](Contender agent, std::string_view more) {
      return ProfilerFlags(agent, kDenseInterval, dir.Path("run.jfr"), more);
    };
    Series bare;
    Series plain;
    Series named;
    Series peer;
    for (int round = 0; round < rounds; ++round) {
      bare.Add(MicrosATask(jdk, {}));
      plain.Add(MicrosATask(jdk, flags(Contender::kJfrw, "")));
      named.Add(MicrosATask(jdk, flags(Contender::kJfrw, ",vthreads")));
      peer.Add(MicrosATask(jdk, flags(Contender::kAsyncProfilerCtimer, "")));
    }
    Row({absl::StrCat("JDK ", jdk), bare.Show(2), plain.Show(2), named.Show(2),
         peer.Show(2)});
  }
}

}  // namespace jfrw::bench
