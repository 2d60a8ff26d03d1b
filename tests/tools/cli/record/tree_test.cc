// `jfrw record -- COMMAND` joins the recordings of a native command's
// processes.

#include <algorithm>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/tools/cli/record/harness.h"

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

// In a script, "$0" is a program whose "work" takes 100 ms of CPU.
Words Record(const Words& flags, const std::string& script) {
  return Join(
      Join({"record"}, flags),
      {"--", "sh", "-c", script, Runfile("tests/tools/preload/program")});
}

std::vector<ReadEvent> Burns(const Recording& recording) {
  std::vector<ReadEvent> samples = recording.OfType("jdk.ExecutionSample");
  std::erase_if(samples, [](const ReadEvent& event) {
    return std::ranges::none_of(event.stack, [](const ReadFrame& frame) {
      return frame.method.starts_with("Burn");
    });
  });
  return samples;
}

void CheckWork(const Recording& recording, int pieces) {
  const auto samples = static_cast<int>(Burns(recording).size());
  CAPTURE(samples, pieces);
  CHECK(std::abs(samples - 10 * pieces) <= 2 + 2 * pieces);
}

Recording Read(const TempDir& dir, const std::string& name = "a.jfr") {
  return ReadWith(Reader::kJdk25, dir.Path(name));
}

// Runs the command that a message ends with, which writes "all.jfr".
void MergeAsTold(const TempDir& dir, const std::string& said) {
  const size_t begin = said.find("jfrw merge ");
  REQUIRE(begin != std::string::npos);
  const std::string rest = said.substr(begin + 4);
  RunOrThrow(
      {"sh", "-c", "\"$0\"" + rest.substr(0, rest.find('\n')), Jfrw({})[0]},
      {.cwd = dir.Path()});
}

TEST_CASE("one file holds the tree on one timeline, with each command") {
  const TempDir dir;
  const ProcessOptions there{.env = {"S=hunter2"}, .cwd = dir.Path()};
  Expect(
      0,
      Record({"-f", "a.jfr"},
             R"("$0" work first --token "$S"; cd /; "$0" reset '<second>;'; )"
             R"(exec "$0" work-exec)"),
      there);
  CHECK(List(dir.Path()) == Names{"a.jfr"});
  CHECK(ReadFile(dir.Path("a.jfr")).find("hunter2") == std::string::npos);
  const Recording recording = ReadEverywhere(dir.Path("a.jfr"));
  CheckWork(recording, 5);

  std::map<std::string, int64_t> pids;  // By what follows the program's name.
  for (const ReadEvent& event : recording.OfType("jfrw.Process")) {
    const std::string& command = event.Text("command");
    if (event.Text("program") == "program")
      pids[command.substr(command.find(' ') + 1)] = event.Int("pid");
  }
  REQUIRE(pids.size() == 4);
  CHECK(pids.at("work-exec") == pids.at("work"));
  std::vector<int64_t> order;
  for (const ReadEvent& sample : Burns(recording)) {
    const int64_t tid = sample.thread.value_or(ReadThread{}).os_id;
    if (order.empty() || order.back() != tid) order.push_back(tid);
  }
  CHECK(order == std::vector{pids.at("work first --token ***"),
                             pids.at("reset <second>;"), pids.at("work")});

  const std::string second = std::to_string(pids.at("reset <second>;")) + " ";
  CHECK_THAT(Expect(0, {"report", "a.jfr"}, there),
             ContainsSubstring("CPU, by process") && ContainsSubstring(second));
  const auto stacks = [&](const Words& flags) {
    return Expect(0, Join({"flame", "a.jfr", "--collapsed", "-o", "-"}, flags),
                  there);
  };
  CHECK_THAT(stacks({}), ContainsSubstring("[program];"));
  CHECK_THAT(stacks({"--split", "process"}),
             ContainsSubstring("[" + second) &&
                 ContainsSubstring("reset <second>\\x3b];"));
  CHECK_THAT(stacks({"--split", "no"}), !ContainsSubstring("[program"));
  Expect(2, {"flame", "a.jfr", "--split", "thread", "-o", "-"}, there);
}

TEST_CASE("the samples of brief processes add up to their CPU time") {
  const TempDir dir;
  const ProcessResult run =
      RunOrThrow(Jfrw(Record({"-f", "a.jfr"}, R"(exec "$0" brief-children)")),
                 {.cwd = dir.Path()});
  const double intervals = std::stod(run.out) / 10'000;
  const Recording recording = Read(dir);
  auto accounted = static_cast<double>(recording.Count("jdk.ExecutionSample"));
  for (const ReadEvent& event : recording.OfType("jdk.CPUTimeSamplesLost"))
    accounted += event.Double("lostSamples");
  const double sampled = static_cast<double>(Burns(recording).size());
  CAPTURE(intervals, accounted, sampled, run.cpu_seconds);
  // One sigma is under 4%. On a crowded machine some run between ticks.
  CHECK(sampled < 1.2 * intervals);
  CHECK(sampled > 0.5 * intervals);
  CHECK(accounted >= intervals - 1);
  CHECK(accounted < 1.15 * run.cpu_seconds * 100);

  // A child's first sample is earlier than its chunk, and a cut still names it.
  const ReadEvent first = Burns(recording).at(0);
  const auto time = [&](int64_t offset) {
    return absl::FormatTime(absl::FromUnixNanos(first.start_nanos + offset));
  };
  Expect(0,
         {"cut", "a.jfr", "--from", time(-50'000), "--to", time(50'000), "-o",
          "cut.jfr"},
         {.cwd = dir.Path()});
  CHECK(std::ranges::any_of(
      Read(dir, "cut.jfr").OfType("jfrw.Process"), [&](const ReadEvent& event) {
        return event.Int("pid") == first.thread.value_or(ReadThread{}).os_id;
      }));
}

TEST_CASE("every kind of output gets the tree") {
  const TempDir dir;
  const ProcessOptions there{.cwd = dir.Path()};
  for (const char* name : {"a.jfr.zst", "a.html", "a.collapsed"})
    Expect(0, Record({"-f", name}, R"("$0" work; "$0" work; :)"), there);
  CHECK(List(dir.Path()) == Names{"a.jfr.zst", "a.html", "a.collapsed"});
  CHECK(ReadFile(dir.Path("a.jfr.zst")).starts_with("\x28\xB5\x2F\xFD"));
  Expect(0, {"cut", "a.jfr.zst", "--drop", "CPULoad", "-o", "a.jfr"}, there);
  CheckWork(Read(dir), 2);
  CHECK_THAT(ReadFile(dir.Path("a.html")), ContainsSubstring("[program]"));
  CHECK_THAT(ReadFile(dir.Path("a.collapsed")),
             ContainsSubstring("[program];"));
}

TEST_CASE("children can be left out, or keep files of their own") {
  const TempDir dir;
  const ProcessOptions there{.cwd = dir.Path()};
  const std::string script =
      R"("$0" reset & printf $! >pid; wait; exec "$0" work)";
  Expect(0, Record({"--children", "no", "-f", "a.jfr"}, script), there);
  CHECK(List(dir.Path()) == Names{"a.jfr", "pid"});
  CheckWork(Read(dir), 1);
  Expect(0, Record({"-f", "%p.jfr"}, script), there);
  CheckWork(Read(dir, ReadFile(dir.Path("pid")) + ".jfr"), 2);
  CHECK_THAT(Expect(2, Record({"--java", "--children", "no"}, ":"), there),
             ContainsSubstring("for native programs"));
}

TEST_CASE("a process that starts after the duration is not recorded") {
  const TempDir dir;
  Expect(0,
         Record({"-d", "200ms", "-f", "a.jfr"}, R"(sleep 0.3; "$0" work; :)"),
         {.cwd = dir.Path()});
  CHECK(List(dir.Path()) == Names{"a.jfr"});
  CHECK(Burns(Read(dir)).empty());
}

TEST_CASE("a killed child and an interrupted command leave one file") {
  const TempDir dir;
  // The child spins until its part has a flushed sample.
  const std::string script =
      R"(sh -c 'while :; do :; done' & until grep -rqs libc a.jfr.parts-*; )"
      R"(do sleep 0.1; done; kill -9 $!; wait; "$0" work; echo ready; read x)";
  Process jfrw(Jfrw(Record({"-f", "a.jfr"}, script)), {.cwd = dir.Path()});
  REQUIRE(jfrw.ReadLine() == "ready");
  jfrw.Kill(SIGINT);
  const ProcessResult run = jfrw.Wait();
  CHECK_THAT(run.err, ContainsSubstring("of them short"));
  CHECK(List(dir.Path()) == Names{"a.jfr"});
  CheckWork(Read(dir), 1);
}

TEST_CASE("a daemon's recording is kept, and can be added as told") {
  const TempDir dir;
  const std::string said = Expect(
      0,
      Record({"-f", "it's.jfr"},
             R"((for i in $(seq 600); do [ -e go ] && break; sleep 0.1; done; )"
             R"("$0" reset; exec touch ended) >log 2>&1 & "$0" work)"),
      {.cwd = dir.Path()});
  CheckWork(Read(dir, "it's.jfr"), 1);
  WriteFile(dir.Path("go"), "");
  Await([&] { return fs::exists(dir.Path("ended")); });
  // Its last program may still be finishing a part.
  Await([&] {
    return std::ranges::none_of(
        fs::recursive_directory_iterator(dir.Path()), [](const auto& entry) {
          return entry.path().extension() == ".jfr" && IsLocked(entry.path());
        });
  });
  MergeAsTold(dir, said);
  CheckWork(Read(dir, "all.jfr"), 3);
}

TEST_CASE("a failed join loses nothing") {
  const TempDir dir;
  // The output's name comes to hold something else.
  const std::string said = Expect(
      1,
      Record(
          {"-f", "a.jfr"},
          R"("$0" work; "$0" work; )"
          R"(exec env -u LD_PRELOAD sh -c 'mv a.jfr kept; echo notes >a.jfr')"),
      {.cwd = dir.Path()});
  CHECK_THAT(said, ContainsSubstring("cannot join"));
  CHECK(ReadFile(dir.Path("a.jfr")) == "notes\n");
  fs::rename(dir.Path("kept"), dir.Path("a.jfr"));
  MergeAsTold(dir, said);
  CheckWork(Read(dir, "all.jfr"), 2);
}

TEST_CASE("a JVM among the children runs, and is sampled as native code") {
  const TempDir dir;
  Expect(0,
         Join(Record({"-i", "2ms", "-f", "a.jfr"}, R"("$@"; "$0" work; :)"),
              {JdkTool(17, "java"), "-version"}),
         {.cwd = dir.Path()});
  Names programs;
  for (const ReadEvent& event : Read(dir).OfType("jfrw.Process"))
    programs.insert(event.Text("program"));
  CHECK(programs.contains("java"));
  CHECK(programs.contains("program"));
}

}  // namespace
}  // namespace jfrw::test
