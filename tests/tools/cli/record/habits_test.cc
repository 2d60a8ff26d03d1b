// What async-profiler's users type.
#include <algorithm>
#include <csignal>
#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/tools/cli/record/harness.h"
#include "tools/cli/ps/java_command.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

Words Split(const std::string& line) {
  return absl::StrSplit(line, ' ', absl::SkipEmpty());
}

// PID, USER, CONTAINER, RECORDING, NAME and the command's words.
Words RowOf(const std::string& pid) {
  const Words lines = absl::StrSplit(Expect(0, {"ps", pid}), '\n');
  REQUIRE(lines.size() == 3);
  return Split(lines[1]);
}

auto IsPage() { return StartsWith("<!doctype html", Catch::CaseSensitive::No); }

// A jar that runs Console, under a name that no other test's JVM has.
std::string MakeJar(const TempDir& dir) {
  std::string name = absl::StrCat(
      "shop-", std::filesystem::path(dir.Path()).filename().string(), ".jar");
  std::filesystem::copy_file(Runfile("tests/workloads/workloads.jar"),
                             dir.Path("lib.jar"));
  WriteFile(dir.Path("manifest"), "Main-Class: Console\nClass-Path: lib.jar\n");
  RunOrThrow({JdkHome(17) + "/bin/jar", "cfm", name, "manifest"},
             {.cwd = dir.Path()});
  return name;
}

TEST_CASE("-o and the name choose the output, and flame's flags shape it") {
  const TempDir dir;
  const ProcessOptions there{.cwd = dir.Path()};
  Console jvm(17);
  Expect(0, {"start", "-o", "jfr", "-i", "2ms", "-f", "a.jfr", jvm.pid}, there);
  jvm.Burn();
  const auto dump = [&](const std::string& flags) {
    return RunOrThrow(Jfrw(Join({"dump", jvm.pid}, Split(flags))), there).out;
  };
  CHECK_THAT(dump("-o collapsed"), ContainsSubstring("Console.main;Cpu.burn"));
  CHECK_THAT(dump("-O FlameGraph"), IsPage() && ContainsSubstring("burn"));
  CHECK_THAT(dump("-o collapsed -X NoSuch.frame"),
             ContainsSubstring("Cpu.burn"));
  const std::string kept = dump("-o collapsed -I Cpu.burn");
  CHECK_FALSE(kept.empty());
  for (const std::string_view line :
       absl::StrSplit(kept, '\n', absl::SkipEmpty()))
    CHECK_THAT(std::string(line), ContainsSubstring("Cpu.burn"));
  CHECK_THAT(dump("-o collapsed -t -I Cpu.burn"), StartsWith("[main"));
  CHECK_THAT(dump("-o collapsed --reverse"),
             ContainsSubstring("Cpu.burn;Console.main"));
  CHECK_THAT(dump("-o collapsed --lines"), ContainsSubstring("Console.main:"));
  CHECK_THAT(dump("-o flamegraph --title -a,b"), ContainsSubstring("\"-a,b\""));
  CHECK_THAT(dump("-o flamegraph"), ContainsSubstring("\"Process " + jvm.pid));
  CHECK(dump("-o collapsed -f stacks.out").empty());
  CHECK_THAT(ReadFile(dir.Path("stacks.out")), ContainsSubstring(";Cpu.burn"));
  CHECK(List(dir.Path()) == Names{"a.jfr", "stacks.out"});
  Expect(0, {"stop", jvm.pid});

  // -i is the interval and -I a pattern, and the command may be left out.
  Process recorder(Jfrw({"-i", "2ms", "-I", "Cpu.burn", "--minwidth", "0.1",
                         "-f", "b.html", jvm.pid}),
                   there);
  Await([&] {
    return Expect(0, {"status", jvm.pid}).starts_with("recording to");
  });
  jvm.Burn();
  recorder.Kill(SIGINT);
  CHECK(recorder.Wait().exit_code == 0);
  CHECK_THAT(ReadFile(dir.Path("b.html")),
             IsPage() && ContainsSubstring("burn"));
  CHECK(List(dir.Path()) == Names{"a.jfr", "stacks.out", "b.html"});
}

TEST_CASE("a command keeps stdout to itself") {
  const TempDir dir;
  const ProcessResult run =
      RunOrThrow(Jfrw(Join({"record", "-i", "1ms", "-o", "collapsed", "--"},
                           JavaCommand(17, {"Console"}))),
                 {.cwd = dir.Path()});
  CHECK(run.out == "ready\n");
  const Names names = List(dir.Path());
  REQUIRE(names.size() == 1);
  CHECK(names.begin()->ends_with(".collapsed"));
}

TEST_CASE("a bare number is an amount unless it has to be the pid") {
  const TempDir dir;
  Console jvm(17);
  const auto status_after = [&](const std::string& flags) {
    Expect(0, Split("start -f a.jfr " + flags), {.cwd = dir.Path()});
    std::string status = Expect(0, {"status", jvm.pid});
    Expect(0, {"stop", jvm.pid});
    return status;
  };
  CHECK_THAT(status_after("--lock 10000 " + jvm.pid),
             ContainsSubstring("lock"));
  CHECK_THAT(status_after(jvm.pid + " --alloc 524288"),
             ContainsSubstring("alloc"));
  CHECK_THAT(status_after("--alloc 524288 --lock " + jvm.pid),
             ContainsSubstring("lock") && ContainsSubstring("alloc"));
  CHECK_THAT(Expect(2, {"start", "--alloc", "99999999999", jvm.pid}),
             ContainsSubstring(R"(alloc="99999999999" must be from)"));
}

TEST_CASE("a mistake is refused before anything runs, with what to use") {
  const auto [flags, advice] = GENERATE(table<std::string, std::string>({
      {"--loop 1h", "use --repository DIR --maxage 1h"},
      {"--All-User", "leave it out"},
      {"--all", "--event cpu --wall --lock --live"},
      {"-F vtable", "--cstack no"},
      {"-l", "library"},
      {"-L loud", "must be none, error"},
      {"--trace a.B.c", "not instrumented"},
      {"-e cache-misses", "perf record"},
      {"-o flat=20", "jfrw report"},
      {"-o a.html", "-f names the file"},
      {"-o jfr -f a.html", "end it in .jfr"},
      {"-o collapsed -f a.html", "end it in .collapsed"},
      {"-o flamegraph -f a.txt", "end it in .html"},
      {"--threads", "--threads shapes a flame graph"},
      {"-I main -f a.jfr", "--include shapes a flame graph"},
      {"--minwidth wide -f a.html", "percentage"},
      {"--from soon -o collapsed", "--from"},
  }));
  const TempDir dir;
  CHECK_THAT(Expect(2, Split("record " + flags + " -- touch ran"),
                    {.cwd = dir.Path()}),
             ContainsSubstring(advice));
  CHECK(List(dir.Path()).empty());
}

TEST_CASE("no flag or action of asprof is unknown") {
  // Each is given without its value and without a pid, so nothing runs.
  for (
      const std::string& flag : Split(
          "-e --event -d -f -i --interval -j --jstackdepth -t --threads -s "
          "--simple -n --norm -g --sig -a --ann -l --lib --dot -o -I --include "
          "-X --exclude -L --log -F --features -v --title --minwidth --width "
          "--height --reverse --inverted --loop --timeout --alloc --live "
          "--tlab "
          "--nativemem --nofree --trace --lock --nativelock --wall --nobatch "
          "--proc --all --total --samples --all-user --sched --cstack --signal "
          "--clock --begin --end --ttsp --nostop --jfropts --jfrsync --libpath "
          "--fdtransfer --target-cpu --record-cpu --filter --ithread --xthread "
          "--chunksize --chunktime --memlimit --ratelimit --safe-mode")) {
    CHECK_THAT(Expect(2, {"record", flag}), !ContainsSubstring("unknown"));
  }
  for (const std::string& action :
       Split("collect resume check list meminfo metrics load jcmd threaddump "
             "dumpheap inspectheap")) {
    CHECK_THAT(Expect(2, {action}), !ContainsSubstring("--help"));
  }
  CHECK_THAT(Expect(0, {"-v"}), StartsWith("jfrw "));
  CHECK_THAT(Expect(2, {"-e", "cpu", "start", "Main"}),
             ContainsSubstring("jfrw start [FLAGS]"));
}

TEST_CASE("ps lists JVMs without touching them, and a name stands for a pid") {
  const TempDir dir;
  const ProcessOptions there{.cwd = dir.Path()};
  const std::string jar = MakeJar(dir);
  const std::string name = jar.substr(0, jar.size() - 4);
  WriteFile(dir.Path("args"), "-Dx=\"a b\" # comment\r\n-jar " + jar + "\r\n");
  Process jvm({JdkHome(17) + "/bin/java", "-Ddb.password=hunter 2", "@args",
               "--token", "hunter3", "--port", "\033[2J\n"},
              there);
  REQUIRE(jvm.ReadLine() == "ready");
  const std::string pid = absl::StrCat(jvm.pid());

  const Words row = RowOf(pid);
  CHECK(Words(row.begin() + 2, row.end()) == Words{"-", "no", jar, jar,
                                                   "--token", "***", "--port",
                                                   R"(\x1b[2J\x0a)"});
  CHECK_THAT(
      Expect(0, {"ps", "-v", name}),
      ContainsSubstring("-Ddb.password=***") && !ContainsSubstring("hunter"));
  CHECK_THAT(Expect(0, {"ps"}), ContainsSubstring(jar));
  CHECK_THAT(
      RunOrThrow({"sh", "-c", "cat /proc/$0/task/*/comm; true", pid}).out,
      ContainsSubstring("VM Thread") && !ContainsSubstring("Attach Listener"));

  Expect(0, {"start", "-f", "a.jfr", "--lock", "10000", jar}, there);
  CHECK(RowOf(pid).at(3) == "yes");
  CHECK_THAT(Expect(0, {"status", "SHOP" + name.substr(4)}),
             StartsWith("recording to"));
  Expect(0, {"dump", name});
  Expect(0, {"stop", name});
  Await([&] { return RowOf(pid).at(3) == "no"; });
  Expect(0, {"record", "-d", "10ms", "-f", "b.jfr", "--jfrsync", name}, there);

  // A part of a name is not enough.
  CHECK_THAT(Expect(2, {"status", name.substr(1)}),
             ContainsSubstring(jar) && !ContainsSubstring("hunter"));
  Expect(1, {"ps", name.substr(1)});
  Process twin({JdkHome(8) + "/bin/java", "-jar", dir.Path(jar)});
  REQUIRE(twin.ReadLine() == "ready");
  CHECK_THAT(Expect(2, {"start", name}, there),
             ContainsSubstring("matches these 2 JVMs") &&
                 ContainsSubstring("\n" + pid + " ") &&
                 ContainsSubstring(absl::StrCat("\n", twin.pid(), " ")));
}

TEST_CASE("ps finds a JVM in a container") {
  if (!CanMakeContainers()) SKIP("needs root");
  const TempDir root;
  const TempDir dir;
  const Console jvm(root, "true");
  CHECK(RowOf(jvm.pid) ==
        Words{jvm.pid, "54321", "yes", "no", "Console", "Console"});
  Expect(0, {"start", "-f", dir.Path("a.jfr"), jvm.pid});
  CHECK(RowOf(jvm.pid).at(3) == "yes");
}

TEST_CASE("the program is found among the launcher's options") {
  const auto [line, program] = GENERATE(table<std::string, std::string>({
      {"-Xmx1g -cp a.jar:b.jar a.Main -jar x", "a.Main -jar x"},
      {"--add-opens a/b=c --class-path=d -jar lib/shop.jar 1",
       "lib/shop.jar 1"},
      {"-p mods -m shop/a.Main 1", "shop/a.Main 1"},
      {"--module=shop 1", "shop 1"},
      {"--source 17 Run.java @x", "Run.java @x"},
      {"@options a.Main", "a.Main"},
      {"@removed secret", ""},
      {"-version", ""},
  }));
  const auto read = [](const std::string& path) -> std::string {
    return path == "options" ? "# a comment\n-cp \"a b\\\n   c\\\"d e\"#x y\n"
                             : "";
  };
  CHECK(cli::MainAndArguments(Split(line), read) == Split(program));
}

TEST_CASE("a program has a short name and longer ones") {
  const auto has = [](const std::string& main, const std::string& name) {
    return std::ranges::count(cli::NamesOfMain(main), name) > 0;
  };
  CHECK(cli::NamesOfMain("com.shop.Main")[0] == "Main");
  CHECK(cli::NamesOfMain("/opt/shop-1.2.jar")[0] == "shop-1.2.jar");
  CHECK(has("com.shop.Main", "com.shop.Main"));
  CHECK(has("shop/com.shop.Main", "shop"));
  CHECK(has("shop/com.shop.Main", "com.shop.Main"));
  CHECK_FALSE(has("/opt/shop.jar", "jar"));
}

}  // namespace
}  // namespace jfrw::test
