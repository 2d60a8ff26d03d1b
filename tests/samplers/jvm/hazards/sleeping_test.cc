// The JVM's blocked threads are walked and named without a signal.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

using Strings = std::vector<std::string>;

std::string RunSleeping(int jdk, Strings flags, const std::string& mode) {
  const TempDir dir;
  const std::string here = "tests/samplers/jvm/hazards/";
  flags.insert(flags.end(),
               {"-XX:ErrorFile=" + dir.Path("crash.log"), "-Xmx64m", "-cp",
                Runfile(here + "hazards.jar"), "Sleeping",
                Runfile(here + "libsleep_walker.so"), mode});
  const std::string out = RunJava(jdk, flags).out;
  CHECK(Reported(out, "survived") == 1);
  return out;
}

TEST_CASE("a blocked thread has the stack and name that a signal finds") {
  const auto [jdk, mode, is_compiled] =
      GENERATE(table<int, std::string, bool>({{8, "mixed", false},
                                              {8, "mixed", true},
                                              {11, "mixed", true},
                                              {11, "java", false},
                                              {17, "mixed", false},
                                              {21, "mixed", true},
                                              {21, "java", false},
                                              {25, "mixed", false},
                                              {25, "mixed", true},
                                              {25, "java", true}}));
  CAPTURE(jdk, mode, is_compiled);
  Strings flags = {"-XX:+UseG1GC"};
  if (is_compiled) {
    flags.insert(flags.end(), {"-Xcomp", "-XX:CompileCommand=quiet",
                               "-XX:CompileCommand=compileonly,Sleeping*::*",
                               "-XX:CompileCommand=compileonly,*::park*"});
  }
  const std::string out = RunSleeping(jdk, flags, mode);
  std::map<std::string, std::string> stacks;
  for (const std::string_view line : absl::StrSplit(out, '\n')) {
    const Strings fields = absl::StrSplit(line, '\t');
    if (fields.size() != 5) continue;
    CAPTURE(line);
    CHECK(fields[0] == "equal");
    CHECK(fields[1] == fields[2]);
    // The launcher of JDK 8 does not mark its _start as the root.
    if (!absl::StrContains(fields[3], ";_start;"))
      CHECK_FALSE(absl::StrContains(fields[3], "[caller not found]"));
    stacks[fields[1]] += fields[3] + "\n";
  }
  CAPTURE(out);
  for (const auto& [thread, frame] : std::map<std::string, std::string>{
           {"sleeps", "sleep"},
           {"parks", "park;"},
           {"waits", "wait;"},
           {"enters", "lambda$"},
           {"accepts", "accept;"},
           {"selects", "select;"},
           {"blocks", "block;"},
           {"spins", "lambda$begin"},
           {"renamed é while it was asleep", "park;"}}) {
    CAPTURE(thread);
    CHECK(absl::StrContains(stacks[thread], frame));
    // At a safepoint, that one can be at any depth.
    if (thread != "spins")
      CHECK(absl::StrContains(stacks[thread], "deep;deep;deep;deep;lambda$"));
  }
  const bool is_mixed = mode == "mixed";
  CHECK(absl::StrContains(stacks["blocks"],
                          "Pause;Java_Sleeping_block;block;") == is_mixed);
  // Before JDK 11, the JVM does not give the kernel its threads' names.
  if (jdk >= 11) {
    CHECK(absl::StrContains(stacks["VM Thread"],
                            is_mixed ? "start_thread;" : "[no Java frames];"));
    CHECK(stacks.contains("VM Periodic Task Thread"));
  }
  CHECK(stacks.contains("C2 CompilerThread0"));
  if (jdk >= 21) {
    std::string frames = "block;pinned;run;";
    for (int i = 0; i <= 20; ++i) frames += "deep;";
    const std::string& carrier =
        stacks["ForkJoinPool-1-worker-1"] + stacks["ForkJoinPool-1-worker-2"];
    CHECK(absl::StrContains(carrier, frames));
    CHECK(absl::StrContains(carrier, "runWorker;"));
  }
}

TEST_CASE("a thread may wake, exit and lose its classes during a walk") {
  const int jdk = GENERATE(8, 17, 25);
  CAPTURE(jdk);
  const std::string out = RunSleeping(jdk, {}, "unload");
  CHECK(Reported(out, "unloaded") > 500);
  int woke = 0;
  int in_chain = 0;
  for (const std::string_view line : absl::StrSplit(out, '\n')) {
    woke += line == "woke" ? 1 : 0;
    if (!absl::StrContains(line, "LockSupport;")) continue;
    CAPTURE(line);
    std::vector<int> numbers;
    for (std::string_view name : absl::StrSplit(line, ';')) {
      int number = 0;
      if (absl::ConsumePrefix(&name, "Shape") &&
          absl::SimpleAtoi(name, &number))
        numbers.push_back(number);
    }
    ++in_chain;
    CHECK(line.starts_with("kept "));
    REQUIRE(numbers.size() == 10);
    for (int i = 0; i < 10; ++i)
      CHECK(numbers[i] == numbers[0] / 10 * 10 + i + 1);
  }
  CAPTURE(woke, in_chain);
  CHECK(woke > 0);
  CHECK(in_chain > 0);
}

}  // namespace
}  // namespace jfrw::test
