// What the recording commands do to files, and what they say of them.

#include <csignal>
#include <filesystem>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/support/readers.h"
#include "tests/tools/cli/record/harness.h"

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

TEST_CASE("an earlier recording is moved aside, and a default name is new") {
  const TempDir dir;
  const ProcessOptions there{.cwd = dir.Path()};
  Console jvm(17);
  Expect(0, {"record", "-d", "10ms", "-f", "a.jfr", jvm.pid}, there);
  const std::string earlier = ReadFile(dir.Path("a.jfr"));
  Expect(0, {"record", "-d", "10ms", "-f", "a.jfr", jvm.pid}, there);
  const Names names = List(dir.Path());
  REQUIRE(names.size() == 2);
  CHECK(ReadFile(dir.Path(*names.rbegin())) == earlier);
  CHECK(ReadFile(dir.Path("a.jfr")) != earlier);

  for (int i = 0; i < 4; ++i)
    Expect(0, {"record", "-d", "10ms", jvm.pid}, there);
  CHECK(List(dir.Path()).size() == 6);
  CHECK(jvm.process.Wait().exit_code == 0);
}

TEST_CASE("a file of another kind is refused before anything starts") {
  const TempDir dir;
  const ProcessOptions there{.cwd = dir.Path()};
  Console jvm(17, {AgentFlag("file=own.jfr")}, there);
  for (const std::string name : {"app.jar", "notes.jfr", "notes.html"}) {
    WriteFile(dir.Path(name), "precious");
    const int status = name == "notes.jfr" ? 1 : 2;
    for (const char* command : {"record", "start", "dump", "stop"})
      CHECK_THAT(Expect(status, {command, "-f", name, jvm.pid}, there),
                 ContainsSubstring(name));
    Expect(status, {"record", "-f", name, "--", "touch", "ran"}, there);
    CHECK(ReadFile(dir.Path(name)) == "precious");
  }
  Expect(2, {"record", "-f", "new.png", jvm.pid}, there);
  CHECK(List(dir.Path()).size() == 4);
  CHECK(IsLocked(dir.Path("own.jfr")));
}

TEST_CASE("the file is of the kind that its name says") {
  const TempDir dir;
  const ProcessOptions there{.cwd = dir.Path()};
  Console jvm(17);
  CHECK_THAT(Expect(2, {"start", "-f", "start.html", jvm.pid}, there),
             ContainsSubstring("jfrw stop -f"));
  Expect(0, {"start", "-i", "2ms", "-f", "a.jfr", jvm.pid}, there);
  jvm.Burn();
  Expect(0, {"dump", "-f", "dump.HTML", jvm.pid}, there);
  Expect(0, {"stop", "-f", "stop.collapsed", jvm.pid}, there);

  Process recorder(Jfrw({"record", "-i", "2ms", "-f", "pid.html", jvm.pid}),
                   there);
  Await([&] {
    return Expect(0, {"status", jvm.pid}).starts_with("recording to");
  });
  jvm.Burn();
  recorder.Kill(SIGINT);
  CHECK(recorder.Wait().exit_code == 0);

  // One file shows every process.
  Expect(0,
         Join({"record", "--java", "-i", "2ms", "-f", "forks.collapsed", "--"},
              JavaCommand(17, {"Forks", "1"})),
         there);

  CHECK(List(dir.Path()) == Names{"a.jfr", "dump.HTML", "stop.collapsed",
                                  "pid.html", "forks.collapsed"});
  for (const char* page : {"dump.HTML", "pid.html"}) {
    CHECK_THAT(ReadFile(dir.Path(page)),
               StartsWith("<!doctype html", Catch::CaseSensitive::No) &&
                   ContainsSubstring("burn"));
  }
  CHECK_THAT(ReadFile(dir.Path("stop.collapsed")),
             ContainsSubstring("Console.main;Cpu.burn"));
  CHECK_THAT(ReadFile(dir.Path("forks.collapsed")),
             ContainsSubstring("Forks.main;Forks.parent;") &&
                 ContainsSubstring("Forks.main;Cpu.burn"));
}

TEST_CASE("a file that is taken away is still written, and that is reported") {
  const std::string harm = GENERATE("rm \"$0\"", ": >\"$0\"");
  const bool in_container = GENERATE(false, true);
  if (in_container && !CanMakeContainers())
    SKIP("needs root, namespaces and util-linux");
  CAPTURE(harm, in_container);
  const TempDir root;
  const TempDir dir;
  const std::string path = dir.Path("a.jfr");
  Console jvm = in_container ? Console(root, "") : Console(17);
  Recorder recorder(jvm, path);
  RunOrThrow({"sh", "-c", harm, path});
  Expect(0, {"dump", jvm.pid});
  jvm.Burn();
  CHECK_THAT(Expect(0, {"status", jvm.pid}), ContainsSubstring("removed"));
  recorder.Kill(SIGINT);
  CHECK_THAT(recorder.Finish(1), ContainsSubstring("wrote " + path) &&
                                     ContainsSubstring("was removed, moved,"));
  CHECK(Burning(path) > 0);
}

TEST_CASE("stop reports that the file was taken away") {
  const TempDir dir;
  const std::string path = dir.Path("a.jfr");
  Console jvm(17);
  Expect(0, {"start", "-f", path, jvm.pid});
  fs::remove(path);
  Await([&] { return fs::exists(path); });
  CHECK_THAT(Expect(1, {"stop", jvm.pid}), ContainsSubstring("removed"));
  CHECK_FALSE(IsLocked(path));
}

TEST_CASE("record reports that a command's file was taken away") {
  const TempDir dir;
  const std::string path = dir.Path("a.jfr");
  Process recorder(Jfrw(Join({"record", "-i", "2ms", "-f", path, "--"},
                             JavaCommand(17, {"Console"}))));
  REQUIRE(recorder.ReadLine() == "ready");
  fs::remove(path);
  Await([&] { return fs::exists(path); });
  recorder.WriteLine("burn 200");
  const ProcessResult run = recorder.Wait();
  CHECK(run.exit_code == 1);
  CHECK_THAT(run.err, ContainsSubstring("the recording is incomplete"));
  CHECK(Burning(path) > 0);
}

}  // namespace
}  // namespace jfrw::test
