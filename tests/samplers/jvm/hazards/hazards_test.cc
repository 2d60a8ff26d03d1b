// Stacks stay right, and the JVM unharmed, when what we read moves or lies.

#include <algorithm>
#include <cstdio>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/generators/catch_generators_range.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Strings = std::vector<std::string>;

std::string Here(std::string_view name) {
  return Runfile(absl::StrCat("tests/samplers/jvm/hazards/", name));
}

std::string Meddler(std::string_view option) {
  return absl::StrCat("-agentpath:", Here("libmeddler.so"), "=", option);
}

struct Profile {
  ProcessResult run;
  Recording recording;
};

// Our agent is loaded after `flags`.
Profile Record(int jdk, Strings flags, std::string_view options,
               const Strings& workload, const Strings& environment = {}) {
  const TempDir dir;
  const std::string path = dir.Path("out.jfr");
  flags.insert(flags.end(),
               {"-XX:ErrorFile=" + dir.Path("crash.log"), "-cp",
                absl::StrCat(Here("hazards.jar"), ":", Here("parked.jar"), ":",
                             Runfile("tests/workloads/workloads.jar")),
                AgentFlag(absl::StrCat(options, ",file=", path))});
  flags.insert(flags.end(), workload.begin(), workload.end());
  return {RunOrThrow(JavaCommand(jdk, flags), {.env = environment}),
          ReadWith(Reader::kJdk25, path)};
}

Strings LinesWith(std::string_view text, std::string_view part) {
  Strings lines;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::StrContains(line, part)) lines.emplace_back(line);
  }
  return lines;
}

// The methods of one class, or of all, from the root.
std::string Path(const ReadEvent& sample, std::string_view class_name = "") {
  std::string path;
  for (auto at = sample.stack.rbegin(); at != sample.stack.rend(); ++at) {
    if (class_name.empty() || at->class_name == class_name)
      absl::StrAppend(&path, at->method, " ");
  }
  return path;
}

bool EndsInRemark(const ReadEvent& sample) {
  return sample.stack.back().class_name == "jfrw";
}

bool ReachesThreadRun(const ReadEvent& sample) {
  return sample.stack.back().class_name == "java.lang.Thread" &&
         sample.stack.back().method == "run";
}

// Of the frames that Unloading's chains put on the stack.
struct Names {
  int real = 0;
  int lost = 0;
  int wrong = 0;
};

// The time of a sample tells which classes it must be in.
Names JudgeNames(const Profile& profile, int from_round, int rounds,
                 int length) {
  std::map<int64_t, int> round_from;
  for (int round = from_round; round < rounds; ++round)
    round_from[Reported(profile.run.out, absl::StrCat("round", round))] = round;
  Names names;
  for (const ReadEvent& sample :
       profile.recording.OfType("jdk.ExecutionSample")) {
    auto round = round_from.upper_bound(sample.Int("startTime"));
    if (round-- == round_from.begin()) continue;
    int number = (round->second + 1) * length;
    // A failed walk does not start at the head of the chain, and a frame
    // without a name may be outside it.
    bool is_counted = !sample.stack.empty() && !EndsInRemark(sample);
    for (auto at = sample.stack.rbegin(); at != sample.stack.rend(); ++at) {
      if (at->method.starts_with("[name lost")) {
        ++names.lost;
        is_counted = false;
      } else if (at->method == "applyAsLong") {
        const int seen = std::stoi(at->class_name.substr(5));
        const bool right =
            is_counted ? seen == number
                       : seen <= number && (seen - 1) / length == round->second;
        number = seen - 1;
        ++(right ? names.real : names.wrong);
      }
    }
  }
  return names;
}

TEST_CASE("classes that are unloaded at once keep their own names") {
  const auto [jdk, collector] = GENERATE(table<int, std::string>(
      {{8, "-XX:+UseG1GC"}, {25, "-XX:+UseG1GC"}, {25, "-XX:+UseZGC"}}));
  CAPTURE(jdk, collector);
  const Profile profile =
      Record(jdk, {collector, "-Xmx64m"}, "interval=4ms,flush=200ms",
             {"Unloading", "80", "2"});
  const Names names = JudgeNames(profile, 0, 80, 2);
  CHECK(names.real > 20);
  CHECK(names.lost * 99 <= names.real);
  CHECK(names.wrong == 0);
  CHECK(Reported(profile.run.out, "collected") == 80);
  CHECK(Reported(profile.run.out, "unloaded") >= 160);
}

// The names come to several times the room that there is for them. There is
// none for an index of libjvm.so, and under ASan the writer would fall behind
// while it searched for native names.
TEST_CASE("new classes still get names in the least memory") {
  const Profile profile =
      Record(25, {"-XX:+UseSerialGC", "-Xmx64m"},
             "interval=4ms,memlimit=4m,cstack=no", {"Unloading", "120", "50"});
  const Names all = JudgeNames(profile, 0, 120, 50);
  CAPTURE(profile.run.err, all.real, all.lost,
          profile.recording.Count("jdk.ExecutionSample"));
  CHECK(all.wrong == 0);
  const Names late = JudgeNames(profile, 80, 120, 50);
  CHECK(late.real > 200);
  CHECK(late.lost < late.real);
}

TEST_CASE("redefinition and deoptimization may race with flushes") {
  const int jdk = GENERATE(8, 25);
  CAPTURE(jdk);
  const Profile profile = Record(jdk, {"-Xmx64m"}, "interval=1ms,flush=20ms",
                                 {"Redefining", Here("libmeddler.so")});
  CHECK(Reported(profile.run.out, "redefined") == 60);
  std::set<std::string> classes;
  for (const ReadEvent& sample : SamplesOf(profile.recording, "burner")) {
    for (const ReadFrame& frame : sample.stack) {
      if (frame.method == "applyAsLong") classes.insert(frame.class_name);
    }
    CHECK((ReachesThreadRun(sample) || EndsInRemark(sample) ||
           !HasMethod(sample, "burn")));
  }
  CHECK(classes == std::set<std::string>{"Shape000001"});
}

// What Parked has between its lambda and burn().
std::string ParkedPath(std::string_view third, bool halfway) {
  std::string path;
  for (int turn = 0; turn < (halfway ? 9 : 20); ++turn)
    absl::StrAppend(&path, "first second ", third, " ");
  return path + (halfway ? "first halfway burn " : "bottom burn ");
}

TEST_CASE("a resumed virtual thread has its whole stack") {
  std::vector<std::tuple<int, std::string, bool, bool>> cases = {
      {21, "-XX:+UseG1GC", false, true},
      {21, "-XX:+UseZGC", true, false},
      {21, "-XX:+UseZGC", false, true},
      {21, "-XX:-UseCompressedOops", true, true},
      {23, "-XX:+UseG1GC", false, true},
      {24, "-XX:+UseG1GC", true, true},
      {25, "-XX:+UseG1GC", true, true},
      {25, "-XX:+UseZGC", false, false},
      {25, "-XX:+UseZGC", true, true},
      {25, "-XX:+UseCompactObjectHeaders", false, true},
      {25, "-XX:-UseCompressedOops", false, true},
  };
  for (const int further : FurtherJdks()) {
    if (further < 21) continue;
    cases.emplace_back(further, "-XX:+UseG1GC", true, true);
    cases.emplace_back(further, "-XX:+UseZGC", false, false);
  }
  const auto [jdk, flag, named, collect] = GENERATE_COPY(from_range(cases));
  CAPTURE(jdk, flag, named, collect);
  const Profile profile =
      Record(jdk,
             {flag, "-Xmx64m", "-Xbatch", "-XX:CompileCommand=quiet",
              "-XX:CompileCommand=exclude,Parked::slow",
              "-XX:CompileCommand=dontinline,Parked::pause",
              "-XX:CompileCommand=dontinline,Parked::burn", Meddler("watch")},
             named ? "interval=4ms,vthreads" : "interval=4ms",
             {"Parked", collect ? "true" : "false"});
  // Following virtual threads takes a capability, which slows each switch.
  CHECK(Reported(profile.run.out, "environments") > 0);
  CHECK((Reported(profile.run.out, "capability_requests") > 0) == named);

  int whole = 0;
  std::set<std::string> kinds;
  Strings failed;
  for (const ReadEvent& sample :
       profile.recording.OfType("jdk.ExecutionSample")) {
    if (!HasMethod(sample, "burn")) continue;
    if (EndsInRemark(sample)) {
      failed.push_back(Path(sample));
      continue;
    }
    const std::string path = Path(sample, "Parked");
    if (path.starts_with("lambda$main")) continue;  // Warming up.
    ++whole;
    const bool mixed = HasMethod(sample, "slow");
    CHECK(path.substr(path.find(' ') + 1) ==
          ParkedPath(mixed ? "slow" : "third", HasMethod(sample, "halfway")));
    const auto outermost = std::find_if(
        sample.stack.rbegin(), sample.stack.rend(),
        [](const ReadFrame& frame) { return frame.method == "second"; });
    REQUIRE(outermost != sample.stack.rend());
    kinds.insert(outermost->type == "Interpreted" ? "interpreted"
                 : mixed                          ? "mixed"
                                                  : "compiled");
    const ReadThread thread = sample.thread.value_or(ReadThread{});
    CHECK(thread.is_virtual == named);
    if (named) {
      CHECK(sample.stack.back().method == "enterSpecial");
      CHECK(thread.java_id == Reported(profile.run.out, thread.java_name));
      CHECK(mixed == (thread.java_name == "sleeper2"));
    } else {
      CHECK_THAT(Path(sample),
                 ContainsSubstring("runContinuation run enterSpecial enter "));
      CHECK(sample.stack.back().class_name ==
            "java.util.concurrent.ForkJoinWorkerThread");
      CHECK(thread.java_name.starts_with("ForkJoinPool-1-worker-"));
    }
  }
  // We cannot follow a chunk that ZGC has moved. Such a stack ends in a remark.
  if (collect && flag == "-XX:+UseZGC") return;
  CAPTURE(whole, failed);
  CHECK(failed.size() <= 2);
  CHECK(kinds == std::set<std::string>{"compiled", "interpreted", "mixed"});
}

TEST_CASE("vthreads warns once on a JVM without virtual threads") {
  const Profile profile =
      Record(17, {}, "vthreads", {"Lives", "100000", "100000", "1"});
  CHECK(LinesWith(profile.run.err, "no virtual threads").size() == 1);
  CHECK(!SamplesOf(profile.recording, "burner").empty());
}

TEST_CASE("attaching lists no classes and adds no safepoint of ours") {
  const TempDir dir;
  const std::string path = dir.Path("out.jfr");
  Process jvm(JavaCommand(
      25, {"-cp", Here("hazards.jar"), "-XX:+UseSerialGC", "-Xmn256m",
           "-XX:MetaspaceSize=512m", "-XX:TieredStopAtLevel=1",
           "-Xlog:safepoint", Meddler("watch"), "Crowded"}));
  while (jvm.ReadLine() != "ready") {
  }
  REQUIRE(Attach(25, jvm, "file=" + path));
  REQUIRE(Attach(25, jvm, "stop"));
  const ProcessResult run = jvm.Wait();
  REQUIRE(run.exit_code == 0);
  const std::string after = run.out.substr(run.out.find("ready\n"));
  CAPTURE(after);
  // The JVM makes the first for any agent, and the workload the second.
  const size_t for_any_agent =
      LinesWith(after, "\"SetNotifyJvmtiEventsMode\"").size();
  CHECK(for_any_agent <= 1);
  CHECK(LinesWith(after, "Collect").size() == 1);
  CHECK(LinesWith(after, "Safepoint \"").size() == for_any_agent + 1);
  CHECK(Reported(after, "environments") > 0);
  CHECK(Reported(after, "class_listings") == 0);
  CHECK(ReadWith(Reader::kJdk25, path).Count("jdk.JVMInformation") > 0);
}

TEST_CASE("a bad pointer costs one sample") {
  const auto [jdk, libjsig] =
      GENERATE(table<int, bool>({{11, false}, {25, false}, {25, true}}));
  CAPTURE(jdk, libjsig);
  // Neither collections nor the sweeper may meet the spoiled stack.
  const Profile profile = Record(
      jdk,
      {"-XX:+UseSerialGC", "-Xmn128m", "-XX:-UseCodeCacheFlushing",
       "-XX:+UnlockDiagnosticVMOptions", "-XX:GuaranteedSafepointInterval=0",
       "-XX:+IgnoreUnrecognizedVMOptions", "-XX:-UseBiasedLocking", "-Xbatch"},
      "interval=4ms", {"Corrupting", Here("libmeddler.so")},
      {libjsig ? "LD_PRELOAD=" + JdkHome(jdk) + "/lib/libjsig.so"
               : "LD_PRELOAD="});
  CHECK_THAT(profile.run.out + profile.run.err,
             !ContainsSubstring("stack overflow"));
  CHECK(Reported(profile.run.out, "nulls") == 3);
  CHECK(Reported(profile.run.out, "overflows") == 3);
  std::map<std::string, int> seen;
  for (const ReadEvent& sample : SamplesOf(profile.recording, "burner")) {
    const std::string path = Path(sample);
    CAPTURE(path);
    if (absl::StrContains(path, "BurnOnBadFrame")) {
      ++seen["frame"];
      ++seen[sample.stack.back().method];
      CHECK(EndsInRemark(sample));
    } else if (absl::StrContains(path, "BurnOnBadAnchor")) {
      ++seen["anchor"];
      // The native frames may lead to the caller without the anchor.
      CHECK((EndsInRemark(sample) ||
             Path(sample, "Corrupting") == "work outer inner corrupt "));
    } else if (HasMethod(sample, "afterwards")) {
      ++seen[ReachesThreadRun(sample) ? "whole" : "broken"];
    }
  }
  CHECK(seen["frame"] > 0);
  CHECK(seen["anchor"] > 0);
  CHECK(seen["[bad pointer]"] > 0);
  CHECK(seen["whole"] > 0);
  CHECK(seen["broken"] <= 1);
}

TEST_CASE("an unknown HotSpot gets one warning, and Java stacks") {
  const auto [option, reason] = GENERATE(
      table<std::string, std::string>({{"rename", "Method::_constMethod"},
                                       {"method", "a known stack"},
                                       {"pcdesc", "nmethods"}}));
  // These flags make sure that there are nmethods when the JVM becomes live.
  const Profile profile =
      Record(25, {Meddler(option), "-Xshare:off", "-Xbatch"}, "interval=10ms",
             {"Lives", "300000", "300000", "1"});
  const Strings warnings = LinesWith(profile.run.err, "AsyncGetCallTrace");
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], ContainsSubstring(reason));
  CHECK(std::ranges::any_of(
      SamplesOf(profile.recording, "burner"), [](const ReadEvent& sample) {
        return ReachesThreadRun(sample) && !Path(sample, "Lives").empty();
      }));
}

TEST_CASE("a newer HotSpot that passes the checks gets our walker") {
  const Profile profile = Record(25, {Meddler("version")}, "interval=4ms",
                                 {"Lives", "300000", "300000", "1"});
  CHECK(LinesWith(profile.run.err, "AsyncGetCallTrace").empty());
  CHECK(std::ranges::any_of(profile.recording.OfType("jdk.ExecutionSample"),
                            [](const ReadEvent& sample) {
                              return sample.stack[0].class_name == "libjvm.so";
                            }));
}

// Such a query races with the unloading, and can crash a JVM (JDK-8339725).
TEST_CASE("the fallback asks JVMTI about no method whose class may be gone") {
  const Profile profile = Record(
      23, {Meddler("rename"), Meddler("watch"), "-XX:+UseG1GC", "-Xmx64m"},
      "interval=4ms", {"Unloading", "80", "2"});
  CHECK(Reported(profile.run.out, "unloaded_method_queries") == 0);
  CHECK(Reported(profile.run.out, "unloaded") >= 160);
  const auto samples = SamplesOf(profile.recording, "main");
  for (const char* method : {"[unloaded method]", "main"}) {
    CAPTURE(method);
    CHECK(std::ranges::any_of(samples, [&](const ReadEvent& sample) {
      return HasMethod(sample, method);
    }));
  }
}

// Later, another agent's threads may be making stubs (JDK-8212155).
TEST_CASE("perfmap alone turns stub events on before any thread runs") {
  Process jvm(
      JavaCommand(8, {Meddler("watch"), AgentFlag("perfmap"), "-version"}));
  const std::string map = absl::StrCat("/tmp/perf-", jvm.pid(), ".map");
  const ProcessResult run = jvm.Wait();
  CHECK_THAT(ReadFile(map), ContainsSubstring("Interpreter"));
  std::remove(map.c_str());
  CHECK(Reported(run.out, "stub_events_at_load") == 1);
}

TEST_CASE("a JVM that offers no stacks is refused before the file is touched") {
  const TempDir dir;
  const std::string path = dir.Path("out.jfr");
  const std::string earlier("FLR\0precious", 12);
  WriteFile(path, earlier);
  const ProcessResult run =
      Run({Here("fake_jvm"), AgentPath(), "file=" + path});
  CHECK(run.exit_code == 0);  // The JVM runs without a recording.
  CHECK_THAT(run.err,
             ContainsSubstring("does not describe itself as HotSpot") &&
                 ContainsSubstring("has no AsyncGetCallTrace"));
  CHECK(ReadFile(path) == earlier);
}

}  // namespace
}  // namespace jfrw::test
