// The wall clock in the agent and in the preloaded library.

#include <string>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_floating_point.hpp"
#include "tests/samplers/wall/wall_time.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::WithinAbs;
using Catch::Matchers::WithinRel;

TEST_CASE(
    "a JVM's sockets and selectors and sleeps are measured and undisturbed") {
  const int jdk = GENERATE(8, 17, 25);
  CAPTURE(jdk);
  const TempDir dir;
  const std::string path = dir.Path("waits.jfr");
  const ProcessResult run =
      RunJava(jdk, {AgentFlag("event=cpu,lock,wall=10ms,file=" + path), "-cp",
                    Runfile("tests/samplers/wall/waits.jar"), "Waits"});
  const Recording recording = ReadEverywhere(path);
  for (const std::string thread :
       {"sleep", "read", "accept", "select", "pool", "monitor"}) {
    CAPTURE(thread);
    const auto intervals = [&](const char* what) {
      return static_cast<double>(Reported(run.out, thread + what)) / 10'000;
    };
    CHECK_THAT(WallSamplesOf(recording, thread),
               WithinRel(intervals("_life"), 0.1));
    CHECK_THAT(WallSamplesOf(recording, thread, In("waitOnce")),
               WithinRel(intervals("_wait"), 0.1));
    CHECK(WallSamplesOf(recording, thread, IsWaiting) > 0.9 * 150);
  }
  // It falls asleep before the JVM is live.
  CHECK(WallSamplesOf(recording, "Finalizer", In("run")) > 150);
  CHECK(recording.Count("jdk.ExecutionSample") > 0);
}

ProcessResult RunPreloaded(const std::vector<std::string>& command,
                           const std::string& options, const TempDir& dir) {
  return RunOrThrow(
      command,
      {.env = {"LD_PRELOAD=" + Runfile("tools/preload/libjfrw_preload.so"),
               "JFRW_OPTIONS=file=a.jfr," + options},
       .cwd = dir.Path()});
}

TEST_CASE("a native program's sleeps are measured and not cut short") {
  const TempDir dir;
  CHECK(RunPreloaded({Runfile("tests/samplers/wall/sleeper")}, "wall,context",
                     dir)
            .err == "");
  const Recording recording = ReadEverywhere(dir.Path("a.jfr"));
  const auto samples = [&](const char* method, const char* span) {
    return WallSamplesOf(recording, "sleeper", [&](const ReadEvent& event) {
      return In(method)(event) && event.Text("spanNameText") == span;
    });
  };
  CHECK_THAT(samples("InPoll", "first"), WithinAbs(12, 3));
  CHECK_THAT(samples("InSleep", "second"), WithinAbs(8, 3));
}

}  // namespace
}  // namespace jfrw::test
