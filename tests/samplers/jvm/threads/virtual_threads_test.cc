// Trace context and wall-clock time of virtual threads, judged against what the
// workloads measure.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "samplers/jvm/threads/wait_sum.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;
using Events = std::vector<ReadEvent>;

constexpr int64_t kInterval = 10'000'000;
constexpr char kWall[] = "start,event=wall,wall=10ms,vthreads,context,file=";
constexpr char kPseudoThread[] = "[unmounted virtual threads]";

// `rest` are more flags, the class and its arguments.
std::vector<std::string> Arguments(std::vector<std::string> rest) {
  rest.insert(rest.begin(),
              {"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
               "-Djdk.virtualThreadScheduler.parallelism=3", "-cp",
               absl::StrCat(Runfile("tests/samplers/jvm/threads/virtual.jar"),
                            ":", Runfile("java/jfrw.jar"))});
  return rest;
}

ReadThread ThreadOf(const ReadEvent& event) {
  return event.thread.value_or(ReadThread{});
}

Events VirtualWallSamples(const std::string& path) {
  Events samples =
      ReadWith(Reader::kJdk25, path).OfType("profiler.WallClockSample");
  std::erase_if(samples,
                [](const auto& each) { return !ThreadOf(each).is_virtual; });
  return samples;
}

int64_t NanosOf(const ReadEvent& sample) {
  return sample.Int("samples") * kInterval;
}

// A ParkedCrowd.
class Crowd {
 public:
  // A command took effect between these times.
  struct Times {
    int64_t before = 0;
    int64_t after = 0;
  };

  explicit Crowd(int jdk)
      : jvm_(JavaCommand(jdk, Arguments({"ParkedCrowd"}))) {}

  Times Do(const std::string& command) {
    jvm_.WriteLine(command);
    Times times;
    while (
        !(std::istringstream(jvm_.ReadLine()) >> times.before >> times.after)) {
    }
    return times;
  }

  Process& jvm() { return jvm_; }

 private:
  Process jvm_;
};

// Each of `threads` has one sample more or less than its time, at worst.
void CheckLasted(int64_t nanos, Crowd::Times from, Crowd::Times to,
                 int64_t threads = 1) {
  CHECK(nanos >= threads * (to.before - from.after - kInterval));
  CHECK(nanos <= threads * (to.after - from.before + kInterval));
}

// Within 5 standard errors of a count of random samples, and 2% for the time
// that a workload spends reading its clock. The scheduler decides how long
// threads wait for a carrier, so no fixed share would do.
void CheckSampled(int64_t nanos, int64_t truth) {
  const auto expected = static_cast<double>(truth);
  const double error = std::sqrt((expected + kInterval) * kInterval);
  CAPTURE(nanos, truth);
  CHECK(std::abs(nanos - truth) <= 5 * error + expected / 50);
}

TEST_CASE("a context follows its virtual thread, and reaches no other") {
  const auto [jdk, extra] = GENERATE(
      table<int, std::string>({{21, ""}, {24, "vthreads,"}, {25, ""}}));
  CAPTURE(jdk, extra);
  const TempDir dir;
  const std::vector<std::string> paths = {dir.Path("1.jfr"), dir.Path("2.jfr")};
  const std::string start =
      absl::StrCat("start,event=cpu,interval=1ms,context,", extra, "file=");
  RunJava(jdk,
          Arguments({"VirtualContexts", start + paths[0], start + paths[1]}));
  const std::map<std::string, std::string> expected = {
      {"asOne", "-1 10 1 one"}, {"asTwo", "-2 20 2 two"}, {"asNone", "0 0 0"}};
  for (const Recording& recording : ReadAllWith(Reader::kJdk25, paths)) {
    std::map<std::string, int> counts;
    for (const ReadEvent& sample : recording.OfType("jdk.ExecutionSample")) {
      std::string context =
          absl::StrCat(sample.Int("traceIdHi"), " ", sample.Int("traceIdLo"),
                       " ", sample.Int("spanId"));
      if (sample.Int("spanName") != 0)
        absl::StrAppend(&context, " ", sample.Text("spanNameText"));
      for (const auto& [method, wanted] : expected) {
        if (!HasMethod(sample, method)) continue;
        REQUIRE(context == wanted);
        ++counts[method];
      }
      // A carrier that looks for work.
      if (HasMethod(sample, "awaitWork")) REQUIRE(context == "0 0 0");
    }
    for (const auto& [method, wanted] : expected) CHECK(counts[method] >= 10);
  }
}

TEST_CASE("a virtual thread's samples add up to its life, wait by wait") {
  const int jdk = GENERATE(21, 25);
  CAPTURE(jdk);
  const TempDir dir;
  const std::string path = dir.Path("wall.jfr");
  const ProcessResult run = RunJava(
      jdk, Arguments({"-Xcheck:jni", AgentFlag(kWall + path), "VirtualWaits"}));
  CHECK(run.out.find("WARNING") == std::string::npos);
  std::map<std::string, int64_t> spans = {{"sleepLong", 1},
                                          {"readSocket", 2},
                                          {"napOnce", 5},
                                          {"napThrice", 5},
                                          {"yieldCarrier", 6}};
  if (jdk >= 24) spans.insert({{"enterMonitor", 3}, {"awaitNotice", 4}});
  std::map<std::string, int64_t> times;  // By thread, and by method.
  for (const ReadEvent& sample : VirtualWallSamples(path)) {
    const std::string name = ThreadOf(sample).java_name;
    if (name.empty() || name == "warm" ||
        name.find("Poller") != std::string::npos)
      continue;
    // The others measure their lives from when they first run.
    if (HasMethod(sample, "[waiting for its first carrier]") &&
        name != "queued" && name != "unstarted") {
      continue;
    }
    times[name] += NanosOf(sample);
    for (const auto& [method, span] : spans) {
      if (!HasMethod(sample, method)) continue;
      times[method] += NanosOf(sample);
      // A sample can interrupt a switch.
      if (!sample.Text("state").ends_with("SLEEPING")) continue;
      REQUIRE(sample.Int("spanId") == span);
      REQUIRE(sample.Text("spanNameText") == name);
    }
  }
  CHECK(times["unstarted"] < 300'000'000);
  times.erase("unstarted");
  CHECK(times.size() == spans.size() + (jdk >= 24 ? 37 : 35));
  std::map<std::string, std::pair<int64_t, int64_t>> groups;
  for (const auto& [name, nanos] : times) {
    CAPTURE(name);
    const int64_t truth = Reported(run.out, name);
    // These switch so often that chance decides where each sample falls.
    if (!name.starts_with("nap") && !name.starts_with("yield")) {
      CHECK(std::abs(nanos - truth) <= truth / 20);
      continue;
    }
    CheckSampled(nanos, truth);
    auto& [group_nanos, group_truth] = groups[name.substr(0, name.find('-'))];
    group_nanos += nanos;
    group_truth += truth;
  }
  for (const auto& [name, sums] : groups) {
    CAPTURE(name);
    CheckSampled(sums.first, sums.second);
  }
}

TEST_CASE("threads that parked before the start are in each dump, once") {
  const int jdk = GENERATE(21, 25);
  CAPTURE(jdk);
  const TempDir dir;
  Crowd crowd(jdk);
  crowd.Do("threads woken 5");
  crowd.Do("threads alone 5");
  crowd.Do("tasks pooled 5");
  // It leaves its marks on the threads.
  crowd.Do(kWall + dir.Path("earlier.jfr"));
  crowd.Do("stop");
  crowd.Do("tasks between 5");
  const Crowd::Times start = crowd.Do(kWall + dir.Path("all.jfr"));
  const Crowd::Times late = crowd.Do("threads late 5");
  std::this_thread::sleep_for(700ms);
  const Crowd::Times dump = crowd.Do("dump,file=" + dir.Path("dump.jfr"));
  std::this_thread::sleep_for(700ms);
  const Crowd::Times wake = crowd.Do("wake 5");
  std::this_thread::sleep_for(700ms);
  const Crowd::Times stop = crowd.Do("stop");
  REQUIRE(crowd.jvm().Wait().exit_code == 0);

  for (const auto& [file, end] :
       {std::pair("dump.jfr", dump), std::pair("all.jfr", stop)}) {
    std::map<std::pair<std::string, int64_t>, int64_t> here;
    std::map<int64_t, int64_t> there;
    std::set<std::string> stacks;
    for (const ReadEvent& sample : VirtualWallSamples(dir.Path(file))) {
      const ReadThread thread = ThreadOf(sample);
      if (HasMethod(sample, "parkThere"))
        there[thread.java_id] += NanosOf(sample);
      if (!HasMethod(sample, "parkHere")) continue;
      here[{thread.java_name, thread.java_id}] += NanosOf(sample);
      if (sample.Int("samples") < 10) continue;  // It may be a carrier's.
      CHECK(sample.Int("spanId") ==
            (thread.java_name == "late" ? thread.java_id : 0));
      if (thread.java_name != "woken") continue;
      std::string stack;
      for (const ReadFrame& frame : sample.stack) {
        absl::StrAppend(&stack, frame.class_name, ".", frame.method,
                        frame.descriptor, ":", frame.line, "\n");
      }
      stacks.insert(stack);
    }
    CAPTURE(file, stacks);
    // The sweeper and the thread itself see the same.
    CHECK(stacks.size() == 1);
    CHECK(here.size() == 25);
    const bool has_wake = end.before > wake.after;
    for (const auto& [thread, nanos] : here) {
      CAPTURE(thread.first);
      CheckLasted(nanos, thread.first == "late" ? late : start,
                  has_wake && thread.first == "woken" ? wake : end);
    }
    CHECK(there.size() == (has_wake ? 5 : 0));
    for (const auto& [id, nanos] : there) CheckLasted(nanos, wake, stop);
  }
}

TEST_CASE("threads past the memory limit are summed, and none is thinned") {
  constexpr int64_t kThreads = 45'000;
  const TempDir dir;
  const std::string path = dir.Path("crowd.jfr");
  Crowd crowd(25);
  crowd.Do(kWall + path + ",memlimit=8m");
  const Crowd::Times parked =
      crowd.Do(absl::StrCat("threads crowd ", kThreads));
  std::this_thread::sleep_for(1s);
  crowd.Do("dump,file=" + dir.Path("dump.jfr"));
  std::this_thread::sleep_for(1s);
  // All at once, their events would overflow these buffers if the writer had to
  // wait for a processor.
  for (int woken = 0; woken < kThreads; woken += 500) {
    crowd.Do("wake 500");
    std::this_thread::sleep_for(30ms);
  }
  std::this_thread::sleep_for(1s);
  const Crowd::Times stop = crowd.Do("stop");
  const ProcessResult run = crowd.jvm().Wait();
  REQUIRE(run.exit_code == 0);

  int64_t total = 0;
  int64_t summed = 0;
  int64_t with_context = 0;
  std::set<int64_t> threads;
  for (const ReadEvent& sample : VirtualWallSamples(path)) {
    const ReadThread thread = ThreadOf(sample);
    total += NanosOf(sample);
    if (thread.java_name == kPseudoThread) summed += NanosOf(sample);
    if (HasMethod(sample, "parkHere")) threads.insert(thread.java_id);
    if (sample.Int("spanId") == 0) continue;
    if (sample.Int("spanId") != thread.java_id) FAIL("another's context");
    ++with_context;
  }
  CheckLasted(total, parked, stop, kThreads);
  CHECK(summed > 0);
  CHECK(with_context > 1000);
  // Each has its stack for the time between the dump and its waking.
  CHECK(threads.size() == kThreads);
  CAPTURE(run.err);
  CHECK(run.err.find(kPseudoThread) != std::string::npos);
  CHECK(run.err.find("trace contexts of unmounted") != std::string::npos);
}

TEST_CASE("a long wait is written before the JVM is killed") {
  const TempDir dir;
  const std::string path = dir.Path("killed.jfr");
  Crowd crowd(25);
  crowd.Do(kWall + path);
  crowd.Do("threads stuck 3");
  std::this_thread::sleep_for(20s);
  crowd.jvm().Kill(SIGKILL);
  crowd.jvm().Wait();
  const std::string repaired = dir.Path("repaired.jfr");
  RunOrThrow({Runfile("tools/cli/jfrw"), "repair", path, "-o", repaired});
  std::map<int64_t, int64_t> times;
  for (const ReadEvent& sample : VirtualWallSamples(repaired)) {
    if (HasMethod(sample, "parkHere"))
      times[ThreadOf(sample).java_id] += NanosOf(sample);
  }
  CHECK(times.size() == 3);
  for (const auto& [id, nanos] : times) CHECK(nanos >= 9'900'000'000);
}

TEST_CASE("WaitSum hands out each moment once") {
  std::mt19937 random(1);  // NOLINT: it is to be repeatable.
  jvm::WaitSum sum;
  std::vector<int64_t> starts;
  int64_t now = int64_t{1} << 62;  // Sums of such times wrap around.
  int64_t truth = 0;
  int64_t handed_out = 0;
  for (int step = 0; step < 100'000; ++step) {
    now += 2 + static_cast<int64_t>(random() % 1000);
    const uint32_t choice = random() % 100;
    if (choice < 50 || starts.empty()) {
      starts.push_back(sum.Enter(now));
    } else if (choice < 98) {
      std::swap(starts[random() % starts.size()], starts.back());
      truth += now - starts.back();
      handed_out += now - sum.Leave(starts.back());
      starts.pop_back();
    } else {
      handed_out += static_cast<int64_t>(sum.Advance(now).time);
    }
  }
  ++now;
  for (const int64_t start : starts) truth += now - start;
  for (int call = 0; call < 2; ++call)
    handed_out += static_cast<int64_t>(sum.Advance(now).time);
  CHECK(handed_out == truth);
}

}  // namespace
}  // namespace jfrw::test
