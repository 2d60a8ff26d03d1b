// Thousands of threads, within the memory limit.
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "tests/samplers/jvm/locks/workload.h"

namespace jfrw::test {
namespace {

void CheckLateThreadIsSampled(const Recording& recording) {
  CHECK(recording.Count("jfrw.UnsampledThreads") == 0);
  const size_t samples = SamplesOf(recording, "late").size();
  // On a busy machine, its last samples may be due after its last tick.
  CHECK(samples >= 45);
  CHECK(samples <= 52);
}

TEST_CASE_METHOD(Workload,
                 "10,000 threads are sampled into a compressed file") {
  const std::string compressed = path() + ".zst";
  Process jvm(JavaCommand(
      25, Arguments({AgentFlag("start,event=cpu,lock,file=" + compressed),
                     "Crowd", "10000", "5", "idle"})));
  const ProcessResult run = jvm.Wait();
  CHECK(run.exit_code == 0);
  CHECK(run.err.find("memlimit") == std::string::npos);
  RunOrThrow({Runfile("tools/cli/jfrw"), "repair", compressed, "-o", path()});
  CheckLateThreadIsSampled(Read());
}

TEST_CASE_METHOD(Workload,
                 "a crowd of waiters has its stack, and costs no timer") {
  constexpr size_t kThreads = 1500;
  const ProcessResult run =
      RunJava(21, Arguments({AgentFlag(Options("event=cpu,lock")), "Crowd",
                             std::to_string(kThreads), "200", "monitor"}));
  CHECK(run.err == "");
  const Recording recording = Read();
  CheckLateThreadIsSampled(recording);
  std::set<std::string> waiters;
  for (const ReadEvent& wait : WaitsOf(recording, "waiter-")) {
    REQUIRE_FALSE(wait.stack.empty());
    if (wait.stack.size() > 200 && wait.Text("previousOwner") == "main")
      waiters.insert(wait.thread.value_or(ReadThread{}).java_name);
  }
  CHECK(waiters.size() == kThreads);
}

TEST_CASE_METHOD(Workload,
                 "virtual threads past the memory keep their stacks") {
  // At this limit there is room to track fewer than half of them.
  constexpr size_t kThreads = 20'000;
  const bool stops_early = GENERATE(false, true);
  CAPTURE(stops_early);
  Process jvm(
      JavaCommand(25, Arguments({AgentFlag(Options("lock,memlimit=8m")),
                                 "VirtualCrowd", std::to_string(kThreads)})));
  REQUIRE(jvm.ReadLine() == "ready");
  if (stops_early) REQUIRE(Attach(25, jvm, "stop"));
  REQUIRE(jvm.Wait().exit_code == 0);
  const Recording recording = Read();
  std::set<int64_t> waiters;
  for (const ReadEvent& wait : recording.OfType(kEnter)) {
    if (!wait.Text("monitorClass").ends_with("Semaphore$NonfairSync")) continue;
    REQUIRE(wait.stack.front().class_name == "VirtualCrowd");
    waiters.insert(wait.thread.value_or(ReadThread{}).java_id);
  }
  size_t lost = 0;
  for (const ReadEvent& loss : recording.OfType("jfrw.EventsLost"))
    lost += loss.Int("count");
  CHECK(waiters.size() + lost >= kThreads);
  CHECK(waiters.size() > (stops_early ? kThreads / 10 : kThreads / 4 * 3));
  if (stops_early) CHECK(lost > kThreads / 2);
}

}  // namespace
}  // namespace jfrw::test
