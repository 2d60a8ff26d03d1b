// What it costs to sample the Java heap.

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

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

bool IsSpentOnSampling(const test::ReadEvent& sample,
                       const std::string& library) {
  return std::ranges::any_of(sample.stack, [&](const test::ReadFrame& frame) {
    return library.ends_with("/" + frame.class_name) ||
           frame.method.find("SampledObjectAlloc") != std::string::npos ||
           frame.method.find("sampled_object_alloc") != std::string::npos ||
           frame.method.find("_jvmti_sampler") != std::string::npos ||
           frame.method.find("ThreadHeapSampler") != std::string::npos;
  });
}

// A percent is lost among the differences between runs. So the other agent
// samples the CPU, and this gives the share in `agent`'s library and in the
// JVM's code for its events.
void AddShare(Contender agent, Comparison& shares) {
  const test::TempDir dir;
  const Contender observer = kHeapAgents[agent == kHeapAgents[0] ? 1 : 0];
  test::Process jvm(
      Command(25,
              {"-cp",
               absl::StrCat(test::Runfile("tests/bench/peers.jar"), ":",
                            test::MavenJar("h2")),
               "-XX:+UseParallelGC", "-Xms512m", "-Xmx512m"},
              {"Queries"}));
  jvm.ReadLine();
  const auto run = [&](int batches) {
    double bytes = 0;
    for (int i = 0; i < batches; ++i) {
      jvm.WriteLine("");
      bytes += std::stod(jvm.ReadLine());
    }
    return bytes;
  };
  const auto send = [&](Contender to, const std::string& options) {
    if (!test::AttachLibrary(25, jvm, LibraryOf(to),
                             absl::StrCat("\"", options, "\"")))
      throw std::runtime_error(Name(to) + " refused " + options);
  };
  send(agent, Options("512k", dir.Path("heap.jfr")));
  run(10);
  send(observer, "start,jfr,loglevel=error,event=cpu,interval=1ms,file=" +
                     dir.Path("cpu.jfr"));
  const auto before = test::CpuMicros(jvm.pid());
  const double bytes = run(25);
  const auto micros = static_cast<double>(test::CpuMicros(jvm.pid()) - before);
  send(observer, "stop,loglevel=error");
  const std::vector<test::ReadEvent> samples = ReadSamples(dir.Path("cpu.jfr"));
  const auto spent = std::ranges::count_if(
      samples, [library = LibraryOf(agent)](const auto& sample) {
        return IsSpentOnSampling(sample, library);
      });
  shares.Add(
      "% of the process's CPU", agent,
      100.0 * static_cast<double>(spent) / static_cast<double>(samples.size()),
      2);
  shares.Add("MB allocated for each second of CPU", agent, bytes / micros, 0);
}

}  // namespace

void Allocation(int rounds) {
  Comparison costs;
  for (int round = 0; round < rounds; ++round) {
    for (const Case& each : kCases) AddSampleCosts(each, costs);
  }
  costs.Print("CPU added to the process for each sample, in microseconds");
  Comparison shares;
  for (int round = 0; round < rounds; ++round) {
    for (const Contender agent : kHeapAgents) AddShare(agent, shares);
  }
  shares.Print("H2 at the default interval");
}

}  // namespace jfrw::bench
