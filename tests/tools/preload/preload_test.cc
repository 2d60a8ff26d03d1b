#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/support/brief_threads.h"
#include "tests/support/files.h"
#include "tests/support/readers.h"
#include "tests/support/sanitizers.h"

namespace jfrw::test {
namespace {

using Names = std::set<std::string>;
constexpr char kSample[] = "jdk.ExecutionSample";
constexpr char kWait[] = "jdk.JavaMonitorEnter";

std::string Locking() { return Runfile("tests/tools/preload/locking"); }
std::string Program() { return Runfile("tests/tools/preload/program"); }

std::string Preload() {
  return PreloadVariable(Runfile("tools/preload/libjfrw_preload.so"));
}

ProcessOptions Profiled(const TempDir& dir, const std::string& options) {
  return {.env = {Preload(), "JFRW_OPTIONS=" + options},
          .cwd = dir.Path(),
          .timeout = absl::Minutes(1)};
}

// Returns its stdout.
std::string Profile(const TempDir& dir, const std::string& options,
                    const std::vector<std::string>& command) {
  const ProcessResult result = Run(command, Profiled(dir, options));
  INFO(Describe(command.back(), result));
  CHECK(result.exit_code == 0);
  CHECK(result.err.empty());
  return result.out;
}

// Less what was moved aside: a process may or may not get a sample before exec.
Names List(const std::string& folder) {
  Names names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (!absl::StrContains(name, ".old-")) names.insert(name);
  }
  return names;
}

bool Has(const ReadEvent& event, const std::string& function) {
  return std::ranges::any_of(event.stack, [&](const ReadFrame& frame) {
    return frame.method.starts_with(function);
  });
}

TEST_CASE("a program can give up root and keep its capabilities") {
  const std::vector<std::string> command = {
      "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "id",
      "-g"};
  if (Run(command).exit_code != 0) SKIP("we may not become another user");
  const TempDir dir;
  const ProcessResult result = Run(command, Profiled(dir, "file=a.jfr"));
  INFO(Describe("setpriv", result));
  CHECK(result.out == "65534\n");
}

// Checks that each file holds so many of the program's 100 ms pieces of work.
void CheckWork(const TempDir& dir, const std::map<std::string, int>& pieces) {
  std::vector<std::string> paths;
  paths.reserve(pieces.size());
  for (const auto& [name, count] : pieces) paths.push_back(dir.Path(name));
  const std::vector<Recording> recordings = ReadAllWith(Reader::kJdk25, paths);
  auto recording = recordings.begin();
  for (const auto& [name, count] : pieces) {
    // Once main has left, the program's functions may have no names.
    const std::string mark =
        name == "main-leaves.jfr" ? "start_thread" : "Burn";
    const auto samples = std::ranges::count_if(
        recording++->OfType(kSample),
        [&](const ReadEvent& event) { return Has(event, mark); });
    CAPTURE(name, samples, count);
    CHECK(std::abs(samples - 10L * count) <= 4);
  }
}

TEST_CASE("a program behaves as ever, and all its work is recorded") {
  const TempDir dir;
  std::map<std::string, int> pieces;
  for (const auto& [mode, count] :
       std::map<std::string, int>{{"work", 1},
                                  {"block", 2},
                                  {"reset", 2},
                                  {"handle", 1},
                                  {"close", 2},
                                  {"main-leaves", 1},
                                  {"_Exit", 1},
                                  {"vfork", 1},
                                  {"missing-command", 2},
                                  {"failed-exec", 1},
                                  {"exec", 1}}) {
    // Only a finished recording has anything in it.
    const std::string out =
        Profile(dir, "flush=1h,loglevel=info,log=log,file=" + mode + ".jfr",
                {Program(), mode});
    CHECK(out == (mode == "main-leaves" ? "last\n" : ""));
    CHECK(absl::StrContains(ReadFile(dir.Path("log")),
                            "wrote " + dir.Path(mode + ".jfr")));
    pieces[mode + ".jfr"] = count;
  }
  pieces["failed-exec-2.jfr"] = 1;
  CHECK(List(dir.Path()).size() == pieces.size() + 2);
  CHECK(ReadFile(dir.Path("own")).empty());
  CheckWork(dir, pieces);
}

TEST_CASE("_exit in a handler that interrupts malloc leaves a valid file") {
  const TempDir dir;
  Profile(dir, "file=app.jfr", {Program(), "exit-in-handler"});
  CHECK_NOTHROW(ReadWith(Reader::kJmc, dir.Path("app.jfr")));
}

TEST_CASE("the samples of brief threads add up to their CPU time") {
  const TempDir dir;
  const ProcessResult result =
      Run({Program(), "brief"}, Profiled(dir, "interval=500us,file=app.jfr"));
  REQUIRE(result.exit_code == 0);
  double intervals = 0;
  double samples = 0;
  double direct = 0;
  const Recording recording = ReadWith(Reader::kJdk25, dir.Path("app.jfr"));
  for (const ReadEvent& event : recording.events) {
    if (event.type == kSample) ++intervals;
    if (event.type == "jdk.CPUTimeSamplesLost")
      intervals += event.Double("lostSamples");
    if (!Has(event, "Brief")) continue;
    ++samples;
    direct += Has(event, "RunProgramThread") ? 0 : 1;
  }
  const double process = intervals * 500e-6 / result.cpu_seconds;
  const double threads = samples * 500 / std::stod(result.out);
  CAPTURE(process, threads);
  CHECK(std::abs(process - 1) < 0.05);
  // On a crowded machine brief threads run between ticks, and are lost.
  CHECK(threads > 0.5);
  // A thread's count is off by half a tick at most, as one sigma. At a tick of
  // 4 ms, that makes 1.2% of the total.
  CHECK(threads < 1.06);
  const BriefThreads brief =
      CountBriefThreads(recording, "brief", std::chrono::microseconds(500));
  CHECK(brief.timed > 1500 * 98 / 100);
  CHECK(brief.under_a_tick <= 5);
#ifdef NDEBUG
  CHECK(direct == samples);
#endif
}

TEST_CASE("descendants record to their own files") {
  const TempDir dir;
  std::map<std::string, int> pieces{{"w.jfr", 1}, {"d.jfr", 1}, {"s.jfr", 1}};
  const std::string workers =
      Profile(dir, "file=w.jfr", {Program(), "workers"});
  for (const auto pid : absl::StrSplit(workers, '\n', absl::SkipEmpty())) {
    pieces[absl::StrCat("w.", pid, ".jfr")] = 1;
  }
  CHECK(pieces.size() == 8);

  // The pipe to cat closes when the daemon, which outlives its parent, ends.
  const ProcessResult daemon =
      Run({"sh", "-c", R"(env "$0" JFRW_OPTIONS=file=d.jfr "$1" daemon | cat)",
           Preload(), Program()},
          {.cwd = dir.Path()});
  pieces[absl::StrCat("d.", std::stoi(daemon.out), ".jfr")] = 2;

  const std::string child = Profile(
      dir, "file=s.jfr",
      {"sh", "-c", R"(cd /; "$0" reset & echo $!; wait; exec env "$0" work)",
       Program()});
  pieces[absl::StrCat("s.", std::stoi(child), ".jfr")] = 2;

  CHECK(List(dir.Path()).size() == pieces.size());
  CheckWork(dir, pieces);
}

TEST_CASE("a descendant's repository is its own, and a name with %p is kept") {
  const TempDir dir;
  const std::string out =
      Profile(dir, "repository=r/,file=%p.jfr",
              {"sh", "-c", R"("$0" work & echo $$ $!; wait)", Program()});
  const std::vector<std::string> pids =
      absl::StrSplit(out, absl::ByAnyChar(" \n"));
  CHECK(List(dir.Path()) ==
        Names{"r", "r." + pids[1], pids[0] + ".jfr", pids[1] + ".jfr"});
  CheckWork(dir, {{pids[0] + ".jfr", 0}, {pids[1] + ".jfr", 1}});
}

TEST_CASE("a timeout finishes the recording while the program goes on") {
  const TempDir dir;
  Profile(dir, "timeout=2s,file=app.jfr", {Program(), "idle"});
  CheckWork(dir, {{"app.jfr", 1}});
}

// `line` is the program's own account of one way to wait.
void CheckWaits(const Recording& recording, const std::string& line) {
  std::string site;
  int64_t address = 0;
  double least = 0;
  double most = 0;
  std::istringstream(line) >> site >> address >> least >> most;
  CAPTURE(line);
  double recorded = 0;
  for (const ReadEvent& event : recording.OfType(kWait)) {
    if (event.stack.empty() || event.stack.front().method != site) continue;
    recorded += static_cast<double>(event.duration_nanos);
    CHECK(event.Int("address") == address);
    CHECK(event.Text("monitorClass") == (absl::StrContains(site, "Mutex")
                                             ? "pthread_mutex_t"
                                             : "pthread_rwlock_t"));
    CHECK(event.Text("previousOwner") ==
          (site == "WriteAfterRead" ? "<null>" : "fifteen letters"));
    CHECK(event.thread.value_or(ReadThread{}).os_name == "locking");
    CHECK(Has(event, "__libc_start_main"));
  }
  CAPTURE(recorded);
  CHECK(recorded > 0.9 * least);
  CHECK(recorded < 1.1 * most);
}

TEST_CASE("waits for each kind of lock add up, with their owners and stacks") {
  const TempDir dir;
  const std::string out = Profile(dir, "lock,file=a.jfr", {Locking(), "kinds"});
  const Recording recording = ReadEverywhere(dir.Path("a.jfr"));
  const std::vector<std::string> lines =
      absl::StrSplit(out, '\n', absl::SkipEmpty());
  CHECK(lines.size() == 12);
  for (const std::string& line : lines) CheckWaits(recording, line);
  CHECK(recording.Count(kSample) == 0);
}

TEST_CASE("short waits add up too, beside CPU samples and in a forked child") {
  const TempDir dir;
  const std::string brief =
      Profile(dir, "lock=10ms,event=cpu,file=b.jfr", {Locking(), "brief"});
  const std::vector<std::string> forked = absl::StrSplit(
      Profile(dir, "lock,file=f.jfr", {Locking(), "fork"}), '\n');
  const std::vector<Recording> recordings =
      ReadAllWith(Reader::kJdk25, {dir.Path("b.jfr"), dir.Path("f.jfr"),
                                   dir.Path("f." + forked.at(1) + ".jfr")});
  CheckWaits(recordings[0], brief);
  CHECK(recordings[0].Count(kSample) > 0);
  CheckWaits(recordings[1], forked.at(2));
  CheckWaits(recordings[2], forked.at(0));
}

TEST_CASE("locks keep their results, and a refusal is no contention") {
  const TempDir dir;
  CHECK(Run({Locking(), "results"}).exit_code == 0);
  Profile(dir, "file=cpu.jfr", {Locking(), "results"});
  Profile(dir, "lock=0,log=log,file=a.jfr", {Locking(), "results"});
  CHECK(absl::StrContains(ReadFile(dir.Path("log")),
                          "no lock contention was seen"));
  CHECK(ReadWith(Reader::kJdk25, dir.Path("a.jfr")).Count(kWait) == 0);
}

TEST_CASE("malloc's lock is recorded, but not on our threads") {
  const TempDir dir;
  Profile(dir, "lock=0,flush=10ms,file=a.jfr", {Locking(), "malloc"});
  Names waiters;
  size_t depth = 0;
  for (const ReadEvent& event :
       ReadWith(Reader::kJdk25, dir.Path("a.jfr")).OfType(kWait)) {
    waiters.insert(event.thread.value_or(ReadThread{}).os_name);
    if (Has(event, "malloc")) depth = std::max(depth, event.stack.size());
  }
  waiters.erase("locking");
  CHECK(waiters == Names{"small"});
  CHECK(depth > 100);
}

TEST_CASE("a thread may be cancelled, or the process end, during a wait") {
  const TempDir dir;
  Profile(dir, "lock,flush=1h,file=a.jfr", {Locking(), "interrupt"});
  CHECK(std::ranges::any_of(
      ReadWith(Reader::kJdk25, dir.Path("a.jfr")).OfType(kWait),
      [](const ReadEvent& event) { return Has(event, "Cancelled"); }));
}

TEST_CASE("bad options get one line, and the program does not start") {
  const TempDir dir;
  WriteFile(dir.Path("old.jfr"), "old");
  for (const auto& [options, cause] : std::map<std::string, std::string>{
           {"file=old.jfr,intervl=1ms", "interval"},
           {"file=old.jfr,signal=9", "signal 9"},
           {"file=old.jfr,stop", "stop"},
           {"file=old.jfr,vthreads", "vthreads is for Java"},
           {"file=old.jfr,perfmap", "perfmap is for Java"},
           {"file=old.jfr,jfrsync", "jfrsync is for Java"},
           {"file=old.jfr,lock,parkevents", "parkevents is for Java"},
           {"file=old.jfr,cstack=no", "cstack=no is for Java"},
           {"file=old.jfr,log=old.jfr", "give the log another name"}}) {
    const ProcessResult result = Run({"echo", "ran"}, Profiled(dir, options));
    INFO(Describe(options, result));
    CHECK(result.exit_code == 1);
    CHECK(result.out.empty());
    CHECK(std::ranges::count(result.err, '\n') == 1);
    CHECK(absl::StrContains(result.err, cause));
  }
  CHECK(ReadFile(dir.Path("old.jfr")) == "old");
}

TEST_CASE("gzip is profiled with no options at all") {
  const TempDir dir;
  const TempDir input;
  std::string text;
  for (uint64_t i = 0; text.size() < 6'000'000; ++i)
    absl::StrAppend(&text, i * i % 1000003);
  WriteFile(input.Path("text"), text);
  Process gzip({"gzip", "-9", input.Path("text")},
               {.env = {Preload()}, .cwd = dir.Path()});
  CHECK(gzip.Wait().exit_code == 0);
  CHECK(Run({"gzip", "-t", input.Path("text.gz")}).exit_code == 0);
  const Names names = List(dir.Path());
  REQUIRE(names.size() == 1);
  CHECK(names.begin()->starts_with(absl::StrCat("jfrw-", gzip.pid(), "-")));
  CHECK(std::ranges::any_of(
      ReadEverywhere(dir.Path(*names.begin())).OfType(kSample),
      [](const ReadEvent& event) { return Has(event, "__libc_start_main"); }));
}

TEST_CASE("a descendant without a sample leaves no file") {
  const TempDir dir;
  // The last has a second thread, and so a whole session.
  const std::string script =
      R"(for i in 1 2 3 4 5; do /bin/true; (:); done; "$0" main-leaves; :)";
  for (const std::string events : {"event=cpu", "event=cpu,lock=1s"}) {
    const ProcessResult run =
        RunOrThrow({"sh", "-c", script, Program()},
                   Profiled(dir, events + ",interval=1h,file=a.jfr"));
    // Only the first process says that it saw no contention.
    CHECK(std::ranges::count(run.err, '\n') == (events == "event=cpu" ? 0 : 1));
    CHECK(List(dir.Path()) == Names{"a.jfr"});
  }
}

TEST_CASE("a descendant's other threads are sampled from their start") {
  const TempDir dir;
  const std::string pid =
      Profile(dir, "file=a.jfr",
              {"sh", "-c", R"("$0" block & printf $!; wait)", Program()});
  CheckWork(dir, {{"a." + pid + ".jfr", 2}});
}

}  // namespace
}  // namespace jfrw::test
