// Real programs under the preloaded library.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/readers.h"

namespace jfrw::test {

namespace {

// Each is "function;" for every frame, leaf first.
using Paths = std::vector<std::string>;

std::string Tool(const std::string& repository, const std::string& path) {
  return ReadFile(Runfile("../" + repository + "/prefix")) + "/" + path;
}

ProcessOptions Profiled(const TempDir& dir,
                        const std::string& also_preload = "") {
  return {.env = {absl::StrCat("LD_PRELOAD=",
                               Runfile("tools/preload/libjfrw_preload.so"), " ",
                               also_preload),
                  "JFRW_OPTIONS=interval=4ms,file=a.jfr"},
          .cwd = dir.Path()};
}

Paths PathsIn(const Recording& recording) {
  Paths paths;
  for (const ReadEvent& sample : recording.OfType("jdk.ExecutionSample")) {
    std::string& path = paths.emplace_back();
    for (const ReadFrame& frame : sample.stack)
      path +=
          (frame.method.starts_with("0x") ? "[no symbol]" : frame.method) + ";";
  }
  return paths;
}

size_t Count(const Paths& paths, std::string_view part) {
  return std::ranges::count_if(paths, [&](const std::string& path) {
    return absl::StrContains(path, part);
  });
}

TEST_CASE("95% of Node's stacks are whole and named") {
  const TempDir dir;
  const std::string script = dir.Path("work.js");
  WriteFile(script, ReadFile(Runfile("tests/samplers/native/work.js")));
  Process node({Tool("native_programs", "bin/node"), "--perf-basic-prof",
                "--interpreted-frames-native-stack", "--no-turbo-inlining",
                "--no-maglev-inlining", script},
               Profiled(dir));
  const std::string map = absl::StrCat("/tmp/perf-", node.pid(), ".map");
  REQUIRE(node.Wait().exit_code == 0);
  std::filesystem::remove(map);

  const Recording recording = ReadWith(Reader::kJdk25, dir.Path("a.jfr"));
  size_t good = 0;
  size_t in_leaf = 0;
  for (const ReadEvent& sample : recording.OfType("jdk.ExecutionSample")) {
    std::vector<std::string> functions;
    bool is_good = true;
    for (const ReadFrame& frame : sample.stack) {
      is_good = is_good && frame.class_name != "jfrw";
      // As in "JS:*leaf /tmp/work.js:4:14".
      const size_t end = frame.method.find(" " + script + ":");
      if (end == std::string::npos) continue;
      const size_t start = frame.method.find_last_of("*+^~:'", end) + 1;
      functions.push_back(frame.method.substr(start, end - start));
    }
    good += is_good ? 1 : 0;
    if (!is_good || functions.empty() || functions[0] != "leaf") continue;
    ++in_leaf;
    functions.pop_back();
    CHECK(functions ==
          std::vector<std::string>{"leaf", "middle", "outer", "round"});
  }
  const size_t samples = recording.Count("jdk.ExecutionSample");
  CAPTURE(good, samples);
  CHECK(good * 100 >= samples * 95);
  CHECK(in_leaf > 10);
}

TEST_CASE("95% of a stripped Go program's stacks are whole and named") {
  const TempDir dir;
  const std::string program = dir.Path("stripped");
  RunOrThrow({Tool("cc_tools", "bin/x86_64-conda-linux-gnu-strip"), "-o",
              program, Runfile("../go_workload/go_workload")});
  RunOrThrow({program}, Profiled(dir));
  const Paths paths = PathsIn(ReadWith(Reader::kJdk25, dir.Path("a.jfr")));
  const size_t broken =
      Count(paths, "[caller not found];") + Count(paths, "[unknown code];");
  CAPTURE(broken, paths.size());
  CHECK(broken * 100 <= paths.size() * 5);
  CHECK(Count(paths, "main.leaf;") > 20);
  CHECK(Count(paths, "main.leaf;") ==
        Count(paths, "main.leaf;main.middle;main.outer;"));
  CHECK(
      Count(paths,
            "main.(*record).roundTrip;main.main;runtime.main;runtime.goexit;") >
      0);
  // Through C, and back to the goroutine that called it.
  size_t called_back = 0;
  for (const std::string& path : paths) {
    if (!absl::StrContains(path, "main.outer;main.CalledBack;")) continue;
    ++called_back;
    CAPTURE(path);
    CHECK(absl::StrContains(path, "main._Cfunc_Visit;"));
    CHECK(path.ends_with("runtime.goexit;"));
  }
  CHECK(called_back > 0);
}

TEST_CASE(
    "real programs' sleeping threads have the stacks that a signal finds") {
  struct Program {
    std::vector<std::string> command;
    std::string_view frames;  // In some stack.
  };
  const Program programs[] = {
      {{"/bin/sleep", "100"}, "nanosleep;"},
      {{"/bin/bash", "-c",
        "f() { read -t 0.05 <> <(:); }; while :; do f; done"},
       "execute_command"},
      {{Tool("native_programs", "bin/perl"), "-e",
        "select(undef, undef, undef, 0.05) while 1"},
       "Perl_pp_sselect;"},
      {{Tool("native_programs", "bin/node"), "-e",
        "const cell = new Int32Array(new SharedArrayBuffer(4));"
        "setInterval(() => Atomics.wait(cell, 0, 0, 30), 60)"},
       "uv_run;"},
      {{Runfile("../go_workload/go_workload"), "block"},
       "main._Cfunc_usleep;"}};
  for (const Program& program : programs) {
    const ProcessResult result =
        Run(program.command,
            {.env = {"LD_PRELOAD=" +
                         Runfile("tests/samplers/native/libcompare_walks.so"),
                     "COMPARED_WALKS=200",
                     absl::StrCat("COMPARED_FRAMES=", program.frames)}});
    const Paths walks = absl::StrSplit(result.err, '\n', absl::SkipEmpty());
    Paths equal;
    Paths others;
    for (const std::string& walk : walks)
      (walk.starts_with("equal ") ? equal : others).push_back(walk);
    CAPTURE(program.command[0], equal.size(), others);
    CHECK(result.exit_code == 0);
    CHECK(Count(equal, program.frames) > 0);
    // A thread can move on between the two walks.
    CHECK(others.size() * 50 <= equal.size());
  }
}

TEST_CASE("a program without the C library runs unprofiled") {
  const TempDir dir;
  const ProcessResult result =
      Run({Runfile("tests/samplers/native/no_libc")}, Profiled(dir));
  CHECK(result.exit_code == 7);
  CHECK(absl::StrContains(result.err, "does not use the C library"));
}

TEST_CASE("tcmalloc's heap sampling through libunwind loses no CPU time") {
  const TempDir dir;
  ProcessOptions options =
      Profiled(dir, Tool("native_programs", "lib/libtcmalloc.so"));
  options.env.emplace_back("TCMALLOC_SAMPLE_PARAMETER=524288");
  options.env.emplace_back("TCMALLOC_STACKTRACE_METHOD=libunwind");
  RunOrThrow({Runfile("tests/samplers/native/allocate")}, options);
  const Recording recording = ReadWith(Reader::kJdk25, dir.Path("a.jfr"));
  int64_t lost = 0;
  for (const ReadEvent& event : recording.OfType("jdk.CPUTimeSamplesLost"))
    lost += event.Int("lostSamples");
  const Paths paths = PathsIn(recording);
  CAPTURE(lost, paths.size());
  CHECK(lost * 10 < std::ssize(paths));
  CHECK(Count(paths, "mask;") > 0);
  CHECK(Count(paths, "Allocate;main;") * 10 > paths.size() * 8);
}

}  // namespace

}  // namespace jfrw::test
