// In a real JVM, samples times the interval is the CPU time used.

#include <algorithm>
#include <chrono>
#include <ctime>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_floating_point.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "clocks/posix_clock.h"
#include "tests/support/brief_threads.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinRel;

// Of the threads whose name starts with `prefix`.
double Sampled(const Recording& recording, std::string_view prefix,
               std::string_view type = "jdk.ExecutionSample") {
  double count = 0;
  for (const ReadEvent& event : recording.events) {
    if (event.type == type && event.thread &&
        event.thread->os_name.starts_with(prefix)) {
      ++count;
    }
  }
  return count;
}

double Lost(const Recording& recording) {
  double count = 0;
  for (const ReadEvent& event : recording.OfType("jdk.CPUTimeSamplesLost"))
    count += event.Double("lostSamples");
  return count;
}

// The JDK writes one sample with a longer period for expiries that come
// together.
double IntervalsSampled(const Recording& recording) {
  std::vector<double> periods;
  for (const ReadEvent& sample : recording.OfType("jdk.CPUTimeSample"))
    periods.push_back(sample.Double("samplingPeriod"));
  std::ranges::sort(periods);
  double count = 0;
  for (const double period : periods)
    count += period / periods[periods.size() / 2];
  return count;
}

double CpuMillis(const Process& process) {
  clockid_t clock{};
  REQUIRE(clock_getcpuclockid(process.pid(), &clock) == 0);
  return static_cast<double>(internal::ReadNanos(clock)) / 1e6;
}

double ReportedMillis(const ProcessResult& run, std::string_view name = "cpu") {
  return static_cast<double>(Reported(run.out, name)) / 1e6;
}

// A long thread's count is off by at most one interval and a tick or two. The
// accuracy benchmark has the interval of 100 ms, which needs many seconds.
TEST_CASE("a long Java thread's samples add up") {
  const auto [micros, millis] =
      GENERATE(table<int, int>({{100, 800}, {10'000, 1200}}));
  CAPTURE(micros);
  const TempDir dir;
  const std::string path = dir.Path("long.jfr");
  const std::string life = absl::StrCat(millis * 1000);
  const ProcessResult run = RunJava(
      17, {AgentFlag(absl::StrCat("interval=", micros, "us,file=", path)),
           "Lives", life, life, "1"});
  CHECK_THAT(Sampled(ReadWith(Reader::kJdk25, path), "burner") * micros / 1000,
             WithinRel(ReportedMillis(run), 0.02));
}

// A thread's count is off by half a tick at most, as one sigma. For these 310
// threads at a tick of 4 ms, that makes 0.9% of the total.
TEST_CASE("the samples of many short Java threads add up") {
  const TempDir dir;
  const std::string path = dir.Path("short.jfr");
  const ProcessResult run =
      RunJava(21, {AgentFlag("interval=500us,file=" + path), "Lives", "500",
                   "25000", "4000"});
  const Recording recording = ReadWith(Reader::kJdk25, path);
  const double cpu = ReportedMillis(run);
  const double sampled = Sampled(recording, "burner") / 2;
  CHECK(sampled < 1.05 * cpu);
  // A thread that waits for a processor tends to get it just after a tick, and
  // so meets too few. What that costs must be reported.
  const double waited = ReportedMillis(run, "wall") - cpu;
  CHECK(sampled > 0.95 * cpu - waited);
  CHECK(sampled + Lost(recording) / 2 > 0.95 * cpu);
  // On a busy machine those two allow almost anything, and these do not.
  const BriefThreads threads =
      CountBriefThreads(recording, "burner", std::chrono::microseconds(500));
  const auto started = std::ranges::count_if(
      recording.OfType("jdk.ThreadStart"),
      [](const ReadEvent& event) { return event.Text("thread") == "burner"; });
  CHECK(started > 250);
  CHECK(threads.timed > started * 98 / 100);
  CHECK(threads.under_a_tick <= 1);
}

TEST_CASE("every kind of thread is sampled, and the rest is reported lost") {
  const TempDir dir;
  const std::string path = dir.Path("all.jfr");
  Process jvm(
      JavaCommand(25, {"-XX:+UseG1GC", "EveryThread",
                       Runfile("tests/workloads/libnative_thread.so")}));
  REQUIRE(jvm.ReadLine() == "ready");
  const double before_start = CpuMillis(jvm);
  REQUIRE(Attach(25, jvm, "interval=1ms,file=" + path));
  const double after_start = CpuMillis(jvm);
  jvm.WriteLine("");
  REQUIRE(jvm.ReadLine() == "done");
  const double before_stop = CpuMillis(jvm);
  REQUIRE(Attach(25, jvm, "stop"));
  const double after_stop = CpuMillis(jvm);
  REQUIRE(jvm.Wait().exit_code == 0);

  const Recording recording = ReadWith(Reader::kJdk25, path);
  CHECK_THAT(Sampled(recording, "early"), WithinRel(400, 0.05));
  CHECK_THAT(Sampled(recording, "late"), WithinRel(400, 0.05));
  CHECK(Sampled(recording, "native") > 100);  // It has to be found first.
  CHECK(Sampled(recording, "GC Thread") > 0);
  CHECK(Sampled(recording, "C2 Compiler") > 0);
  const double total = Sampled(recording, "") + Lost(recording);
  CHECK(total > 0.97 * (before_stop - after_start));
  CHECK(total < 1.03 * (after_stop - before_start));
}

TEST_CASE("cputime writes the JDK's CPU-time events on every JDK") {
  const TempDir dir;
  std::vector<std::string> paths;
  for (const int jdk : {8, 11, 17, 21, 25}) {
    paths.push_back(dir.Path(absl::StrCat(jdk, ".jfr")));
    RunJava(jdk, {AgentFlag("cputime,interval=2ms,file=" + paths.back()),
                  "Lives", "200000", "200000", "1"});
  }
  const std::vector<Recording> recordings = ReadAllWith(Reader::kJdk25, paths);
  for (size_t i = 0; i < paths.size(); ++i) {
    CAPTURE(paths[i]);
    CHECK(recordings[i].Count("jdk.ExecutionSample") == 0);
    CHECK_THAT(Sampled(recordings[i], "burner", "jdk.CPUTimeSample"),
               WithinRel(100, 0.1));
  }
  // The events do not depend on the JDK, so one file stands for all.
  CHECK_THAT(RunJfr(25, {"view", "cpu-time-hot-methods", paths[0]}).out,
             ContainsSubstring("Cpu.spin(int)"));
  CHECK_THAT(RunJfr(25, {"view", "cpu-time-statistics", paths[0]}).out,
             ContainsSubstring(absl::StrCat(
                 "Total Samples: ", recordings[0].Count("jdk.CPUTimeSample"))));
}

TEST_CASE("the agent and the JDK's CPU-time sampler are both right together") {
  const bool agent_first = GENERATE(true, false);
  CAPTURE(agent_first);
  const TempDir dir;
  const std::vector<std::string> paths = {dir.Path("ours.jfr"),
                                          dir.Path("theirs.jfr")};
  const std::string ours = "cputime,file=" + paths[0];
  const std::string theirs =
      "-XX:StartFlightRecording:settings=none,+jdk.CPUTimeSample#enabled=true,"
      "+jdk.CPUTimeSample#throttle=10ms,+jdk.CPUTimeSamplesLost#enabled=true,"
      "filename=" +
      paths[1];
  // At launch, agents load before the JDK's recorder starts.
  std::vector<std::string> arguments = {"-Xlog:jfr+startup=off", theirs,
                                        "OnCue"};
  if (agent_first) arguments.insert(arguments.begin(), AgentFlag(ours));
  Process jvm(JavaCommand(25, arguments));
  REQUIRE(jvm.ReadLine() == "ready");
  if (!agent_first) REQUIRE(Attach(25, jvm, ours));
  const ProcessResult run = jvm.Wait();
  REQUIRE(run.exit_code == 0);
  CHECK(run.err.empty());

  for (const Recording& recording : ReadAllWith(Reader::kJdk25, paths)) {
    // Alone or not, the JDK's sampler loses some samples.
    Recording burn;
    for (const ReadEvent& event : recording.events) {
      if (event.thread && event.thread->java_name == "burner") {
        burn.events.push_back(event);
      }
    }
    CHECK(burn.Count("jdk.CPUTimeSample") > 50);
    CHECK_THAT(IntervalsSampled(burn) + Lost(burn), WithinRel(100, 0.05));
  }
}

}  // namespace
}  // namespace jfrw::test
