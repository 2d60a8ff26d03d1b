// What it costs to sample the Java heap.

#include <sstream>
#include <stdexcept>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/bench/bench.h"
#include "tests/bench/comparison.h"
#include "tests/bench/workloads.h"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/support/usage.h"
#include "tests/workloads/java.h"

namespace jfrw::bench {
namespace {

constexpr Contender kHeapAgents[] = {Contender::kJfrw,
                                     Contender::kAsyncProfiler};

struct Case {
  const char* name;
  int jdk;
  const char* depth;
  const char* options;
};

constexpr Case kCases[] = {
    {"20 frames", 25, "20", ""},
    {"100 frames", 25, "100", ""},
    {"20 frames, `live`", 25, "20", ",live"},
    {"20 frames, JDK 21", 21, "20", ""},
};

std::string Options(const std::string& interval, const std::string& path) {
  return absl::StrCat("start,jfr,loglevel=error,alloc=", interval,
                      ",file=", path);
}

double CountSamples(const std::string& path) {
  std::istringstream summary(test::RunJfr(25, {"summary", path}).out);
  double total = 0;
  for (std::string word; summary >> word;) {
    if (!word.starts_with("jdk.ObjectAllocation")) continue;
    summary >> word;
    total += std::stod(word);
  }
  return total;
}

void AddSampleCosts(const Case& each, Comparison& costs) {
  const test::TempDir dir;
  const std::string path = dir.Path("run.jfr");
  // Two intervals, as a busy thread's TLAB is at the default interval.
  const Arguments heap = {"-XX:+UseParallelGC", "-Xmx64m", "-XX:TLABSize=16k",
                          "-XX:-ResizeTLAB"};
  const auto run = [&](const Arguments& flags) {
    return RunToEnd(each.jdk, flags, {"Allocating", each.depth, "1500"})
        .cpu_seconds;
  };
  const double bare = run(heap);
  for (const Contender agent : kHeapAgents) {
    Arguments flags = heap;
    flags.push_back(absl::StrCat("-agentpath:", LibraryOf(agent), "=",
                                 Options("8k", path), each.options));
    const double added = run(flags) - bare;
    // With `live`, async-profiler writes no sample that has died.
    constexpr double kExpectedSamples = 1500 * 1024 / 8.0;
    costs.Add(each.name, agent,
              1e6 * added /
                  (*each.options == 0 ? CountSamples(path) : kExpectedSamples),
              2);
  }
}

// Batches with and without the agent alternate in one warm JVM.
void AddSlowdown(Contender agent, int rounds, Comparison& slowdown) {
  const test::TempDir dir;
  test::Process jvm(
      Command(25,
              {"-cp",
               absl::StrCat(test::Runfile("tests/bench/peers.jar"), ":",
                            test::MavenJar("h2")),
               "-XX:+UseParallelGC", "-Xms512m", "-Xmx512m"},
              {"Queries"}));
  jvm.ReadLine();
  double bytes = 0;
  const auto batch = [&] {
    const auto before = test::CpuMicros(jvm.pid());
    jvm.WriteLine("");
    bytes = std::stod(jvm.ReadLine());
    return static_cast<double>(test::CpuMicros(jvm.pid()) - before);
  };
  const auto send = [&](const std::string& options) {
    if (!test::AttachLibrary(25, jvm, LibraryOf(agent),
                             absl::StrCat("\"", options, "\"")))
      throw std::runtime_error(Name(agent) + " refused " + options);
  };
  for (int i = 0; i < 12; ++i) batch();
  double before = batch();
  for (int i = 0; i < 4 * rounds; ++i) {
    send(Options("512k", dir.Path("run.jfr")));
    const double with = batch();
    send("stop,loglevel=error");
    const double after = batch();
    slowdown.Add("CPU, % of that without", agent,
                 200 * with / (before + after));
    slowdown.Add("MB allocated for each second of CPU", agent, bytes / with, 0);
    before = after;
  }
}

}  // namespace

void Allocation(int rounds) {
  Comparison costs;
  for (int round = 0; round < rounds; ++round) {
    for (const Case& each : kCases) AddSampleCosts(each, costs);
  }
  costs.Print("CPU added to the process for each sample, in microseconds");
  Comparison slowdown;
  for (const Contender agent : kHeapAgents)
    AddSlowdown(agent, rounds, slowdown);
  slowdown.Print("H2 at the default interval");
}

}  // namespace jfrw::bench
