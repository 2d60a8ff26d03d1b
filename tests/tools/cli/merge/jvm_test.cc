// The recipe of docs/off-cpu.md, with the real perf and a real JVM.

#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/tools/cli/merge/harness.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

constexpr char kPerf[] = "/usr/bin/perf";

TEST_CASE("a JVM's sleeps and parks get their Java callers and their time") {
  if (access(kPerf, X_OK) != 0) SKIP("perf is not installed");
  const Files files;
  const std::string data = files.dir.Path("perf.data");
  const std::string jfr = files.dir.Path("app.jfr");
  Process jvm({JdkTool(21, "java"), AgentFlag("wall=10ms,file=" + jfr), "-cp",
               Runfile("tests/tools/cli/merge/waits.jar"), "Waits", "8"});
  REQUIRE(jvm.ReadLine() == "ready");
  const auto perf_running = [&](const std::string& script) {
    return std::vector<std::string>{kPerf,
                                    "record",
                                    "-B",
                                    "-N",
                                    "-e",
                                    "dummy",
                                    "--switch-events",
                                    "-k",
                                    "CLOCK_MONOTONIC",
                                    "-o",
                                    data,
                                    "-p",
                                    std::to_string(jvm.pid()),
                                    "--",
                                    "sh",
                                    "-c",
                                    script};
  };
  if (const auto probe = Run(perf_running("true")); probe.exit_code != 0)
    SKIP("perf cannot record switches: " << probe.err);
  Process perf(perf_running("echo ready; read end"));
  REQUIRE(perf.ReadLine() == "ready");
  jvm.WriteLine("");
  while (jvm.ReadLine() != "done") continue;
  perf.WriteLine("");
  REQUIRE(perf.Wait().exit_code == 0);
  const std::string truth = jvm.Wait().out;
  const std::string text =
      RunOrThrow({kPerf, "script", "--ns", "--show-switch-events", "-i", data})
          .out;
  REQUIRE(files.Merge(ReadFile(jfr), text).exit_code == 0);

  const auto events = ReadWith(Reader::kJdk25, files.out).OfType(kOffCpu);
  for (const char* const method : {"longSleep", "shortSleep", "shortPark"}) {
    double micros = 0;
    for (const ReadEvent& event : events) {
      if (HasMethod(event, method))
        micros += static_cast<double>(event.Int("weight")) / 1000;
    }
    const auto expected = static_cast<double>(Reported(truth, method));
    INFO(method << ": " << micros << " of " << expected << " us");
    // The parks have some 160 samples.
    CHECK(std::abs(micros / expected - 1) < 0.35);
  }
}

}  // namespace
}  // namespace jfrw::test
