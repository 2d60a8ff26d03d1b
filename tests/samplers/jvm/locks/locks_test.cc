#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_approx.hpp"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/generators/catch_generators_range.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/samplers/jvm/locks/workload.h"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

using Catch::Approx;
using Catch::Matchers::ContainsSubstring;

// Most kernels cannot keep this interval, which gets a warning.
constexpr char kWithCpu[] = "event=cpu,interval=1ms,lock,loglevel=error";

struct Kind {
  std::string name;
  std::string lock_class;
  bool exclusive;
};

std::vector<Kind> AllKinds() {
  const std::string locks = "java.util.concurrent.locks.";
  return {{"monitor", "Kinds$Monitor", true},
          {"unfair", locks + "ReentrantLock$NonfairSync", true},
          {"fair", locks + "ReentrantLock$FairSync", true},
          {"readwrite", locks + "ReentrantReadWriteLock$NonfairSync", false},
          {"stamped", locks + "StampedLock", false},
          {"semaphore", "java.util.concurrent.Semaphore$NonfairSync", false},
          {"own", "Kinds$Own", true}};
}

// In System.nanoTime(), which the recording's ticks equal.
struct Hold {
  std::string thread;
  int64_t asked = 0;
  int64_t got = 0;
  int64_t released = 0;
};

std::vector<Hold> HoldsOf(const std::string& output, std::string_view kind) {
  std::istringstream lines(output.substr(output.find('\n')));
  std::vector<Hold> holds;
  Hold hold;
  for (std::string name; lines >> name >> hold.thread >> hold.asked >>
                         hold.got >> hold.released;) {
    if (name == kind) holds.push_back(hold);
  }
  REQUIRE(lines.eof());  // The JVM has printed nothing of its own.
  REQUIRE(holds.size() == 120);
  return holds;
}

// Between two holds, either thread is the right answer.
bool NamesTheHolder(const ReadEvent& wait, const std::vector<Hold>& holds) {
  const int64_t time = wait.Int("startTime");
  for (size_t i = 0; i < holds.size(); ++i) {
    if (holds[i].thread == wait.Text("previousOwner") &&
        (i == 0 || holds[i - 1].released <= time) &&
        (i + 1 == holds.size() || time <= holds[i + 1].got)) {
      return true;
    }
  }
  return false;
}

void CheckTotal(const Events& waits, const std::vector<Hold>& holds) {
  int64_t waited = 0;
  for (const Hold& hold : holds) waited += hold.got - hold.asked;
  CHECK(static_cast<double>(Total(waits)) == Approx(waited).epsilon(0.1));
}

void CheckKind(const Kind& kind, const Recording& recording,
               const std::string& output) {
  CAPTURE(kind.name);
  const std::vector<Hold> holds = HoldsOf(output, kind.name);
  Events waits = WaitsOf(recording, kind.name + "-");
  std::erase_if(waits, [&](const ReadEvent& wait) {
    return wait.Text("monitorClass") != kind.lock_class;
  });
  CheckTotal(waits, holds);
  std::set<int64_t> identities;
  std::set<std::string> leaves;
  size_t right_owners = 0;
  for (const ReadEvent& wait : waits) {
    identities.insert(wait.Int("address"));
    leaves.insert(wait.stack.front().method);
    right_owners += NamesTheHolder(wait, holds) ? 1 : 0;
  }
  CHECK(identities.size() == 1);  // Across a collection.
  CHECK(leaves == std::set<std::string>{"enter"});
  if (kind.exclusive) CHECK(right_owners * 10 >= waits.size() * 9);
}

void CheckKinds(const Recording& recording, const ProcessResult& run) {
  CHECK(run.err == "");
  for (const Kind& kind : AllKinds()) CheckKind(kind, recording, run.out);
  // Idlers do meet on locks, such as the pool's, but never in these calls.
  for (const ReadEvent& wait : WaitsOf(recording, "idle")) {
    CHECK_THAT(wait.Text("monitorClass"), !ContainsSubstring("Condition") &&
                                              !ContainsSubstring("Latch") &&
                                              !ContainsSubstring("Future"));
    CHECK(wait.stack.front().method != "wait");
    CHECK(wait.stack.front().method != "wait0");
  }
}

TEST_CASE_METHOD(Workload, "each kind of lock has its total and its owners") {
  const auto [jdk, options] = GENERATE(table<int, std::string>({
      {8, "lock"},
      {11, "lock"},
      {17, "lock"},
      {21, "lock"},
      {25, "lock=1ms"},
      {25, "lock=10ms"},
  }));
  CAPTURE(jdk, options);
  const ProcessResult run = Record(jdk, options, "Kinds");
  CheckKinds(Read(), run);
}

TEST_CASE_METHOD(Workload, "monitors have their owners on the other releases") {
  std::vector<int> jdks = FurtherJdks();
  jdks.insert(jdks.begin(), {20, 22, 23, 24});
  const int jdk = GENERATE_COPY(from_range(jdks));
  CAPTURE(jdk);
  const ProcessResult run = Record(jdk, "lock", "Kinds");
  CheckKinds(Read(), run);
}

TEST_CASE_METHOD(Workload, "other tools show every lock, beside CPU samples") {
  const ProcessResult run = Record(25, kWithCpu, "Kinds");
  const Recording recording = Read();
  CheckKinds(recording, run);
  CHECK_FALSE(SamplesOf(recording, "main").empty());

  const Events jmc = ReadWith(Reader::kJmc, path()).OfType(kEnter);
  CHECK(jmc.size() == recording.Count(kEnter));
  CHECK(static_cast<double>(Total(jmc)) ==
        Approx(Total(recording.OfType(kEnter))).epsilon(0.001));
  const JmcRuleResult rule = JmcRules(path()).at("JavaBlocking");
  CAPTURE(rule.summary);
  CHECK((rule.severity == "INFO" || rule.severity == "WARNING"));

  const std::string sites =
      RunJfr(25, {"view", "--width", "200", "contention-by-site", path()}).out;
  for (const char* site : {"Monitor", "Locks", "Permit", "Own"})
    CHECK_THAT(sites,
               ContainsSubstring(absl::StrCat("Kinds$", site, ".enter")));

  std::string stacks;
  for (const auto& [stack, count] : ConvertToCollapsed(path(), {"--lock"}))
    absl::StrAppend(&stacks, stack, "\n");
  for (const Kind& kind : AllKinds())
    CHECK_THAT(stacks, ContainsSubstring(kind.lock_class));
}

TEST_CASE_METHOD(Workload, "locks and CPU are sampled after an attach") {
  const int jdk = GENERATE(11, 25);  // JDK 8's jcmd cannot load an agent.
  CAPTURE(jdk);
  Process jvm(JavaCommand(jdk, Arguments({"Kinds"})));
  REQUIRE(jvm.ReadLine() == "ready");
  REQUIRE(Attach(jdk, jvm, Options(kWithCpu)));
  const ProcessResult run = jvm.Wait();
  REQUIRE(run.exit_code == 0);
  const Recording recording = Read();
  CheckKinds(recording, run);
  CHECK_FALSE(SamplesOf(recording, "main").empty());
}

TEST_CASE_METHOD(Workload, "parks are seen after another profiler's hook") {
  Process jvm(
      JavaCommand(17, Arguments({AgentFlag(Options("lock")), "Kinds"})));
  REQUIRE(jvm.ReadLine() == "ready");
  REQUIRE(Attach(17, jvm, "stop"));
  for (const char* order : {"start,lock,file=/dev/null", "stop,file=/dev/null"})
    REQUIRE(AttachLibrary(17, jvm, AsyncProfilerPath(),
                          absl::StrCat("\"", order, "\"")));
  REQUIRE(Attach(17, jvm, Options("lock")));
  REQUIRE(jvm.Wait().exit_code == 0);
  CHECK_FALSE(WaitsOf(Read(), "fair-").empty());
}

TEST_CASE_METHOD(Workload, "parkevents writes parks, with whole stacks") {
  const ProcessResult run = Record(17, "lock,parkevents", "Kinds");
  const Recording recording = Read();
  for (const Kind& kind : AllKinds()) {
    if (kind.name == "monitor") {
      CheckKind(kind, recording, run.out);
      continue;
    }
    CAPTURE(kind.name);
    const Events parks = WaitsOf(recording, kind.name + "-", "jdk.ThreadPark");
    CheckTotal(parks, HoldsOf(run.out, kind.name));
    CHECK(std::ranges::all_of(parks, [&](const ReadEvent& park) {
      return park.Text("parkedClass") == kind.lock_class &&
             park.stack.front().method == "park" && HasMethod(park, "enter");
    }));
    for (const ReadEvent& wait : recording.OfType(kEnter))
      REQUIRE(wait.Text("monitorClass") != kind.lock_class);
  }
}

TEST_CASE_METHOD(Workload, "a slow lock ranks first, and a rare one shows") {
  Record(25, "lock=1ms", "Ranking");
  const Recording recording = Read();
  Events deep = WaitsOf(recording, "deep");
  CHECK(std::ranges::any_of(
      deep, [](const ReadEvent& wait) { return wait.stack.size() > 1500; }));
  // The first waits last as long as the machine takes to start the threads.
  std::erase_if(deep, [](const ReadEvent& wait) {
    return wait.Text("previousOwner") == "main";
  });
  // Taking the deep stacks under the lock would bring the two about level.
  CHECK(Total(WaitsOf(recording, "slow")) > 2 * Total(deep));
  const Events rare = WaitsOf(recording, "rare");
  REQUIRE(rare.size() == 1);
  CHECK(rare[0].duration_nanos > 25 * kMillisecond);
  CHECK(rare[0].Text("previousOwner") == "main");
}

TEST_CASE_METHOD(Workload, "taking a lock back after a wait is contention") {
  const int jdk = GENERATE(8, 25);
  const ProcessResult run = Record(jdk, "lock", "Reacquiring");
  const Recording recording = Read();
  for (const char* thread : {"signalled", "timed-await", "timed-wait"}) {
    CAPTURE(jdk, thread);
    Events waits = WaitsOf(recording, thread);
    std::erase_if(waits, [&](const ReadEvent& wait) {
      return wait.Int("startTime") < Reported(run.out, thread);
    });
    REQUIRE_FALSE(waits.empty());
    CHECK(Total(waits) > 25 * kMillisecond);
    CHECK(waits[0].Text("previousOwner") == "main");
  }
}

TEST_CASE_METHOD(Workload, "a virtual thread's wait is one event, its own") {
  const auto [jdk, options] =
      GENERATE(table<int, std::string>({{21, "lock"},
                                        {23, "lock"},
                                        {24, "lock"},
                                        {25, "event=cpu,lock,vthreads"}}));
  const ProcessResult run = Record(jdk, options, "Virtual");
  CHECK(run.err == "");
  CHECK(std::ranges::count(run.out, '\n') == 2);  // The JVM has added nothing.
  const Recording recording = Read();
  for (const auto& [thread, method] : std::map<std::string, std::string>{
           {"on-lock", "takeLock"}, {"on-monitor", "takeMonitor"}}) {
    CAPTURE(jdk, thread);
    Events waits = recording.OfType(kEnter);
    std::erase_if(waits, [leaf = method](const ReadEvent& wait) {
      return wait.stack.empty() || wait.stack.front().method != leaf;
    });
    REQUIRE(waits.size() == 1);
    const ReadThread waiter = waits[0].thread.value_or(ReadThread{});
    CHECK(waiter.java_name == thread);
    CHECK(waiter.is_virtual);
    CHECK(waits[0].Text("previousOwner") == "main");
    CHECK(waits[0].duration_nanos > 360 * kMillisecond);
    CHECK(waits[0].duration_nanos <= Reported(run.out, thread));
  }
  CAPTURE(jdk);
  Events crowd = recording.OfType(kEnter);
  std::erase_if(crowd, [](const ReadEvent& wait) {
    return wait.stack.empty() || wait.stack.front().method != "jostle";
  });
  CHECK_FALSE(crowd.empty());
  CHECK(std::ranges::all_of(crowd, [](const ReadEvent& wait) {
    return wait.thread && wait.thread->java_name.starts_with("crowd-");
  }));
}

TEST_CASE_METHOD(Workload, "no contention is reported, in a valid file") {
  const ProcessResult run = Record(25, "lock", "-version");
  CHECK_THAT(run.err, ContainsSubstring("no lock contention"));
  CHECK(ReadEverywhere(path()).Count(kEnter) == 0);
}

TEST_CASE_METHOD(Workload, "a thousand recordings leave the code cache flat") {
  // Only the park wrapper is compiled, so that nothing else grows the cache.
  const ProcessResult run =
      RunJava(25, Arguments({"-Djdk.attach.allowAttachSelf", "-Xbatch",
                             "-XX:CompileCommand=quiet",
                             "-XX:CompileCommand=compileonly,*Unsafe::park",
                             "Cycles", AgentPath(),
                             Options("lock,loglevel=error"), "cycle", "1000"}));
  CHECK(run.err == "");
  CHECK(run.out.starts_with("before="));
  CHECK(Reported(run.out, "before") > 0);
  // A wrapper takes several hundred bytes.
  CHECK(Reported(run.out, "after") - Reported(run.out, "before") < 50'000);
  const Recording last = Read();
  CHECK_FALSE(WaitsOf(last, "lock-").empty());
  CHECK_FALSE(WaitsOf(last, "monitor-").empty());
}

TEST_CASE_METHOD(Workload, "the JVM can exit during a start") {
  const auto [jdk, micros] = GENERATE(
      table<int, std::string>({{25, "0"}, {21, "3000"}, {25, "20000"}}));
  CAPTURE(jdk, micros);
  const ProcessResult run = Run(JavaCommand(
      jdk, Arguments({"-Djdk.attach.allowAttachSelf", "Cycles", AgentPath(),
                      Options("event=cpu,lock,vthreads"), "exit", micros})));
  CAPTURE(run.out, run.err);
  CHECK(run.exit_code == 0);
}

}  // namespace
}  // namespace jfrw::test
