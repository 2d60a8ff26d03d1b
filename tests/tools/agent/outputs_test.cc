// What the agent does with its output when things go wrong around it.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tests/support/files.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

void Burn(Process& console, int millis) {
  console.WriteLine(absl::StrCat("burn ", millis));
  REQUIRE(console.ReadLine() == "done");
}

// Until the file has a name that only a sample of that work brings.
void BurnUntilFlushed(Process& console, const std::string& path) {
  do {
    Burn(console, 100);
  } while (!fs::exists(path) || !absl::StrContains(ReadFile(path), "burn"));
}

TEST_CASE("an output that cannot be opened at launch costs one line") {
  const auto [options, message] = GENERATE(table<std::string, std::string>({
      {"file=missing/a.jfr", R"(missing/a.jfr": No such file or directory)"},
      {"file=app.jar", "is not a recording"},
      {"file=.", "Is a directory"},
      {"repository=app.jar/r", "Not a directory"},
      {"file=a.jfr,log=missing/log", "cannot write the log"},
      {"file=a.jfr,log=app.jar,loglevel=warn", "it is not a text file"},
  }));
  const TempDir dir;
  const std::string jar("PK\3\4\0\0", 6);
  WriteFile(dir.Path("app.jar"), jar);
  const ProcessResult run = Run(
      JavaCommand(17, {AgentFlag(options), "Console"}), {.cwd = dir.Path()});
  CHECK(run.exit_code == 0);
  CHECK(run.out == "ready\n");
  CHECK_THAT(run.err, ContainsSubstring(message));
  CHECK(std::ranges::count(run.err, '\n') == 1);
  CHECK(ReadFile(dir.Path("app.jar")) == jar);
}

TEST_CASE("the recording of a crash outlives a loop of failed starts") {
  const TempDir dir;
  const std::string path = dir.Path("app.jfr");
  const std::string agent = AgentFlag("file=" + path);
  Process jvm(JavaCommand(17, {agent, "Console"}));
  REQUIRE(jvm.ReadLine() == "ready");
  BurnUntilFlushed(jvm, path);
  jvm.Kill(SIGKILL);
  jvm.Wait();
  const std::string crashed = ReadFile(path);
  for (int i = 0; i < 12; ++i)
    REQUIRE(Run(JavaCommand(17, {agent, "-Xmx1k", "Console"})).exit_code != 0);
  CHECK(ReadFile(dir.Path("app.old-1.jfr")) == crashed);
  CHECK(std::distance(fs::directory_iterator(dir.Path()), {}) < 9);
}

TEST_CASE("JVMs that share a name each keep their samples, however they end") {
  const TempDir dir;
  const auto command =
      JavaCommand(17, {AgentFlag("repository=r/%p,file=app.jfr"), "Console"});
  Process first(command, {.cwd = dir.Path()});
  REQUIRE(first.ReadLine() == "ready");
  Process second(command, {.cwd = dir.Path()});
  REQUIRE(second.ReadLine() == "ready");
  const std::string other =
      dir.Path(absl::StrCat("app.", second.pid(), ".jfr"));
  const int64_t pids[] = {first.pid(), second.pid()};
  Burn(first, 100);
  BurnUntilFlushed(second, other);
  // As -XX:+ExitOnOutOfMemoryError does, this runs no code of ours.
  second.Kill(SIGKILL);
  CHECK_THAT(second.Wait().err, ContainsSubstring("this one goes to"));
  CHECK(first.Wait().exit_code == 0);
  const auto read = ReadAllWith(Reader::kJdk25, {dir.Path("app.jfr"), other});
  for (size_t i = 0; i < read.size(); ++i)
    CHECK(read[i].OfType("jdk.JVMInformation").at(0).Int("pid") == pids[i]);
  CHECK_FALSE(SamplesOf(read[0], "main").empty());
}

TEST_CASE("compression leaves memory for the timers of 500 threads") {
  const TempDir dir;
  Process jvm(
      JavaCommand(17, {"-XX:+UseParallelGC", "-XX:ParallelGCThreads=500",
                       "-XX:-UseDynamicNumberOfGCThreads",
                       AgentFlag("file=" + dir.Path("a.jfr.zst")), "Console"}));
  REQUIRE(jvm.ReadLine() == "ready");
  const std::string timers = absl::StrCat("/proc/", jvm.pid(), "/timers");
  // Each timer has four lines there.
  for (int tries = 0; std::ranges::count(ReadFile(timers), '\n') < 4L * 500;
       ++tries) {
    REQUIRE(tries < 100);
    Burn(jvm, 100);
  }
  CHECK(jvm.Wait().err.empty());
}

TEST_CASE("status tells that the output was removed") {
  const TempDir dir;
  const std::string path = dir.Path("app.jfr");
  Process jvm(JavaCommand(17, {AgentFlag("file=" + path), "Console"}));
  REQUIRE(jvm.ReadLine() == "ready");
  fs::remove(path);
  BurnUntilFlushed(jvm, path);
  REQUIRE(Attach(17, jvm, "status"));
  CHECK_THAT(jvm.Wait().err,
             ContainsSubstring("was removed; the recording goes on") &&
                 ContainsSubstring("1 time while recording"));
  const Recording recording = ReadEverywhere(path);
  CHECK(recording.Count("jdk.JVMInformation") == 1);
  CHECK_FALSE(SamplesOf(recording, "main").empty());
}

}  // namespace

}  // namespace jfrw::test
