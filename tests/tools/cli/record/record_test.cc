// The record, start, stop, dump and status commands, against real JVMs.

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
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

TEST_CASE("record profiles a running JVM for the time given") {
  Console jvm(GENERATE(8, 17, 25));
  const TempDir dir;
  jvm.process.WriteLine("burn 60000");
  CHECK_THAT(
      Expect(0, {"record", "-d", "700ms", "-i", "1ms", "-f", "%p.jfr", jvm.pid},
             {.cwd = dir.Path()}),
      ContainsSubstring("wrote ") && ContainsSubstring(jvm.pid + ".jfr"));
  CHECK(Expect(0, {"status", jvm.pid}) == "no recording is running\n");
  jvm.process.Kill(SIGTERM);
  jvm.process.Wait();
  CHECK(List(dir.Path()) == Names{jvm.pid + ".jfr"});
  CHECK(Burning(dir.Path(jvm.pid + ".jfr")) > 0);
}

TEST_CASE("recordings are started, copied and stopped, each on its own clock") {
  Console jvm(25);
  const TempDir dir;
  const std::string first = dir.Path("first, 1.jfr");
  const std::string copy = dir.Path("copy.jfr");
  const std::string second = dir.Path("second.jfr");
  CHECK(Expect(0, {"status", jvm.pid}) == "no recording is running\n");
  CHECK_THAT(Expect(1, {"stop", jvm.pid}), ContainsSubstring("no recording"));
  Expect(0, {"start", "-i", "2ms", "-f", first, jvm.pid});
  jvm.Burn();
  CHECK_THAT(Expect(0, {"status", jvm.pid}),
             ContainsSubstring("recording to " + first));

  for (const std::string& path : {first, second}) {
    CHECK_THAT(Expect(1, {"start", "-f", path, jvm.pid}),
               ContainsSubstring("end it with stop first"));
  }
  CHECK(List(dir.Path()).size() == 1);

  Expect(0, {"dump", "-f", copy, jvm.pid});
  jvm.Burn();
  Expect(0, {"stop", "-f", first, jvm.pid});
  CHECK_THAT(Expect(1, {"dump", jvm.pid}), ContainsSubstring("no recording"));

  Expect(0,
         {"start", "--clock", "boottime", "-i", "2ms", "-f", second, jvm.pid});
  jvm.Burn();
  Expect(0, {"stop", "-f", dir.Path("second.jfr.zst"), jvm.pid});
  CHECK(ReadFile(second + ".zst").starts_with("\x28\xB5\x2F\xFD"));
  CHECK_THAT(Expect(0, {"record", "-d", "100ms", "--lock", "1h", "-f",
                        dir.Path("locks.jfr"), jvm.pid}),
             ContainsSubstring("no lock contention"));
  CHECK(jvm.process.Wait().err.empty());

  CHECK(List(dir.Path()).size() == 5);
  const auto read = ReadAllWith(Reader::kJdk25, {copy, first, second});
  CHECK(Burning(read[0]) > 0);
  CHECK(Burning(read[1]) > Burning(read[0]));
  CHECK(Burning(read[2]) > 0);
  CHECK(absl::StrContains(ReadFile(second), "boottime"));
  CHECK_FALSE(absl::StrContains(ReadFile(first), "boottime"));
}

TEST_CASE("the agent that a JVM was launched with is the one that answers") {
  const TempDir dir;
  const std::string own = dir.Path("own.jfr");
  Console jvm(17, {AgentFlag("interval=2ms,file=" + own)});
  jvm.Burn();
  CHECK_THAT(Expect(0, {"status", jvm.pid}), ContainsSubstring(own));
  Expect(0, {"stop", "-f", dir.Path("copy.jfr"), jvm.pid});
  Expect(0, {"start", "-i", "2ms", "-f", dir.Path("next.jfr"), jvm.pid});
  jvm.Burn();
  CHECK(jvm.process.Wait().exit_code == 0);
  for (const Recording& each : ReadAllWith(
           Reader::kJdk25, {own, dir.Path("copy.jfr"), dir.Path("next.jfr")}))
    CHECK(Burning(each) > 0);
}

TEST_CASE("the recording is kept whichever side ends first") {
  const TempDir dir;
  const Words paths = {dir.Path("interrupted.jfr"), dir.Path("orphaned.jfr"),
                       dir.Path("exited.jfr"), dir.Path("killed.jfr")};
  Console jvm(17);
  Recorder interrupted(jvm, paths[0]);
  jvm.Burn();
  interrupted.Kill(SIGINT);
  CHECK_THAT(interrupted.Finish(), ContainsSubstring("wrote " + paths[0]));
  CHECK(Expect(0, {"status", jvm.pid}) == "no recording is running\n");

  Recorder orphaned(jvm, paths[1]);
  jvm.Burn();
  orphaned.Kill(SIGKILL);
  // No other command may be needed to end it.
  Await([&] { return !IsLocked(paths[1]); });
  CHECK(Expect(0, {"status", jvm.pid}) == "no recording is running\n");

  Recorder exited(jvm, paths[2]);
  jvm.Burn();
  CHECK(jvm.process.Wait().exit_code == 0);
  exited.Finish();

  Console doomed(17);
  Recorder killed(doomed, paths[3]);
  doomed.Burn();
  Expect(0, {"dump", doomed.pid});
  doomed.process.Kill(SIGKILL);
  CHECK_THAT(killed.Finish(), ContainsSubstring("the JVM has ended") &&
                                  ContainsSubstring("cut short"));
  fs::remove("/tmp/.java_pid" + doomed.pid);

  for (const Recording& each : ReadAllWith(Reader::kJdk25, paths))
    CHECK(Burning(each) > 0);
}

TEST_CASE("a recording that cannot be written is a failure") {
  const TempDir dir;
  Process jvm(Join({"sh", "-c", "ulimit -f 64; exec \"$@\"", "sh"},
                   JavaCommand(17, {"-XX:-UsePerfData", "Console"})));
  REQUIRE(jvm.ReadLine() == "ready");
  jvm.WriteLine("burn 60000");
  CHECK_THAT(Expect(1, {"record", "-d", "1", "-i", "1ms", "--flush", "10ms",
                        "--chunktime", "10ms", "-f", dir.Path("out.jfr"),
                        absl::StrCat(jvm.pid())}),
             ContainsSubstring("File too large"));
  jvm.Kill(SIGTERM);
  jvm.Wait();
}

TEST_CASE("a JVM in a container writes our file, and keeps nothing of ours") {
  if (!CanMakeContainers()) SKIP("needs root, namespaces and util-linux");
  const std::string setup =
      GENERATE("", "mount -o remount,noexec /tmp",
               "printf precious >/tmp/victim; chmod 666 /tmp/victim; ln -s "
               "victim /tmp/.java_pid1; chown -h 54321 /tmp/.java_pid1");
  INFO(setup);
  const TempDir root;
  const TempDir dir;
  const std::string path = dir.Path("out.jfr");
  Console jvm(root, setup);
  REQUIRE_FALSE(fs::exists(jvm.Inside(dir.Path())));
  Names expected = List(jvm.Inside("/tmp"));
  expected.insert(".java_pid1");  // The JVM's own.
  Recorder recorder(jvm, path);
  jvm.Burn();
  recorder.Kill(SIGINT);
  recorder.Finish();
  jvm.Burn(0);
  CHECK(List(jvm.Inside("/tmp")) == expected);
  CHECK(List(jvm.Inside("/dev/shm")).empty());
  if (expected.contains("victim"))
    CHECK(ReadFile(jvm.Inside("/tmp/victim")) == "precious");
  struct stat file{};
  REQUIRE(stat(path.c_str(), &file) == 0);
  CHECK(file.st_uid == geteuid());
  CHECK(Burning(path) > 0);
}

TEST_CASE("a container's unusable /tmp is named, and its links not followed") {
  if (!CanMakeContainers()) SKIP("needs root, namespaces and util-linux");
  const auto [setup, message] = GENERATE(table<std::string, std::string>({
      {"mount -o remount,ro /tmp", "cannot create /tmp/"},
      {"mount -o remount,noexec /tmp; mount -o remount,noexec /dev/shm",
       "/tmp is mounted noexec"},
      {"umount /tmp; rmdir /tmp; ln -s dev/shm /tmp",
       "cannot open /tmp of process"},
      {"ln -s ../dev/shm/new /tmp/.attach_pid1",
       "/tmp/.attach_pid1 of process"},
      {"ln -s ../dev/shm/victim /tmp/.attach_pid1",
       "/tmp/.attach_pid1 of process"},
  }));
  INFO(setup);
  const TempDir root;
  const TempDir dir;
  Console jvm(
      root,
      "printf precious >/dev/shm/victim; chmod 666 /dev/shm/victim; " + setup);
  const Names before = List(jvm.Inside("/tmp"));
  CHECK_THAT(Expect(1, {"start", "-f", dir.Path("out.jfr"), jvm.pid}),
             ContainsSubstring(message));
  jvm.Burn(0);
  CHECK(List(dir.Path()).empty());
  CHECK(List(jvm.Inside("/tmp")) == before);
  CHECK(List(jvm.Inside("/dev/shm")) == Names{"victim"});
  CHECK(ReadFile(jvm.Inside("/dev/shm/victim")) == "precious");
}

TEST_CASE("another user's link at the output path is refused") {
  const TempDir dir;
  const std::string link = dir.Path("out.jfr");
  const std::string recording = std::string("FLR") + '\0' + "precious";
  WriteFile(dir.Path("victim"), recording);
  fs::create_symlink("victim", link);
  if (lchown(link.c_str(), 54321, 54321) != 0) SKIP("needs root");
  Console jvm(17);
  CHECK_THAT(Expect(1, {"start", "-f", link, jvm.pid}),
             ContainsSubstring("another user's symbolic link"));
  CHECK(ReadFile(dir.Path("victim")) == recording);
  CHECK(List(dir.Path()).size() == 2);
}

TEST_CASE("a process that is not a JVM is never signalled") {
  const TempDir dir;
  Process sleeper({"sleep", "60"});
  const std::string pid = absl::StrCat(sleeper.pid());
  for (const char* command : {"record", "stop", "status"})
    CHECK_THAT(Expect(1, {command, pid}, {.cwd = dir.Path()}),
               ContainsSubstring("is not a JVM"));
  sleeper.Kill(SIGTERM);
  CHECK(sleeper.Wait().signal == SIGTERM);
  CHECK(List(dir.Path()).empty());
}

TEST_CASE("a JVM that SIGQUIT would kill is attached to without it") {
  const TempDir dir;
  Console jvm(17, {"-Xrs"});
  Expect(0, {"record", "-d", "10ms", "-f", dir.Path("out.jfr"), jvm.pid});
  CHECK(jvm.process.Wait().exit_code == 0);
}

TEST_CASE("a command is recorded from its start, and its status passed on") {
  const TempDir dir;
  const ProcessOptions there{.cwd = dir.Path()};
  const auto burn = [&](const Words& words) {
    Process run(Jfrw(Join({"record", "-i", "2ms"}, words)), there);
    run.WriteLine("burn 200");
    return run.Wait().exit_code;
  };
  CHECK(burn(Join({"-f", "java.jfr", "--"}, JavaCommand(25, {"Console"}))) ==
        0);
  WriteFile(dir.Path("script"), "#!/bin/sh\n\"$@\"\nexit 7\n");
  fs::permissions(dir.Path("script"), fs::perms::owner_all);
  CHECK(burn(Join({"--java", "-f", "it's a script.jfr", "--", "./script"},
                  JavaCommand(8, {"Console"}))) == 7);
  Expect(1,
         Join({"record", "-f", "failed.jfr", "--"},
              JavaCommand(17, {"NoSuchClass"})),
         there);

  std::string numbers;
  for (uint64_t i = 0; i < 200'000; ++i) absl::StrAppend(&numbers, i * i);
  WriteFile(dir.Path("numbers"), numbers);
  CHECK_THAT(Expect(0,
                    {"record", "-i", "1ms", "-f", "gzip.jfr", "--", "gzip",
                     "-9", "numbers"},
                    there),
             ContainsSubstring("wrote "));
  Expect(1, {"record", "-f", "failed.jfr", "--", "gzip", "missing"}, there);
  Expect(128 + SIGTERM,
         {"record", "-f", "failed.jfr", "--", "sh", "-c", "kill $$"}, there);
  Expect(127, {"record", "--", "./missing"}, there);

  const auto read = ReadAllWith(
      Reader::kJdk25, {dir.Path("java.jfr"), dir.Path("it's a script.jfr"),
                       dir.Path("gzip.jfr")});
  CHECK(Burning(read[0]) > 0);
  CHECK(Burning(read[1]) > 0);
  CHECK_FALSE(SamplesOf(read[2], "gzip").empty());
}

TEST_CASE("mistakes in usage exit with 2") {
  const std::string pid = absl::StrCat(getpid());
  const std::vector<Words> mistakes = {{},
                                       {"recrod"},
                                       {"record"},
                                       {"record", "--"},
                                       {"record", "java"},
                                       {"record", pid, pid},
                                       {"record", pid, "--", "true"},
                                       {"record", "-d", "soon", pid},
                                       {"record", pid, "-d"},
                                       {"record", "-x", pid},
                                       {"record", "--java", pid},
                                       {"record", "--intervall", "1ms", pid},
                                       {"record", "--clock", "sundial", pid},
                                       {"record", "--stop", pid},
                                       {"record", "-i", "1ms,stop", pid},
                                       {"start", "0"},
                                       {"start", pid, "-f"},
                                       {"stop", "-d", "1", pid},
                                       {"status", "-f", "x", pid},
                                       {"dump"}};
  for (const Words& words : mistakes) CHECK_FALSE(Expect(2, words).empty());
}

}  // namespace
}  // namespace jfrw::test
