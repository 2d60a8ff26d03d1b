// event=cpu-clock, in a native program and in a JVM. Bazel's sandbox commonly
// may not sample the kernel; root outside it may.

#include <algorithm>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_floating_point.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "samplers/cpu/clock_events.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinRel;

internal::ClockAccess Access() {
  const auto access = internal::ClockAccess::Probe(size_t{32} << 20);
  if (!access.ok()) SKIP("perf events are forbidden");
  return *access;
}

// `wrapper` is a mode of clocked.c that runs a command.
ProcessResult Record(const TempDir& dir, const std::string& options,
                     const std::string& mode, const char* wrapper = "none") {
  const std::string program = Runfile("tests/samplers/cpu/clocked");
  return Run({program, wrapper, "env",
              "LD_PRELOAD=" + Runfile("tools/preload/libjfrw_preload.so"),
              absl::StrCat("JFRW_OPTIONS=event=cpu-clock,file=a.jfr,", options),
              program, mode},
             {.cwd = dir.Path()});
}

struct Counts {
  double samples = 0;
  double walks = 0;
  double lost = 0;
};

Counts CountsOf(const Recording& recording, std::string_view thread) {
  Counts counts;
  std::set<std::pair<int64_t, int64_t>> walks;
  for (const ReadEvent& event : recording.events) {
    if (!event.thread || event.thread->os_name != thread) continue;
    if (event.type == "jdk.CPUTimeSamplesLost")
      counts.lost += event.Double("lostSamples");
    if (event.type != "jdk.ExecutionSample") continue;
    ++counts.samples;
    walks.emplace(event.thread->os_id, event.start_nanos);
  }
  counts.walks = static_cast<double>(walks.size());
  return counts;
}

double Intervals(const ProcessResult& run, int micros) {
  INFO(Describe("the workload", run));
  REQUIRE(run.exit_code == 0);
  return static_cast<double>(Reported(run.out, "cpu")) / 1000 / micros;
}

// The shortest tick of any kernel is 1 ms. The benchmark has the share of the
// intervals that get a stack of their own, which depends on the load.
TEST_CASE("stacks are taken between ticks, and add up") {
  Access();
  const TempDir dir;
  const double intervals =
      Intervals(Record(dir, "interval=200us", "user"), 200);
  const Counts counts = CountsOf(ReadEverywhere(dir.Path("a.jfr")), "clocked");
  CHECK_THAT(counts.samples + counts.lost, WithinRel(intervals, 0.03));
  CHECK(counts.walks > intervals / 2);
}

TEST_CASE("a Java thread is sampled between ticks, beside the wall clock") {
  Access();
  const TempDir dir;
  const ProcessResult run = RunJava(
      GENERATE(8, 25), {AgentFlag("event=cpu-clock,interval=200us,wall,file=" +
                                  dir.Path("a.jfr")),
                        "Lives", "500000", "500000", "500"});
  const Recording recording = ReadWith(Reader::kJdk25, dir.Path("a.jfr"));
  const Counts counts = CountsOf(recording, "burner");
  CHECK_THAT(counts.samples + counts.lost,
             WithinRel(Intervals(run, 200), 0.03));
  CHECK(counts.walks > Intervals(run, 200) / 2);
  CHECK(static_cast<double>(std::ranges::count_if(
            SamplesOf(recording, "burner"), [](const ReadEvent& sample) {
              return HasMethod(sample, "burnUntil");
            })) > 0.97 * counts.samples);
  CHECK(recording.Count("profiler.WallClockSample") > 0);
}

TEST_CASE("time in the kernel has its frames, or else is reported as lost") {
  const internal::ClockAccess access = Access();
  const TempDir dir;
  const ProcessResult run = Record(dir, "interval=200us", "kernel");
  const double intervals = Intervals(run, 200);
  const Recording recording = ReadEverywhere(dir.Path("a.jfr"));
  const Counts counts = CountsOf(recording, "clocked");
  CHECK_THAT(counts.samples + counts.lost, WithinRel(intervals, 0.03));
  CHECK((access.kernel_time ? counts.samples : counts.lost) > 0.9 * intervals);
  CHECK(absl::StrContains(run.err, "reported as lost") == !access.kernel_time);
  const auto in_read = static_cast<double>(std::ranges::count_if(
      SamplesOf(recording, "clocked"), [](const ReadEvent& sample) {
        return sample.stack[0].type == "Kernel" &&
               HasMethod(sample, "vfs_read") && HasMethod(sample, "ReadZeros");
      }));
  CHECK((access.symbols != nullptr ? in_read > 0.8 * intervals : in_read == 0));
}

TEST_CASE("events take no descriptor of the program's, and timers stand in") {
  Access();
  const TempDir dir;
  const ProcessResult run = Record(dir, "interval=1ms", "crowd", "limit");
  const double intervals = Intervals(run, 1000);
  CHECK(Reported(run.out, "next_fd") < 10);
  CHECK_THAT(run.err, ContainsSubstring("raise RLIMIT_NOFILE"));
  const Counts counts =
      CountsOf(ReadWith(Reader::kJdk25, dir.Path("a.jfr")), "member");
  // Those with an event are at most 61 in 100. The others may miss ticks.
  CHECK(counts.samples + counts.lost > 0.7 * intervals);
  CHECK(counts.samples + counts.lost < 1.15 * intervals);
}

TEST_CASE("a signal that is pending at an exec does not end the new program") {
  Access();
  for (int i = 0; i < 5; ++i) {
    const ProcessResult run = Record(TempDir(), "interval=100us", "exec");
    CHECK(run.exit_code == 0);
    CHECK(run.out.starts_with("cpu="));
  }
}

TEST_CASE("a native program is refused cpu-clock with the wall clock") {
  const TempDir dir;
  CHECK_THAT(Record(dir, "wall", "none").err,
             ContainsSubstring("wall goes with event=cpu") ||
                 ContainsSubstring("cannot call perf_event_open"));
}

TEST_CASE("where perf events are forbidden, the message says what to allow") {
  const TempDir dir;
  const ProcessResult run = Record(dir, "", "none", "forbid");
  CHECK_THAT(run.err, ContainsSubstring("cannot call perf_event_open") &&
                          ContainsSubstring("PERFMON"));
  CHECK_FALSE(std::filesystem::exists(dir.Path("a.jfr")));
}

}  // namespace
}  // namespace jfrw::test
