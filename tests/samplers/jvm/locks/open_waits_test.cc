// Waits that are under way when a recording starts, is dumped or ends.
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_approx.hpp"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/samplers/jvm/locks/workload.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr int64_t kNanosBetweenPieces = 3;

// Checks the waits of Stuck's two threads, and returns the shorter total.
int64_t CheckStuck(const Recording& recording) {
  int64_t shorter = INT64_MAX;
  for (const auto& [thread, leaf, lock_class] :
       {std::tuple{"on-monitor", "takeMonitor", "java.lang.Object"},
        {"on-lock", "takeLock",
         "java.util.concurrent.locks.ReentrantLock$NonfairSync"}}) {
    CAPTURE(thread);
    Events waits = WaitsOf(recording, thread);
    // Printing takes a lock too.
    std::erase_if(waits, [](const ReadEvent& wait) {
      return HasMethod(wait, "println");
    });
    REQUIRE_FALSE(waits.empty());
    int64_t next = waits[0].Int("startTime");
    for (const ReadEvent& wait : waits) {
      CHECK(wait.stack.front().method == leaf);
      CHECK(wait.Text("previousOwner") == "main");
      CHECK(wait.Text("monitorClass") == lock_class);
      CHECK(wait.Int("startTime") == next);
      next += wait.Int("duration") + kNanosBetweenPieces;
    }
    shorter = std::min(shorter, Total(waits));
  }
  return shorter;
}

class StuckJvm : public Workload {
 public:
  // `flags` may load the agent.
  Process& Launch(int jdk, std::vector<std::string> flags, int idle = 0) {
    flags.insert(flags.end(), {"Stuck", std::to_string(idle)});
    jvm_.emplace(JavaCommand(jdk, Arguments(flags)));
    REQUIRE(jvm_->ReadLine() == "ready");
    return *jvm_;
  }

  // Returns the longer of the two waits, as the threads measured them.
  int64_t Release() {
    jvm_->WriteLine("release");
    const std::string out =
        absl::StrCat(jvm_->ReadLine(), "\n", jvm_->ReadLine());
    REQUIRE(jvm_->ReadLine() == "done");
    return std::max(Reported(out, "on-lock"), Reported(out, "on-monitor"));
  }

 private:
  std::optional<Process> jvm_;
};

TEST_CASE_METHOD(StuckJvm, "a wait that is under way at exit is written") {
  // At 80 ms the short waits before make these look unlikely to be recorded.
  const auto [jdk, options] = GENERATE(table<int, std::string>(
      {{8, "lock"}, {17, "lock=80ms"}, {25, "lock=80ms"}}));
  CAPTURE(jdk, options);
  const ProcessResult run = Launch(jdk, {AgentFlag(Options(options))}).Wait();
  CHECK(run.err == "");
  CHECK(CheckStuck(Read()) >= 100 * kMillisecond);
}

TEST_CASE_METHOD(StuckJvm, "a wait is in a dump, and is not counted twice") {
  Process& jvm = Launch(21, {AgentFlag(Options("lock"))});
  const std::string dump = path() + ".dump.jfr";
  REQUIRE(Attach(21, jvm, "status"));
  REQUIRE(Attach(21, jvm, "dump,file=" + dump));
  const int64_t waited = Release();
  CHECK_THAT(jvm.Wait().err, ContainsSubstring(" lock waits, 2 under way"));
  const int64_t dumped = CheckStuck(ReadWith(Reader::kJdk25, dump));
  const int64_t whole = CheckStuck(ReadEverywhere(path()));
  CHECK(dumped >= 100 * kMillisecond);
  CHECK(whole > dumped);
  CHECK(whole <= waited);
}

TEST_CASE_METHOD(StuckJvm, "a long wait reaches the file before a kill") {
  Process& jvm = Launch(25, {AgentFlag(Options("lock"))});
  const auto is_written = [&] {
    const std::string bytes = ReadFile(path());
    return bytes.find("on-lock") != std::string::npos &&
           WaitsOf(Read(), "on-").size() >= 2;
  };
  for (int i = 0; i < 60 && !is_written(); ++i)
    std::this_thread::sleep_for(std::chrono::seconds(1));
  jvm.Kill(SIGKILL);
  jvm.Wait();
  CHECK(CheckStuck(Read()) >= 2000 * kMillisecond);
}

TEST_CASE_METHOD(StuckJvm,
                 "a wait that began before the recording is written") {
  const auto [jdk, flag, ends] =
      GENERATE(table<int, std::string, bool>({{11, "-Xmx64m", true},
                                              {17, "-Xmx64m", false},
                                              {21, "-XX:+UseZGC", true},
                                              {25, "-XX:+UseZGC", false}}));
  CAPTURE(jdk);
  std::vector<std::string> flags = {flag};
  if (flag == "-XX:+UseZGC") flags.emplace_back("-XX:-UseSerialGC");
  Process& jvm = Launch(jdk, flags);
  const auto before = std::chrono::steady_clock::now();
  REQUIRE(Attach(jdk, jvm, Options("lock")));
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  if (ends) Release();
  const auto longest = std::chrono::steady_clock::now() - before;
  if (ends) std::this_thread::sleep_for(std::chrono::seconds(1));
  jvm.Wait();
  const int64_t waited = CheckStuck(Read());
  CHECK(waited > 100 * kMillisecond);
  if (ends) CHECK(waited <= std::chrono::nanoseconds(longest).count());
}

TEST_CASE_METHOD(StuckJvm, "an owner is found among many idle threads") {
  const int jdk = GENERATE(17, 25);
  CAPTURE(jdk);
  Launch(jdk, {AgentFlag(Options("lock"))}, /*idle=*/600).Wait();
  CheckStuck(Read());
}

int64_t VirtualKilobytes(pid_t pid) {
  const std::string status = ReadFile(absl::StrCat("/proc/", pid, "/status"));
  return std::stoll(status.substr(status.find("VmSize:") + 7));
}

TEST_CASE_METHOD(StuckJvm, "a blocked thread keeps no stopped recording") {
  Process& jvm = Launch(25, {AgentFlag(Options("lock,memlimit=4g"))});
  const int64_t recording = VirtualKilobytes(jvm.pid());
  REQUIRE(Attach(25, jvm, "stop"));
  CHECK(recording - VirtualKilobytes(jvm.pid()) > 2 << 20);
}

TEST_CASE_METHOD(StuckJvm, "a failed final dump leaves the waits open") {
  Process& jvm = Launch(25, {AgentFlag(Options("event=cpu,lock"))});
  // Only the recorder refuses a device, once the samplers have stopped.
  CHECK_FALSE(Attach(25, jvm, "stop,file=/dev/null"));
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  const std::string dump = path() + ".dump.jfr";
  REQUIRE(Attach(25, jvm, "stop,file=" + dump));
  CHECK_THAT(jvm.Wait().err, ContainsSubstring("the recording goes on"));
  const std::vector<Recording> files =
      ReadAllWith(Reader::kJdk25, {path(), dump});
  CHECK(WaitsOf(files[1], "on-lock").size() >= 2);
  // The dump follows the samplers' last accounts.
  for (const char* type : {kEnter, "jdk.ThreadCPULoad", "jdk.CPULoad",
                           "jfrw.Thread", "jdk.ExecutionSample"}) {
    CAPTURE(type);
    CHECK(files[1].Count(type) == files[0].Count(type));
  }
}

}  // namespace
}  // namespace jfrw::test
