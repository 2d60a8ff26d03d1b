// Starting, stopping and exiting, on each JDK and collector.

#include <filesystem>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "catch2/catch_approx.hpp"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/samplers/jvm/alloc/steps.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string Start(const std::string& path) {
  return "start,alloc=2k,live,file=" + path;
}

void CheckKeptAndChurned(const Strings& paths) {
  const std::vector<Recording> recordings = ReadAllWith(Reader::kJdk25, paths);
  for (size_t i = 0; i < paths.size(); ++i) {
    CAPTURE(paths[i]);
    CHECK(Arrays(recordings[i], kSample, "churn") == kArrays);
    CHECK(Arrays(recordings[i], kOld, "keep") == kArrays);
    CHECK(Arrays(recordings[i], kOld, "churn") == 0);
    CHECK(Arrays(recordings[i], kOld, "exhaustHeap") == 0);
  }
}

TEST_CASE("only what is reachable is live at the exit, on every collector") {
  const TempDir dir;
  Strings paths;
  // With no ending, main() returns.
  for (const auto& [jdk, collector, ending] : {std::tuple{11, "G1", "halt"},
                                               {11, "Parallel", "exit"},
                                               {17, "Shenandoah", "exit"},
                                               {17, "Z", ""},
                                               {21, "Serial", "halt"},
                                               {21, "Z", "exit"},
                                               {25, "G1", ""},
                                               {25, "Parallel", "halt"},
                                               {25, "Shenandoah", ""},
                                               {25, "Z", "exit"}}) {
    CAPTURE(jdk, collector, ending);
    paths.push_back(dir.Path(absl::StrCat(jdk, collector, ending, ".jfr")));
    Strings steps = {"keep", "plugin", "exhaust", "churn"};
    if (*ending != 0) steps.emplace_back(ending);
    const ProcessResult result =
        RunJava(jdk, Steps({AgentFlag(Start(paths.back())), "-Xcheck:jni",
                            absl::StrCat("-XX:+Use", collector, "GC")},
                           steps));
    CHECK(Reported(result.out, "unloaded") == 1);
    CHECK_THAT(result.out, !ContainsSubstring("WARNING in native"));
    CHECK_THAT(result.err, !ContainsSubstring("garbage"));
  }
  paths.push_back(dir.Path("no-explicit-gc.jfr"));
  RunJava(17, Steps({AgentFlag(Start(paths.back())), "-XX:+UseG1GC",
                     "-XX:+DisableExplicitGC"},
                    {"keep", "churn"}));
  CheckKeptAndChurned(paths);
}

TEST_CASE("a JVM that cannot collect says so, and still writes its objects") {
  const TempDir dir;
  const Strings paths = {dir.Path("epsilon.jfr"), dir.Path("halted.jfr")};
  CHECK_THAT(RunJava(17, Steps({AgentFlag(Start(paths[0])),
                                "-XX:+UnlockExperimentalVMOptions",
                                "-XX:+UseEpsilonGC"},
                               {"keep"}))
                 .err,
             ContainsSubstring("ignores our request to collect"));
  CHECK_THAT(
      RunJava(21, Steps({AgentFlag(Start(paths[1])), "-XX:+UseShenandoahGC"},
                        {"keep", "halt"}))
          .err,
      ContainsSubstring("the JVM halted"));
  for (const Recording& recording : ReadAllWith(Reader::kJdk25, paths))
    CHECK(Arrays(recording, kOld, "keep") == kArrays);
}

TEST_CASE(
    "each of several recordings has its own objects, beside other events") {
  const TempDir dir;
  Strings paths;
  for (const int jdk : {11, 25}) {
    Strings steps;
    for (const char* others : {"", ",event=cpu,wall,lock,vthreads", ""}) {
      paths.push_back(dir.Path(absl::StrCat(paths.size(), ".jfr")));
      steps.insert(steps.end(), {Start(paths.back()) + others, "keep", "churn",
                                 "stop", "churn"});
    }
    CHECK(RunJava(jdk, Steps({}, steps)).out.empty());
  }
  CheckKeptAndChurned(paths);
}

TEST_CASE("a recording goes on after a stop that cannot write its dump") {
  const TempDir dir;
  const std::string path = dir.Path("app.jfr");
  CHECK_THAT(RunJava(21, Steps({}, {Start(path), "keep", "stop,file=/dev/full",
                                    "churn", "stop"}))
                 .out,
             ContainsSubstring("the recording goes on"));
  CheckKeptAndChurned({path});
}

TEST_CASE("a thread can attach while every object is sampled") {
  const TempDir dir;
  for (const int jdk : {11, 17}) {
    // The launcher attaches its thread again to destroy the JVM.
    const std::string path = dir.Path(absl::StrCat(jdk, ".jfr"));
    RunJava(jdk, {AgentFlag("start,alloc=1,file=" + path), "-version"});
    CHECK(ReadWith(Reader::kJdk25, path).Count(kSample) > 0);
  }
}

TEST_CASE("a timeout collects, and writes what is live") {
  const TempDir dir;
  const std::string path = dir.Path("app.jfr");
  const std::string log = dir.Path("log");
  Process jvm(JavaCommand(
      17, Steps({AgentFlag(absl::StrCat(Start(path),
                                        ",timeout=1,loglevel=info,log=", log)),
                 "-XX:+UseZGC"},
                {"keep", "churn", "pause"})));
  jvm.ReadLine();
  const absl::Time deadline = absl::Now() + absl::Minutes(1);
  while (ReadFile(log).find("wrote") == std::string::npos &&
         absl::Now() < deadline)
    absl::SleepFor(absl::Milliseconds(20));
  CHECK_THAT(ReadFile(log), ContainsSubstring("wrote"));
  CHECK(jvm.Wait().exit_code == 0);
  // On a slow machine the time may end in any step.
  const Recording recording = ReadWith(Reader::kJdk25, path);
  CHECK(Arrays(recording, kOld, "keep") + 1 >=
        Arrays(recording, kSample, "keep"));
  CHECK(Arrays(recording, kOld, "churn") <= 2);
}

TEST_CASE("threads that predate an attach count from its start") {
  const TempDir dir;
  Strings paths;
  for (const int jdk : {17, 25}) {
    paths.push_back(dir.Path(absl::StrCat(jdk, ".jfr")));
    // Each allocates a quarter of the gap that the JVM has drawn for it.
    Process jvm(JavaCommand(jdk, Steps({}, {"waiters", "pause", "go"})));
    jvm.ReadLine();
    REQUIRE(Attach(jdk, jvm, "start,alloc=2k,file=" + paths.back()));
    CHECK(jvm.Wait().exit_code == 0);
  }
  for (const Recording& recording : ReadAllWith(Reader::kJdk25, paths)) {
    std::vector<ReadEvent> events = recording.OfType(kSample);
    std::erase_if(events, [](const ReadEvent& event) {
      return event.thread.value().java_name != "waiter";
    });
    // 10% is 8 standard errors.
    CHECK(Bytes(events) == Catch::Approx(100 * (128 << 10)).epsilon(0.1));
  }
}

TEST_CASE("JDK 8 is refused before the output is touched") {
  const TempDir dir;
  const std::string path = dir.Path("app.jfr");
  const ProcessResult result =
      Run(JavaCommand(8, {AgentFlag("start,alloc,file=" + path), "-version"}));
  CHECK(result.exit_code != 0);
  CHECK_THAT(result.err, ContainsSubstring("need JDK 11 or later"));
  CHECK_FALSE(std::filesystem::exists(path));
}

TEST_CASE("the heap sampler is left to another agent, and freed for one") {
  const TempDir dir;
  const std::string path = dir.Path("app.jfr");
  Process jvm(JavaCommand(21, Steps({}, {Start(dir.Path("first.jfr")), "stop",
                                         "pause", Start(path)})));
  jvm.ReadLine();
  REQUIRE(AttachLibrary(21, jvm, AsyncProfilerPath(), "\"start,event=alloc\""));
  CHECK_THAT(jvm.Wait().out,
             ContainsSubstring("another agent holds the JVM's heap sampler"));
  CHECK_FALSE(std::filesystem::exists(path));
}

}  // namespace
}  // namespace jfrw::test
