// What a recording of a real JVM holds.

#include <algorithm>
#include <chrono>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_floating_point.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;
using Catch::Matchers::WithinRel;

constexpr char kWorker[] = "worker with a long name \u00e9\U0001F600";

size_t ChunkCount(const std::string& path) {
  const std::string summary = RunJfr(25, {"summary", path}).out;
  return std::stoul(summary.substr(summary.find("Chunks:") + 7));
}

TEST_CASE("three methods get their shares, in one chunk and in many") {
  const auto [jdk, chunked] = GENERATE(
      table<int, bool>({{17, false}, {17, true}, {25, false}, {25, true}}));
  CAPTURE(jdk, chunked);
  const TempDir dir;
  const std::string path = dir.Path("split.jfr");
  RunJava(jdk, {AgentFlag("interval=5ms,file=" + path +
                          (chunked ? ",chunktime=100ms" : "")),
                "Split", "1500"});
  CHECK((ChunkCount(path) > 1) == chunked);

  const auto samples = SamplesOf(ReadEverywhere(path), kWorker);
  CHECK_THAT(samples.size() * 5, WithinRel(1500, 0.05));
  const auto share = [&](const char* method) {
    return static_cast<double>(std::ranges::count_if(
               samples,
               [&](const auto& each) { return HasMethod(each, method); })) /
           static_cast<double>(samples.size());
  };
  CHECK_THAT(share("half"), WithinAbs(0.5, 0.04));
  CHECK_THAT(share("third"), WithinAbs(0.3, 0.04));
  CHECK_THAT(share("fifth"), WithinAbs(0.2, 0.04));
  for (const ReadEvent& sample : samples) {
    const auto half =
        std::ranges::find(sample.stack, "half", &ReadFrame::method);
    if (half == sample.stack.end() || half == sample.stack.begin()) continue;
    REQUIRE(half->class_name == "Split");
    REQUIRE(half->descriptor == "(J)V");
    REQUIRE(half->line == 6);
  }
}

TEST_CASE("samples of javac add up to its thread's CPU time") {
  const int jdk = GENERATE(17, 25);
  CAPTURE(jdk);
  const TempDir dir;
  const std::string path = dir.Path("javac.jfr");
  const ProcessResult run =
      RunJava(jdk, {AgentFlag("file=" + path), "Javac", dir.Path(),
                    "com/sun/org/apache/xpath"});
  const auto samples = SamplesOf(ReadEverywhere(path), "javac");
  CHECK_THAT(static_cast<double>(samples.size()) * 10e6,
             WithinRel(static_cast<double>(Reported(run.out, "cpu")), 0.05));
  CHECK(std::ranges::none_of(
      samples, [](const auto& each) { return each.stack.empty(); }));
  CHECK(std::ranges::any_of(samples, [](const auto& each) {
    return HasMethod(each, "attribClass");
  }));
}

TEST_CASE("a recording has what Mission Control's pages and rules need") {
  const TempDir dir;
  const std::string path = dir.Path("split.jfr");
  Process jvm(JavaCommand(
      25, {"-Dmark=1", AgentFlag("file=" + path), "Split", "1200"}));
  const pid_t pid = jvm.pid();
  const ProcessResult run = jvm.Wait();
  REQUIRE(run.exit_code == 0);
  CHECK(run.err.empty());
  const Recording recording = ReadWith(Reader::kJdk25, path);

  const ReadEvent information = recording.OfType("jdk.JVMInformation").at(0);
  CHECK(information.Int("pid") == pid);
  CHECK(information.Text("javaArguments") == "Split 1200");
  CHECK_THAT(information.Text("jvmArguments"), ContainsSubstring("-Dmark=1"));
  CHECK_THAT(information.Text("jvmVersion"), ContainsSubstring("JRE (25"));
  const ReadEvent active = recording.OfType("jdk.ActiveRecording").at(0);
  CHECK(active.Text("destination") == path);
  CHECK(information.Int("jvmStartTime") <= active.Int("recordingStart"));
  CHECK(information.Int("jvmStartTime") >
        active.Int("recordingStart") - 60'000);

  for (const char* type : {"jdk.ThreadStart", "jdk.ThreadEnd"}) {
    CHECK(std::ranges::count_if(recording.OfType(type), [](const auto& each) {
            return each.Text("thread") == kWorker;
          }) == 1);
  }
  CHECK(recording.OfType("jdk.CPULoad").at(0).Double("jvmUser") > 0);
  CHECK(std::ranges::any_of(
      recording.OfType("jdk.ThreadCPULoad"), [](const auto& each) {
        return each.thread->os_name == kWorker && each.Double("user") > 0;
      }));
  CHECK(JmcRules(path).at("MethodProfiling").severity != "NA");
}

TEST_CASE("threads' ends are written once beside virtual threads on JDK 21") {
  const TempDir dir;
  Process jvm(JavaCommand(
      21, {"Carriers", Runfile("tests/workloads/libnative_thread.so")}));
  REQUIRE(jvm.ReadLine() == "ready");
  REQUIRE(Attach(21, jvm, "start,file=" + dir.Path("a.jfr")));
  REQUIRE(jvm.Wait().exit_code == 0);
  const Recording recording = ReadWith(Reader::kJdk25, dir.Path("a.jfr"));
  for (const std::string name : {"before", "first", "after"}) {
    CAPTURE(name);
    CHECK(std::ranges::count_if(recording.OfType("jdk.ThreadEnd"),
                                [&](const auto& each) {
                                  return each.Text("thread") == name;
                                }) == 1);
  }
  CHECK(SamplesOf(recording, "after").size() >= 5);
}

TEST_CASE("a native thread keeps its timer when it detaches") {
  const TempDir dir;
  RunJava(17, {AgentFlag("start,file=" + dir.Path("a.jfr")), "Callbacks",
               Runfile("tests/workloads/libnative_thread.so")});
  const Recording recording = ReadWith(Reader::kJdk25, dir.Path("a.jfr"));
  // While it is attached it has a Java name, for a share of its 100 samples
  // that depends on the machine.
  const int64_t id = SamplesOf(recording, "native").at(0).thread->os_id;
  CHECK(std::ranges::count_if(recording.OfType("jdk.ExecutionSample"),
                              [&](const ReadEvent& each) {
                                return each.thread->os_id == id;
                              }) >= 90);
}

}  // namespace
}  // namespace jfrw::test
