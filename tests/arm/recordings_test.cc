// Judges the recordings that workloads.sh has left in $JFRW_ARM_RESULTS.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "catch2/catch_approx.hpp"
#include "catch2/catch_test_macros.hpp"
#include "tests/samplers/jvm/stacks/call_graph.h"
#include "tests/samplers/jvm/stacks/profiles.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

using Catch::Approx;

struct Result {
  std::string name;  // JDK-WORKLOAD
  std::string output;
  Recording recording;
};

void Report(const Result& result, const std::string& what, double value) {
  std::cout << result.name << ": " << what << ": " << value << "\n";
}

Samples OfThread(const Result& result, const char* type, const char* thread) {
  return Where(result.recording.OfType(type), [&](const ReadEvent& each) {
    return each.thread && each.thread->java_name == thread;
  });
}

// At most one in `share` lacks its root.
void CheckRoots(const Result& result, const Samples& samples, size_t share) {
  const Samples broken = Where(samples, LacksRoot);
  Report(result, "samples", static_cast<double>(samples.size()));
  Report(result, "without a root", static_cast<double>(broken.size()));
  INFO((broken.empty() ? "" : Show(broken[broken.size() / 2])));
  CHECK(broken.size() <= samples.size() / share);
}

// Of the samples in the first of `frames`, at least 99% have the others too.
void CheckCallers(const Samples& samples, const Strings& frames) {
  CAPTURE(frames);
  const Samples inside = Through(samples, {frames[0]});
  CHECK(inside.size() > 10);
  const Samples broken = Where(inside, [&](const ReadEvent& each) {
    return Through({each}, frames).empty();
  });
  INFO((broken.empty() ? "" : Show(broken[0])));
  CHECK(broken.size() <= inside.size() / 100);
}

void CheckCpu(const Result& result, const char* thread) {
  constexpr double kInterval = 10e6;
  const double share =
      kInterval *
      static_cast<double>(SamplesOf(result.recording, thread).size()) /
      static_cast<double>(Reported(result.output, "cpu"));
  Report(result, "sampled share of CPU time", share);
  CHECK(share == Approx(1).margin(0.05));
}

void CheckJavac(const Result& result) {
  const Samples samples = result.recording.OfType("jdk.ExecutionSample");
  CHECK(samples.size() > 1000);
  CheckRoots(result, samples, 100);
  CheckCpu(result, "javac");
  // A stack that has a root has the right one.
  CheckCallers(Where(SamplesOf(result.recording, "javac"),
                     [](const ReadEvent& each) { return !LacksRoot(each); }),
               {"com.sun.tools.javac.", "Javac.lambda", "Thread.run"});
}

void CheckCrossings(const Result& result) {
  const CallGraph graph(ReadFile(Here("Crossings.java")));
  const Samples samples = SamplesOf(result.recording, "main");
  CheckRoots(result, samples, 10);
  std::map<std::string, std::string> faults;
  std::set<std::string> types;
  size_t judged = 0;
  for (const ReadEvent& sample : samples) {
    if (!IsInGraph(sample)) continue;
    ++judged;
    const std::string fault = graph.Fault(sample.stack);
    if (!fault.empty()) faults[fault] = Show(sample);
    for (const ReadFrame& frame : sample.stack) {
      if (frame.class_name == "Crossings") types.insert(frame.type);
    }
  }
  for (const auto& [fault, stack] : faults) FAIL_CHECK(fault << "\n" << stack);
  CHECK(judged > 1000);
  CHECK(types.size() == 4);
}

void CheckOwners(const Result& result, const char* thread, const char* method) {
  CAPTURE(thread);
  const Samples waits = Through(
      OfThread(result, "jdk.JavaMonitorEnter", thread), {method, "Thread.run"});
  CHECK(std::ssize(waits) == Reported(result.output, "waits"));
  for (const ReadEvent& wait : waits) {
    CHECK(wait.Text("previousOwner") == "main");
    CHECK(wait.duration_nanos > 0);
  }
}

double Sum(const Samples& samples, const char* field) {
  double sum = 0;
  for (const ReadEvent& sample : samples) sum += sample.Double(field);
  return sum;
}

void CheckMixed(const Result& result) {
  CheckCpu(result, "burner");
  CheckOwners(result, "monitor", "Mixed.takeMonitor");
  CheckOwners(result, "lock", "Mixed.takeLock");

  const Samples asleep =
      Through(OfThread(result, "profiler.WallClockSample", "sleeper"),
              {"Parker::park", "Unsafe.park", "Mixed.nap", "Thread.run"});
  CHECK(50e6 * Sum(asleep, "samples") ==
        Approx(Reported(result.output, "napped")).epsilon(0.2));

  // With 3,000 samples, 10% is over 5 standard errors.
  const Samples allocations =
      Through(OfThread(result, "jdk.ObjectAllocationSample", "allocator"),
              {"Mixed.allocate", "Thread.run"});
  CHECK(Sum(allocations, "weight") ==
        Approx(Reported(result.output, "allocated")).epsilon(0.1));

  if (std::stoi(result.name) < 21) return;
  const Samples spinning = Where(
      Through(result.recording.OfType("jdk.ExecutionSample"), {"Cpu.spin"}),
      [](const ReadEvent& each) { return each.thread.value().is_virtual; });
  Strings frames(102, "Mixed.descend");
  frames.front() = "Cpu.spin";
  frames.insert(frames.end(), {"Mixed.inVirtual", "Continuation.enter"});
  CheckCallers(spinning, frames);
  for (const ReadEvent& sample : spinning) {
    REQUIRE(std::ranges::count(sample.stack, "descend", &ReadFrame::method) <=
            101);
  }
}

TEST_CASE("what was recorded on Arm is right") {
  const char* const folder = std::getenv("JFRW_ARM_RESULTS");
  INFO("tests/arm/run makes the recordings and starts this test");
  REQUIRE(folder != nullptr);
  std::set<std::filesystem::path> outputs;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".out") outputs.insert(entry.path());
  }
  REQUIRE(!outputs.empty());
  for (std::filesystem::path path : outputs) {
    DYNAMIC_SECTION(path.stem().string()) {
      Result result{path.stem(), ReadFile(path)};
      INFO(result.output);
      REQUIRE(Reported(result.output, "status") == 0);
      // The agent warns if it falls back to AsyncGetCallTrace.
      CHECK(!absl::StrContains(result.output, "AsyncGetCallTrace"));
      CHECK(!absl::StrContains(result.output, "Disabling ROP-protection"));
      path.replace_extension(".jfr");
      result.recording = result.name == "25-launched"
                             ? ReadEverywhere(path)
                             : ReadWith(Reader::kJdk25, path);
      const std::string workload =
          result.name.substr(result.name.find('-') + 1);
      if (workload == "javac") {
        CheckJavac(result);
      } else if (workload == "crossings" || workload == "signed") {
        CheckCrossings(result);
      } else if (workload == "upcalls") {
        CheckCallers(SamplesOf(result.recording, "main"),
                     {"Upcalls.callback", "Upcalls.callDown", "Upcalls.main"});
      } else {
        CheckMixed(result);
      }
    }
  }
}

}  // namespace
}  // namespace jfrw::test
