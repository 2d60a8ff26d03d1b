// Starting, stopping and getting it wrong, at launch and in a running JVM.

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_floating_point.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinRel;

void Tell(Process& console, const std::string& command) {
  console.WriteLine(command);
  REQUIRE(console.ReadLine() == "done");
}

TEST_CASE("a mistake at launch stops the JVM and spares the old recording") {
  const auto [options, message] = GENERATE(table<std::string, std::string>({
      {"intervall=1ms",
       R"(unknown option "intervall"; did you mean "interval"?)"},
      {"interval=fast", R"(interval="fast" is not a time)"},
      {"signal=9", "signal 9 cannot carry samples"},
      {"stop", "at launch, write start"},
      {"maxage=1h", "add repository=DIR"},
      {"log=old.jfr", "give the log another name"},
  }));
  const TempDir dir;
  const std::string path = dir.Path("old.jfr");
  WriteFile(path, "precious");
  const ProcessResult run = Run(
      JavaCommand(25, {AgentFlag("file=" + path + "," + options), "Console"}),
      {.cwd = dir.Path()});
  CHECK(run.exit_code != 0);
  CHECK_THAT(run.out, !ContainsSubstring("ready"));
  CHECK_THAT(run.err, ContainsSubstring(message));
  CHECK(std::ranges::count(run.err, '\n') == 1);
  CHECK(ReadFile(path) == "precious");
}

TEST_CASE("the program does not count our threads among its own") {
  const TempDir dir;
  Process jvm(
      JavaCommand(17, {AgentFlag("file=" + dir.Path("a.jfr")), "Console"}));
  REQUIRE(jvm.ReadLine() == "ready");
  Tell(jvm, "burn 1000");
  jvm.WriteLine("count");
  CHECK(jvm.ReadLine() == "1");
}

TEST_CASE("with no options the recording is named after the process") {
  const TempDir dir;
  Process jvm(JavaCommand(17, {"-agentpath:" + AgentPath(), "Console"}),
              {.cwd = dir.Path()});
  const std::string prefix = absl::StrCat("jfrw-", jvm.pid(), "-20");
  REQUIRE(jvm.Wait().exit_code == 0);
  const std::filesystem::path file =
      *std::filesystem::directory_iterator(dir.Path());
  CHECK(file.filename().string().starts_with(prefix));
  CHECK(ReadWith(Reader::kJdk17, file).Count("jdk.JVMInformation") == 1);
}

TEST_CASE("a running JVM is recorded twice, and outlives every mistake") {
  const int jdk = GENERATE(17, 25);
  CAPTURE(jdk);
  const TempDir dir;
  const std::string first = dir.Path("first.jfr");
  const std::string second = dir.Path("second.jfr");
  Process jvm(JavaCommand(jdk, {"Console"}));
  REQUIRE(jvm.ReadLine() == "ready");
  const std::string jcmd =
      absl::StrCat("jcmd ", jvm.pid(), " JVMTI.agent_load");

  CHECK_FALSE(Attach(jdk, jvm, "start,event=cpu", /*quoted=*/false));
  CHECK_FALSE(Attach(jdk, jvm, "stop"));
  REQUIRE(Attach(jdk, jvm, "start,file=" + first));
  CHECK_FALSE(Attach(jdk, jvm, "start,file=" + first));
  Tell(jvm, "burn 500");
  CHECK(Attach(jdk, jvm, "status"));
  CHECK(Attach(jdk, jvm, "stop"));
  Tell(jvm, "burn 200");
  REQUIRE(Attach(jdk, jvm, "start,clock=boottime,file=" + second));
  Tell(jvm, "rename a new and longer name");
  Tell(jvm, "burn 1000");
  const ProcessResult run = jvm.Wait();

  CHECK(run.exit_code == 0);
  CHECK_THAT(run.err, ContainsSubstring(jcmd) &&
                          ContainsSubstring(R"('"start,event=..."')") &&
                          ContainsSubstring("no recording is running") &&
                          ContainsSubstring("end it with stop first") &&
                          ContainsSubstring("recording to " + first + " for"));
  const auto recordings = ReadAllWith(Reader::kJdk25, {first, second});
  const auto samples = SamplesOf(recordings[0], "main");
  CHECK_THAT(samples.size() * 10, WithinRel(500, 0.1));
  CHECK(samples.at(0).thread->java_id > 0);
  CHECK(recordings[1].OfType("jfrw.Clock").at(0).Text("name") == "boottime");
  CHECK_FALSE(SamplesOf(recordings[1], "a new and longer name").empty());
}

TEST_CASE("a recording is dumped on request, at stop and at exit") {
  const TempDir dir;
  Process jvm(
      JavaCommand(25, {AgentFlag("repository=r/%p,maxsize=10m,maxage=1h,"
                                 "file=unused.jfr"),
                       "Console"}),
      {.cwd = dir.Path()});
  const std::string repository = dir.Path(absl::StrCat("r/", jvm.pid()));
  REQUIRE(jvm.ReadLine() == "ready");
  Tell(jvm, "burn 200");
  CHECK(Attach(25, jvm, "dump,file=early.jfr"));
  CHECK_FALSE(Attach(25, jvm, "stop,file=missing/late.jfr"));
  Tell(jvm, "burn 200");
  CHECK(Attach(25, jvm, "stop,file=late.jfr"));
  CHECK_FALSE(Attach(25, jvm, "start,repository=r,file=missing/exit.jfr"));
  REQUIRE(Attach(25, jvm, "start,file=own.jfr"));
  CHECK(Attach(25, jvm, "stop,file=own.jfr"));
  REQUIRE(Attach(25, jvm, "start,repository=r,file=exit.jfr"));
  Tell(jvm, "burn 200");
  const ProcessResult run = jvm.Wait();

  CHECK(run.exit_code == 0);
  CHECK_THAT(run.err, ContainsSubstring("directory; the recording goes on"));
  CHECK_FALSE(std::filesystem::is_empty(repository));
  CHECK_FALSE(std::filesystem::exists(dir.Path("unused.jfr")));
  const auto read = ReadAllWith(
      Reader::kJdk25,
      {dir.Path("early.jfr"), dir.Path("late.jfr"), dir.Path("exit.jfr")});
  CHECK_FALSE(SamplesOf(read[0], "main").empty());
  CHECK(SamplesOf(read[1], "main").size() > SamplesOf(read[0], "main").size());
  CHECK_FALSE(SamplesOf(read[2], "main").empty());
  const ReadEvent active = read[1].OfType("jdk.ActiveRecording").at(0);
  CHECK(active.Int("maxSize") == 10 << 20);
  CHECK(active.Int("maxAge") == 3'600'000);
}

TEST_CASE(
    "a dump at stop spares what another program put in the file's place") {
  const bool is_new_file = GENERATE(false, true);
  const TempDir dir;
  Process jvm(
      JavaCommand(25, {AgentFlag("repository=r,file=own.jfr"), "Console"}),
      {.cwd = dir.Path()});
  REQUIRE(jvm.ReadLine() == "ready");
  const std::string own = dir.Path("own.jfr");
  std::string theirs = "someone else's notes";
  if (is_new_file) {
    REQUIRE(Attach(25, jvm, "dump,file=theirs.jfr"));
    theirs = ReadFile(dir.Path("theirs.jfr"));
    std::filesystem::rename(dir.Path("theirs.jfr"), own);
  } else {
    std::ofstream(own, std::ios::in) << theirs;
  }
  CHECK(Attach(25, jvm, "stop,file=late.jfr"));
  CHECK(jvm.Wait().exit_code == 0);
  REQUIRE(std::filesystem::exists(own));
  CHECK(ReadFile(own).starts_with(theirs));
}

TEST_CASE("a recording ends by itself at its timeout") {
  const TempDir dir;
  const std::string path = dir.Path("short.jfr");
  const std::string log = dir.Path("log");
  Process jvm(JavaCommand(
      25,
      {AgentFlag("timeout=300ms,loglevel=info,file=" + path + ",log=" + log),
       "Console"}));
  REQUIRE(jvm.ReadLine() == "ready");
  while (!absl::StrContains(ReadFile(log), "wrote " + path))
    Tell(jvm, "burn 20");
  const std::string finished = ReadFile(path);
  Tell(jvm, "burn 100");
  CHECK(jvm.Wait().exit_code == 0);
  CHECK(ReadFile(path) == finished);
  CHECK(ReadWith(Reader::kJdk25, path).Count("jdk.JVMInformation") == 1);
}

}  // namespace
}  // namespace jfrw::test
