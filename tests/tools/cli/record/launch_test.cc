// `jfrw record -- COMMAND`, where the command is more than one plain process.

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/tools/cli/record/harness.h"

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

// Records a shell script, whose arguments are the command of a Console JVM.
Words RecordScript(const Words& flags, const std::string& script) {
  return Join(Join(Join({"record", "-i", "2ms"}, flags),
                   {"--", "sh", "-c", script, "sh"}),
              JavaCommand(17, {"Console"}));
}

Words RecordingsIn(const TempDir& dir) {
  Words paths;
  for (const std::string& name : List(dir.Path()))
    if (name.ends_with(".jfr")) paths.push_back(dir.Path(name));
  return paths;
}

void CheckBurning(const TempDir& dir, size_t files) {
  const Words paths = RecordingsIn(dir);
  REQUIRE(paths.size() == files);
  for (const Recording& each : ReadAllWith(Reader::kJdk25, paths))
    CHECK(Burning(each) > 0);
}

// Runs `work` in the background once the file "go" exists, or in a minute.
std::string Daemon(const std::string& work) {
  return "(for i in $(seq 120); do [ -e go ] && break; sleep 0.5; done; " +
         work + "; : >ended) >log 2>&1 &";
}

void RunDaemon(const TempDir& dir) {
  WriteFile(dir.Path("go"), "");
  Await([&] { return fs::exists(dir.Path("ended")); });
}

TEST_CASE("a JVM that starts after its script has ended is recorded") {
  const TempDir dir;
  CHECK_THAT(Expect(0,
                    RecordScript({"--java", "-f", "a.jfr"},
                                 Daemon("echo burn 200 | \"$@\"")),
                    {.cwd = dir.Path()}),
             ContainsSubstring("left processes running") &&
                 !ContainsSubstring("wrote"));
  RunDaemon(dir);
  CHECK_THAT(ReadFile(dir.Path("log")), ContainsSubstring("done"));
  CheckBurning(dir, 1);
}

TEST_CASE("a native daemon that outlives its script is recorded") {
  const TempDir dir;
  Expect(0,
         RecordScript({"-f", "%p.jfr"},
                      Daemon("sh -c 'echo $$ >pid; exec seq 20000000' "
                             ">/dev/null")),
         {.cwd = dir.Path()});
  RunDaemon(dir);
  CHECK_THAT(ReadFile(dir.Path("log")), !ContainsSubstring("ld.so"));
  const int pid = std::stoi(ReadFile(dir.Path("pid")));
  CHECK_FALSE(SamplesOf(ReadWith(Reader::kJdk25,
                                 dir.Path(std::to_string(pid) + ".jfr")),
                        "seq")
                  .empty());
}

TEST_CASE("JVMs that inherit the agent each run, and have their own file") {
  const TempDir dir;
  const Words flags = GENERATE(Words{}, Words{"--java"});
  CAPTURE(flags);
  const std::string said =
      Expect(0,
             Join(Join({"record", "-i", "2ms", "-f", "a.jfr"}, flags),
                  Join({"--"}, JavaCommand(17, {"Forks", "2"}))),
             {.cwd = dir.Path()});
  CheckBurning(dir, 3);
  for (const std::string& path : RecordingsIn(dir))
    CHECK_THAT(said, ContainsSubstring("wrote " + path + "\n"));
}

TEST_CASE("a second agent with other options is ignored, with a warning") {
  const TempDir dir;
  Console jvm(17, {AgentFlag("file=a.jfr"), AgentFlag("file=b.jfr")},
              {.cwd = dir.Path()});
  CHECK_THAT(jvm.process.Wait().err, ContainsSubstring("given twice"));
  CHECK(List(dir.Path()) == Names{"a.jfr"});
}

TEST_CASE("a launcher is known under any name") {
  const TempDir dir;
  for (const std::string tool : {"java", "javac"}) {
    fs::create_symlink(JdkTool(17, tool), dir.Path(tool + "17"));
    Expect(
        0,
        {"record", "-f", tool + ".jfr", "--", "./" + tool + "17", "-version"},
        {.cwd = dir.Path()});
  }
  const auto read = ReadAllWith(Reader::kJdk25, RecordingsIn(dir));
  REQUIRE(read.size() == 2);
  for (const Recording& each : read)
    CHECK(each.Count("jdk.JVMInformation") == 1);
}

TEST_CASE("a JVM is recorded after its script has given up root's rights") {
  if (!CanMakeContainers()) SKIP("needs root, namespaces and util-linux");
  const TempDir dir;
  fs::permissions(dir.Path(), fs::perms::owner_all);
  // The other user must be able to read the JDK.
  const std::string java =
      "unshare --mount sh -c 'mount --bind \"$0/../..\" /mnt && cd / && exec "
      "setpriv --reuid 54321 --regid 54321 --clear-groups "
      "/mnt/lib/jvm/bin/java -XX:-UsePerfData -version' " +
      JdkHome(17);
  const bool as_daemon = GENERATE(false, true);
  CAPTURE(as_daemon);
  const std::string said = Expect(
      0,
      RecordScript({"--java", "-f", "a.jfr"}, as_daemon ? Daemon(java) : java),
      {.env = {"TMPDIR=" + dir.Path()}, .cwd = dir.Path()});
  if (as_daemon) RunDaemon(dir);
  INFO(said);
  CHECK(
      ReadWith(Reader::kJdk25, dir.Path("a.jfr")).Count("jdk.JVMInformation") ==
      1);
}

TEST_CASE("unpacked libraries are safe from other users, and do not pile up") {
  // Root skips a TMPDIR that other users cannot reach.
  std::string base = "/tmp/unpack-XXXXXX";
  REQUIRE(mkdtemp(base.data()) != nullptr);
  fs::permissions(base, fs::perms::all | fs::perms::sticky_bit);
  const TempDir dir;
  const auto library = [&] {
    const ProcessResult run = RunOrThrow(
        Jfrw({"record", "-f", "a.jfr", "--", "printenv", "LD_PRELOAD"}),
        {.env = {"TMPDIR=" + base}, .cwd = dir.Path()});
    return fs::path(run.out.substr(0, run.out.find(' ')));
  };
  const std::string usual =
      base + "/jfrw-libraries-" + std::to_string(geteuid());
  fs::create_directory_symlink(dir.Path(), usual);
  const fs::path first = library();
  const fs::path folder = first.parent_path();
  CHECK(folder.string().starts_with(usual + "-"));
  CHECK(fs::status(folder).permissions() == fs::perms{0711});
  CHECK((fs::status(first).permissions() & fs::perms::all) == fs::perms{0755});

  const auto size = fs::file_size(first);
  fs::resize_file(first, 100);
  for (int i = 0; i < 40; ++i)
    WriteFile(folder / ("older." + std::to_string(i) + ".so"), "");
  CHECK(library() == first);
  CHECK(fs::file_size(first) == size);
  CHECK(List(folder).size() == 16);
  CHECK(List(base).size() == 2);
  fs::remove_all(base);
}

TEST_CASE("a recording that a kill cut short says so, and no other does") {
  const TempDir dir;
  const std::string name = GENERATE("a.jfr", "a.jfr.zst");
  const ProcessOptions there{.cwd = dir.Path()};
  CHECK_THAT(
      Expect(128 + SIGKILL, RecordScript({"-f", name}, "kill -9 $$"), there),
      ContainsSubstring(name + "; it was cut short"));
  CHECK_THAT(Expect(0, RecordScript({"-f", name}, ":"), there),
             ContainsSubstring("wrote ") && !ContainsSubstring("cut short"));
}

TEST_CASE(
    "a native command gets advice if it names java, or asks for too much") {
  const TempDir dir;
  const std::string file = dir.Path("app.jfr");
  CHECK_THAT(
      Expect(0, {"record", "-f", file, "--", "sh", "-c", ": bin/java -jar a"}),
      ContainsSubstring("add --java"));
  CHECK_THAT(Expect(0, {"record", "-f", file, "--", "sh", "-c", ": A.java"}),
             !ContainsSubstring("add --java"));
  CHECK_THAT(
      Expect(2, {"record", "-e", "cpu-clock,wall", "-f", file, "--", "true"}),
      ContainsSubstring("wall goes with -e cpu"));
}

}  // namespace
}  // namespace jfrw::test
