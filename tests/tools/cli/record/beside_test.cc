// A `jfrw record` beside the recording that a JVM already has. Each is judged
// against what the workload measured while it ran.
#include <algorithm>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_floating_point.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/support/readers.h"
#include "tests/tools/cli/record/harness.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinRel;

constexpr int64_t kMillis = 1'000'000;

struct Truth {
  int64_t rounds = 0;
  int64_t cpu = 0;
  int64_t bytes = 0;
  int64_t waited = 0;
  int64_t slept = 0;
};

// A JVM that runs Rounds.
struct Rounds {
  Rounds(int jdk, const std::string& options)
      : process(JavaCommand(
            jdk, {"-XX:+UseSerialGC", "-Xmn16m", "-XX:TieredStopAtLevel=1",
                  AgentFlag(options), "-cp",
                  absl::StrCat(Runfile("tests/tools/cli/record/rounds.jar"),
                               ":", Runfile("java/jfrw.jar")),
                  "Rounds"})),
        pid(std::to_string(process.pid())) {
    REQUIRE(process.ReadLine() == "ready");
  }

  // Adds the round to the truth of each recording that is running.
  void Work(const std::vector<Truth*>& truths) {
    process.WriteLine("");
    Truth round;
    REQUIRE(std::istringstream(process.ReadLine()) >> round.cpu >>
            round.bytes >> round.waited >> round.slept);
    for (Truth* const each : truths) {
      *each = {each->rounds + 1, each->cpu + round.cpu,
               each->bytes + round.bytes, each->waited + round.waited,
               each->slept + round.slept};
    }
  }

  Process process;
  const std::string pid;
};

std::unique_ptr<Process> Record(const std::string& pid, const std::string& path,
                                const Words& flags) {
  auto command =
      std::make_unique<Process>(Jfrw(Join({"record", "-f", path, pid}, flags)));
  Await([&] { return std::filesystem::exists(path); });
  return command;
}

void Interrupt(Process& command) {
  command.Kill(SIGINT);
  const ProcessResult result = command.Wait();
  CAPTURE(result.err);
  REQUIRE(result.exit_code == 0);
}

struct Intervals {
  int64_t cpu;
  int64_t wall;
  bool virtual_threads;
};

void CheckWhole(const Recording& recording, const Truth& truth,
                Intervals intervals) {
  double cpu = 0;
  double bytes = 0;
  double slept = 0;
  int64_t waited = 0;
  int64_t crunching = 0;
  std::map<std::string, int64_t> waits;
  for (const ReadEvent& event : recording.events) {
    const bool is_virtual = event.thread && event.thread->is_virtual;
    if (event.type == "jdk.ExecutionSample") {
      if (HasMethod(event, "burn")) cpu += static_cast<double>(intervals.cpu);
      if (!HasMethod(event, "crunch")) continue;
      ++crunching;
      CAPTURE(intervals.cpu, event.start_nanos);
      REQUIRE(is_virtual == intervals.virtual_threads);
      REQUIRE(HasMethod(event, "runWorker") != intervals.virtual_threads);
      REQUIRE(event.Int("spanId") == 3);
    } else if (event.type == "profiler.WallClockSample") {
      if (HasMethod(event, "nap"))
        slept += static_cast<double>(event.Int("samples") * intervals.wall);
    } else if (event.type == "jdk.ObjectAllocationSample") {
      if (HasMethod(event, "allocate"))
        bytes += static_cast<double>(event.Int("weight"));
    } else if (event.type == "jdk.JavaMonitorEnter") {
      for (const char* const method : {"enterMonitor", "takeLock"}) {
        if (!HasMethod(event, method)) continue;
        ++waits[absl::StrCat(method, is_virtual ? " virtual" : "")];
        waited += event.duration_nanos;
      }
    }
  }
  CHECK_THAT(cpu, WithinRel(static_cast<double>(truth.cpu), 0.15));
  // At least 1,500 samples, so that is over 5 standard errors.
  CHECK_THAT(bytes, WithinRel(static_cast<double>(truth.bytes), 0.2));
  if (intervals.virtual_threads)
    CHECK_THAT(slept, WithinRel(static_cast<double>(truth.slept), 0.2));
  CHECK(crunching > 0);
  CHECK(waits.size() == 4);
  for (const auto& [kind, count] : waits) {
    CAPTURE(kind);
    CHECK(count >= 5 * truth.rounds);
  }
  CHECK(waited <= truth.waited);
}

TEST_CASE("two recordings each have their own totals, whichever ends first") {
  const auto [jdk, first_follows_virtual_threads] =
      GENERATE(table<int, bool>({{21, true}, {25, false}}));
  CAPTURE(jdk);
  const TempDir dir;
  const std::vector<std::string> paths = {
      dir.Path("always.jfr"), dir.Path("inside.jfr"), dir.Path("outlasts.jfr")};
  Rounds jvm(jdk, absl::StrCat("event=cpu,interval=5ms,wall=20ms,lock=0,alloc="
                               "128k,context,",
                               first_follows_virtual_threads ? "vthreads," : "",
                               "file=", paths[0]));
  const Words closer = {"-e",      "cpu", "-i",        "1ms",
                        "--wall",  "5ms", "--lock",    "0",
                        "--alloc", "64k", "--context", "--vthreads"};
  Truth always;
  Truth inside;
  Truth outlasts;
  jvm.Work({&always});
  auto command = Record(jvm.pid, paths[1], closer);
  jvm.Work({&always, &inside});
  Interrupt(*command);
  jvm.Work({&always});
  command = Record(jvm.pid, paths[2], closer);
  Expect(0, {"stop", jvm.pid});
  jvm.Work({&outlasts});
  Interrupt(*command);
  REQUIRE(jvm.process.Wait().exit_code == 0);

  const auto recordings = ReadAllWith(Reader::kJdk25, paths);
  CheckWhole(recordings[0], always,
             {5 * kMillis, 20 * kMillis, first_follows_virtual_threads});
  CheckWhole(recordings[1], inside, {kMillis, 5 * kMillis, true});
  CheckWhole(recordings[2], outlasts, {kMillis, 5 * kMillis, true});
}

TEST_CASE("commands go to the recording that start began") {
  Console jvm(17);
  const TempDir dir;
  const std::string always = dir.Path("always.jfr");
  const std::string closer = dir.Path("closer.jfr");
  Recorder command(jvm, closer, {"--jfrsync"});
  Expect(0, {"start", "-i", "2ms", "--jfrsync", "-f", always, jvm.pid});
  CHECK_THAT(Expect(0, {"status", jvm.pid}),
             Catch::Matchers::StartsWith("recording to " + always) &&
                 ContainsSubstring("also recording to " + closer));
  CHECK_THAT(Expect(1, {"record", "-f", dir.Path("third.jfr"), jvm.pid}),
             ContainsSubstring("at most two"));
  jvm.Burn();
  command.Kill(SIGINT);
  command.Finish();

  // It takes another name, as for any file that is being written.
  Expect(0, {"record", "-d", "100ms", "-f", always, jvm.pid});
  CHECK(IsLocked(always));
  jvm.Burn();
  Expect(0, {"stop", jvm.pid});
  CHECK(Expect(0, {"status", jvm.pid}) == "no recording is running\n");
  CHECK(List(dir.Path()).size() == 3);

  const auto recordings = ReadAllWith(Reader::kJdk25, {always, closer});
  CHECK(Burning(recordings[1]) > 0);
  CHECK(Burning(recordings[0]) > Burning(recordings[1]));
  for (const Recording& each : recordings)
    CHECK(each.Count("jdk.GCConfiguration") > 0);
}

TEST_CASE("a repository takes one of a JVM's recordings at a time") {
  const TempDir dir;
  Console jvm(25, {AgentFlag("repository=" + dir.Path())});
  CHECK_THAT(Expect(1, {"record", "--repository", dir.Path() + "/", jvm.pid}),
             ContainsSubstring("give this one a file or another folder"));
}

TEST_CASE("the advice on ending perf's map leaves a recording running") {
  const TempDir dir;
  const Console jvm(25);
  Expect(0, {"start", "-f", dir.Path("app.jfr"), jvm.pid});
  CHECK_THAT(Expect(0, {"start", "--perfmap", jvm.pid}),
             ContainsSubstring("jfrw stop --perfmap " + jvm.pid));
  Expect(0, {"stop", "--perfmap", jvm.pid});
  CHECK(std::filesystem::remove("/tmp/perf-" + jvm.pid + ".map"));
  CHECK_THAT(Expect(0, {"status", jvm.pid}),
             ContainsSubstring("recording to") && !ContainsSubstring("map"));
}

}  // namespace
}  // namespace jfrw::test
