// jfrw.Context and jfrw.Profiler, in JVMs that get the agent in each way.

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

std::vector<std::string> UserCommand(int jdk, std::vector<std::string> flags) {
  flags.insert(flags.end(), {"-XX:TieredStopAtLevel=1", "-cp",
                             absl::StrCat(Runfile("tests/java/api_users.jar"),
                                          ":", Runfile("java/jfrw.jar")),
                             "ApiUser"});
  return JavaCommand(jdk, flags);
}

std::string Ask(Process& jvm, const std::string& line) {
  jvm.WriteLine(line);
  return jvm.ReadLine();
}

// Every sample in `method` has that context, which is none if `span` is 0.
void CheckContext(const Recording& recording, const std::string& method,
                  int64_t span, const std::string& name) {
  CAPTURE(method);
  int count = 0;
  for (const ReadEvent& sample : recording.OfType("jdk.ExecutionSample")) {
    if (!HasMethod(sample, method)) continue;
    ++count;
    REQUIRE(sample.Int("spanId") == span);
    REQUIRE(sample.Int("traceIdHi") == (span == 0 ? 0 : -1));
    REQUIRE(sample.Int("traceIdLo") == (span == 0 ? 0 : INT64_MIN));
    REQUIRE(sample.Text("spanNameText") == name);
  }
  CHECK(count > 0);
}

void CheckContexts(const Recording& recording) {
  const std::string route = "GET /café/😀";
  std::string cut;
  while (cut.size() < 254) cut += "é";
  CheckContext(recording, "withNewName", 1, route);
  CheckContext(recording, "withKnownName", 2, route);
  CheckContext(recording, "fromEarlyCopy", 3, "early copy");
  CheckContext(recording, "fromLateCopy", 4, "late copy");
  CheckContext(recording, "withoutName", 5, "<null>");
  CheckContext(recording, "withLongName", 6, cut);
  CheckContext(recording, "withForgottenName", 7, route);
  CheckContext(recording, "afterClear", 0, "<null>");
}

TEST_CASE("the jar loads its own agent once, and leaves no file behind") {
  const TempDir dir;
  const TempDir temporary;
  const int jdk = GENERATE(8, 11);
  Process jvm(UserCommand(jdk, {"-Djava.io.tmpdir=" + temporary.Path()}),
              {.cwd = dir.Path()});
  REQUIRE(jvm.ReadLine() == "ready");
  CHECK(Ask(jvm, "agents") == "0");
  CHECK(Ask(jvm, "intervall=1ms") ==
        "java.lang.IllegalArgumentException: unknown option \"intervall\"; did "
        "you mean \"interval\"?");
  CHECK_THAT(Ask(jvm, "start,file"),
             StartsWith("java.lang.IllegalArgumentException: option file"));
  CHECK_THAT(Ask(jvm, "stop"),
             StartsWith("java.lang.IllegalStateException: no recording"));
  CHECK(std::filesystem::is_empty(temporary.Path()));

  REQUIRE(Ask(jvm, " Start, context, interval=10ms, file=café.jfr").empty());
  CHECK_THAT(Ask(jvm, "copy status"), StartsWith("recording to "));
  CHECK(Ask(jvm, "agents") == "1");
  REQUIRE(Ask(jvm, "contexts") == "done");
  REQUIRE(Ask(jvm, "dump,file=dump.jfr").empty());
  // The installed agent hands its commands to the one from the jar. Java 8's
  // jcmd cannot load it.
  CHECK((jdk == 8 ? Ask(jvm, "stop").empty() : Attach(jdk, jvm, "stop")));
  CHECK(Ask(jvm, "status") == "no recording is running");
  const ProcessResult result = jvm.Wait();
  CHECK(result.exit_code == 0);
  CHECK(result.err.empty());
  CHECK(std::filesystem::exists(dir.Path("café.jfr")));
  CheckContexts(ReadWith(Reader::kJdk25, dir.Path("dump.jfr")));
}

TEST_CASE("the jar uses an agent from the launch or from a later attach") {
  const bool at_launch = GENERATE(true, false);
  CAPTURE(at_launch);
  const int jdk = at_launch ? 21 : 25;
  const TempDir dir;
  const std::string options = "context,interval=10ms,file=" + dir.Path("a.jfr");
  Process jvm(
      UserCommand(jdk, {at_launch ? AgentFlag(options) : "-Dno.agent"}));
  REQUIRE(jvm.ReadLine() == "ready");
  if (!at_launch) REQUIRE(Attach(jdk, jvm, options));
  REQUIRE(Ask(jvm, "contexts") == "done");
  REQUIRE(Ask(jvm, "virtual") == "done");
  CHECK_THAT(Ask(jvm, "start"), ContainsSubstring("a.jfr is running"));
  CHECK(Ask(jvm, "stop").empty());
  CHECK(Ask(jvm, "agents") == "1");
  const ProcessResult result = jvm.Wait();
  CHECK(result.exit_code == 0);
  CHECK(result.err.empty());  // Java 24 and later warn of native access.

  const Recording recording = ReadWith(Reader::kJdk25, dir.Path("a.jfr"));
  CheckContexts(recording);
  CheckContext(recording, "onVirtualThread", 8, "virtual");
  CheckContext(recording, "onOtherVirtualThread", 0, "<null>");
}

TEST_CASE("the extension turns context on, unless the options turn it off") {
  const TempDir dir;
  WriteFile(dir.Path("jfrw-otel-1.0.jar"), "");
  const bool is_named = GENERATE(true, false);
  CAPTURE(is_named);
  Process jvm(UserCommand(17, {AgentFlag("file=launch.jfr")}),
              {.env = {"OTEL_JAVAAGENT_EXTENSIONS=other.jar" +
                       (is_named ? ", " + dir.Path() : "")},
               .cwd = dir.Path()});
  REQUIRE(jvm.ReadLine() == "ready");
  REQUIRE(Ask(jvm, "extension") == "done");
  for (const char* next : {"file=later.jfr", "file=off.jfr, Context = no"}) {
    REQUIRE(Ask(jvm, "stop").empty());
    REQUIRE(Ask(jvm, next).empty());
  }
  const bool warned =
      jvm.Wait().err.find("add the option context") != std::string::npos;
  CHECK(warned == !is_named);
  const auto has_context = [&](const std::string& name) {
    return ReadFile(dir.Path(name)).find("traceIdLo") != std::string::npos;
  };
  CHECK(has_context("launch.jfr") == is_named);
  CHECK(has_context("later.jfr"));
  CHECK(!has_context("off.jfr"));
}

TEST_CASE("a temporary folder that cannot be used is named") {
  const TempDir dir;
  Process jvm(UserCommand(17, {"-Djava.io.tmpdir=" + dir.Path("missing")}));
  REQUIRE(jvm.ReadLine() == "ready");
  CHECK_THAT(Ask(jvm, "status"),
             ContainsSubstring("cannot load the agent through " +
                               dir.Path("missing")));
  CHECK(Ask(jvm, "contexts") == "done");
}

}  // namespace
}  // namespace jfrw::test
