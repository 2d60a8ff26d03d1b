// Which processes are attached to, and that the others are unaffected.

#include <csignal>
#include <filesystem>
#include <list>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/support/jdks.h"
#include "tests/tools/cli/record/harness.h"

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

std::string Own(const std::string& name) {
  return Runfile("tests/tools/cli/record/" + name);
}

std::string RecordBriefly(int status, const std::string& pid) {
  const TempDir dir;
  const std::string said =
      Expect(status, {"record", "-d", "10ms", pid}, {.cwd = dir.Path()});
  CHECK(List(dir.Path()).size() == (status == 0 ? 1 : 0));
  return said;
}

TEST_CASE("a program that embeds HotSpot is signalled only through its JVM") {
  const auto [mode, status, message] =
      GENERATE(table<std::string, int, std::string>({
          {"none", 1, "no JVM is running in it"},
          {"handler", 1, "has taken SIGQUIT from its JVM"},
          {"plain", 0, "wrote "},
          {"sigwait", 0, "wrote "},
      }));
  CAPTURE(mode);
  Process host({Own("embedder"), JdkHome(17) + "/lib/server/libjvm.so", mode});
  REQUIRE(host.ReadLine() == "ready");
  const std::string pid = std::to_string(host.pid());
  const std::string said = RecordBriefly(status, pid);
  const ProcessResult run = host.Wait();
  fs::remove("/tmp/.java_pid" + pid);
  CHECK_THAT(said, ContainsSubstring(message));
  CHECK(run.exit_code == 0);
  CHECK(run.out == "ready\n");
}

TEST_CASE("a JVM that forbids attaching is refused, however it was told") {
  const std::string flag = "-XX:+DisableAttachMechanism";
  const std::string no_counters = "-XX:-UsePerfData";
  const auto [jdk, flags, env] = GENERATE_COPY(table<int, Words, Words>({
      {8, {flag}, {}},
      {25, {"@arguments"}, {}},  // Removed below, so only hsperfdata has it.
      {17, {no_counters, flag}, {}},
      {17, {no_counters, "@arguments"}, {}},
      {17, {no_counters, "-XX:Flags=flags"}, {}},
      {17, {no_counters}, {"JAVA_TOOL_OPTIONS=-Da=b '" + flag + "'"}},
  }));
  CAPTURE(jdk, flags, env);
  const TempDir dir;
  WriteFile(dir.Path("arguments"), "# Hardening\r\"" + flag + "\"\r\n");
  WriteFile(dir.Path("flags"), "+DisableAttachMechanism\n");
  Console jvm(jdk, flags, {.env = env, .cwd = dir.Path()});
  if (jdk == 25) fs::remove(dir.Path("arguments"));
  CHECK_THAT(RecordBriefly(1, jvm.pid), ContainsSubstring(flag));
  jvm.Burn(20);
}

TEST_CASE("that flag does not count if it is overridden or the program's") {
  Process jvm(
      JavaCommand(17, {"-XX:-UsePerfData", "-XX:-DisableAttachMechanism",
                       "Console", "-XX:+DisableAttachMechanism"}),
      {.env = {"JAVA_TOOL_OPTIONS=-XX:+DisableAttachMechanism"}});
  REQUIRE(jvm.ReadLine() == "ready");
  RecordBriefly(0, std::to_string(jvm.pid()));
  CHECK(jvm.Wait().out == "ready\n");
}

TEST_CASE("a JVM that is only just starting is waited for") {
  const int jdk = GENERATE(8, 17, 25);
  CAPTURE(jdk);
  // Without class data sharing or a compiler, it takes attach requests long
  // before it is live.
  Process jvm(Join({"sh", "-c", "sleep 0.05; exec \"$@\"", "sh"},
                   JavaCommand(jdk, {"-Xshare:off", "-Xint", "Console"})));
  RecordBriefly(0, std::to_string(jvm.pid()));
  const ProcessResult run = jvm.Wait();
  CHECK(run.out == "ready\n");
  CHECK_THAT(run.err, !ContainsSubstring("jfrw:"));
}

TEST_CASE("commands that attach at once cause no thread dump") {
  const TempDir dir;
  Console jvm(17);
  std::list<Process> commands;
  for (int i = 0; i < 4; ++i)
    commands.emplace_back(Jfrw({"start", jvm.pid}),
                          ProcessOptions{.cwd = dir.Path()});
  int started = 0;
  for (Process& command : commands) started += command.Wait().exit_code == 0;
  CHECK(started == 1);
  CHECK(jvm.process.Wait().out == "ready\n");
  CHECK(List(dir.Path()).size() == 1);
}

TEST_CASE("a stopped JVM is not left a signal") {
  Console jvm(17);
  jvm.process.Kill(SIGSTOP);
  Await([&] {
    return ReadFile("/proc/" + jvm.pid + "/stat").find(") T ") !=
           std::string::npos;
  });
  CHECK_THAT(RecordBriefly(1, jvm.pid), ContainsSubstring("is stopped"));
  jvm.process.Kill(SIGCONT);
  jvm.Burn(20);
}

TEST_CASE("OpenJ9 is refused by name, and runs") {
  // It is known by its library's name, so any library stands in for that.
  const TempDir dir;
  const std::string library = dir.Path("libj9vm29.so");
  fs::copy_file(Own("libdeny_connect.so"), library);
  Console jvm(17, {AgentFlag("file=" + dir.Path("a.jfr"))},
              {.env = {"LD_PRELOAD=" + library}});
  CHECK_THAT(RecordBriefly(1, jvm.pid), ContainsSubstring("is OpenJ9"));
  jvm.Burn(20);
  CHECK_THAT(jvm.process.Wait().err, ContainsSubstring("is OpenJ9"));
  CHECK_FALSE(fs::exists(dir.Path("a.jfr")));
}

TEST_CASE("a policy that forbids the agent's connection is named") {
  Console jvm(GENERATE(8, 25), {},
              {.env = {"LD_PRELOAD=" + Own("libdeny_connect.so")}});
  CHECK_THAT(RecordBriefly(1, jvm.pid),
             ContainsSubstring("could not connect back to jfrw: Permission") &&
                 ContainsSubstring("SELinux") && ContainsSubstring("jcmd"));
  jvm.Burn(20);
  CHECK(jvm.process.Wait().exit_code == 0);
}

TEST_CASE("the running agent answers after its file has been replaced") {
  const TempDir dir;
  const std::string path = dir.Path("a.jfr");
  const std::string agent = dir.Path("1.0/libjfrw_agent.so");
  fs::create_directory(dir.Path("1.0"));
  fs::create_directory_symlink("1.0", dir.Path("current"));
  fs::copy_file(AgentPath(), agent);
  Console jvm(17, {"-agentpath:" + dir.Path("current/libjfrw_agent.so") +
                   "=interval=2ms,file=" + path});
  fs::remove(agent);
  if (GENERATE(true, false)) fs::copy_file(AgentPath(), agent);
  jvm.Burn();
  CHECK_THAT(Expect(0, {"status", jvm.pid}), ContainsSubstring(path));
  Expect(0, {"stop", jvm.pid});
  CHECK_FALSE(IsLocked(path));
  CHECK(Burning(path) > 0);
  CHECK(jvm.process.Wait().exit_code == 0);
}

}  // namespace
}  // namespace jfrw::test
