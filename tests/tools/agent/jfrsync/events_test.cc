// What a joined recording holds.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "clocks/clock.h"
#include "tests/support/readers.h"
#include "tests/tools/agent/jfrsync/harness.h"

namespace jfrw::test {

namespace {

using absl::StrContains;

size_t CountOn(const Recording& recording, std::string_view type,
               std::string_view thread) {
  return std::ranges::count_if(recording.OfType(type), [&](const auto& event) {
    // A thread that ends can meet the one that joins it.
    if (type == "jdk.JavaMonitorEnter" &&
        event.Text("monitorClass").starts_with("java.lang.Thread")) {
      return false;
    }
    return event.thread && event.thread->java_name == thread;
  });
}

// The JDK has methods of the same names.
bool IsInPhase(const ReadEvent& sample, std::string_view method) {
  return std::ranges::any_of(sample.stack, [&](const ReadFrame& frame) {
    return frame.class_name == "Phases" && frame.method == method;
  });
}

std::string ValueOf(const Recording& recording, std::string_view type,
                    std::string_view key) {
  for (const ReadEvent& event : recording.OfType(type)) {
    if (event.Text("key") == key) return event.Text("value");
  }
  return "none";
}

TEST_CASE("one file has the JDK's events and our samples, on every JDK") {
  const int jdk = GENERATE(11, 17, 21, 25);
  CAPTURE(jdk);
  Phases jvm(jdk, "jfrsync=Profile,file=a.jfr",
             {"-Xcheck:jni", "-XX:+AllowUserSignalHandlers"});
  jvm.Do("work a");
  jvm.Do("contend");
  CHECK(jvm.Finish().empty());
  CHECK(List(jvm.dir.Path()) == Names{"a.jfr"});
  CHECK(List(jvm.temporary.Path()).empty());

  const Recording recording = Read(jvm.dir.Path("a.jfr"));
  CHECK(IsJoined(recording));
  CHECK(recording.Count("jdk.NativeMethodSample") == 0);
  // Without `lock`, the JDK's lock events stay.
  CHECK(CountOn(recording, "jdk.JavaMonitorEnter", "waiter") == 1);
  CHECK(CountOn(recording, "jdk.ThreadPark", "waiter") == 1);
  CHECK(std::ranges::count_if(recording.OfType("jdk.ThreadStart"),
                              [](const ReadEvent& start) {
                                return start.Text("thread") == "waiter";
                              }) == 1);
  // The command tells the JDK's parks on locks from its others.
  const std::string locks =
      Expect(0, {"report", jvm.dir.Path("a.jfr"), "--view", "lock"});
  CHECK(StrContains(locks, "ReentrantLock"));
  CHECK_FALSE(StrContains(locks, "CountDownLatch"));
  // Both recorders' events are on one thread.
  CHECK(SamplesOf(recording, "main").at(0).thread ==
        recording.OfType("app.Mark").at(0).thread);

  const Recording in_jmc = ReadWith(Reader::kJmc, jvm.dir.Path("a.jfr"));
  for (const char* type : {"jdk.ExecutionSample", "jdk.GarbageCollection"})
    CHECK(in_jmc.Count(type) == recording.Count(type));
}

TEST_CASE("Mission Control judges both parts") {
  Phases jvm(25, "jfrsync,lock,interval=1ms,file=a.jfr");
  jvm.Do("work a");
  jvm.Do("contend");
  jvm.Finish();
  const auto rules = JmcRules(jvm.dir.Path("a.jfr"));
  for (const char* rule : {"MethodProfiling", "JavaBlocking", "SystemGc"}) {
    CAPTURE(rule, rules.at(rule).summary);
    CHECK(rules.at(rule).severity != "NA");
  }
}

TEST_CASE("the settings of a replaced event are ours, even if it has none") {
  Phases jvm(25, "jfrsync,lock=1h,file=a.jfr");
  jvm.Finish();
  const Recording recording = ReadWith(Reader::kJmc, jvm.dir.Path("a.jfr"));
  Names stated;
  for (const ReadEvent& setting : recording.OfType("jdk.ActiveSetting")) {
    if (setting.Text("name") == "enabled" &&
        StrContains(setting.Text("settingFor"), "JavaMonitorEnter")) {
      stated.insert(setting.Text("value"));
    }
  }
  CHECK(stated == Names{"true"});
}

TEST_CASE("another recording neither leaks samples into ours nor loses any") {
  Phases jvm(GENERATE(11, 25), "jfrsync,lock,cputime,file=a.jfr");
  jvm.Do("start other.jfr");
  jvm.Do("work a");
  jvm.Do("contend");
  REQUIRE(Expect(0, {"stop", absl::StrCat(jvm.process.pid())}) ==
          "jfrw: stopped\n");
  for (const char* text : {"b", "c", "d"}) jvm.Do(absl::StrCat("work ", text));
  jvm.Finish();

  const Recording ours = Read(jvm.dir.Path("a.jfr"));
  CHECK(Marks(ours) == Words{"a"});
  CHECK(ours.Count("jdk.CPUTimeSample") > 0);
  CHECK(ours.Count("jdk.ExecutionSample") == 0);
  CHECK(CountOn(ours, "jdk.JavaMonitorEnter", "waiter") == 2);
  CHECK(ours.Count("jdk.ThreadPark") == 0);

  const Recording other = Read(jvm.dir.Path("other.jfr"));
  CHECK(Marks(other) == Words{"a", "b", "c", "d"});
  CHECK(other.Count("jdk.ExecutionSample") > 0);
  CHECK(CountOn(other, "jdk.JavaMonitorEnter", "waiter") == 1);
  CHECK(CountOn(other, "jdk.ThreadPark", "waiter") == 1);
}

TEST_CASE(
    "a recording in memory, which the JDK would empty, keeps its events") {
  const auto [jdk, starts_first] =
      GENERATE(table<int, bool>({{11, false}, {25, false}, {21, true}}));
  Phases jvm(jdk, starts_first ? "" : "jfrsync,file=a.jfr");
  jvm.Do("start other.jfr in-memory");
  jvm.Do("work a");
  if (starts_first) {
    CHECK(StrContains(
        Expect(1, {"start", "--jfrsync", "-f", jvm.dir.Path("a.jfr"),
                   absl::StrCat(jvm.process.pid())}),
        "has disk=false"));
  }
  CHECK(StrContains(jvm.Finish(), "despite disk=false") == !starts_first);
  CHECK(Marks(Read(jvm.dir.Path("other.jfr"))) == Words{"a"});
}

TEST_CASE("the JDK's sampler stays on if the session has none") {
  Phases jvm(17, "jfrsync=profile,lock,file=a.jfr");
  for (int i = 0; i < 3; ++i) jvm.Do("work a");
  jvm.Finish();
  const Recording recording = Read(jvm.dir.Path("a.jfr"));
  CHECK(recording.Count("jdk.ExecutionSample") +
            recording.Count("jdk.NativeMethodSample") >
        0);
}

TEST_CASE("a converter's wall clock has our samples and none of the JDK's") {
  Phases jvm(25, "jfrsync=profile,event=wall,lock,context,file=a.jfr");
  jvm.Do("work a");
  jvm.Do("contend");
  jvm.Finish();
  const std::string path = jvm.dir.Path("a.jfr");
  const Recording recording = Read(path);
  int64_t samples = 0;
  for (const ReadEvent& event : recording.OfType("profiler.WallClockSample")) {
    // The converter skips the others.
    if (!event.stack.empty()) samples += event.Int("samples");
  }
  REQUIRE(samples > 0);
  int64_t converted = 0;
  for (const auto& [stack, count] : ConvertToCollapsed(path, {"--wall"}))
    converted += count;
  CHECK(converted == samples);
  CHECK(ReadWith(Reader::kGrafana, path).Count("jdk.JavaMonitorEnter") ==
        recording.Count("jdk.JavaMonitorEnter"));
}

TEST_CASE("a list of events or a .jfc file chooses what the JDK records") {
  const TempDir dir;
  WriteFile(
      dir.Path("caf\u00e9 1.jfc"),
      "\xEF\xBB\xBF<configuration version=\"2.0\">\r\n"
      "<event name=\"jdk.GarbageCollection\">"
      "<setting name=\"enabled\"> True </setting></event></configuration>");
  const bool is_list = GENERATE(false, true);
  Phases jvm(21,
             "file=a.jfr,jfrsync=" + (is_list ? "+ garbagecollection + app.Mark"
                                              : dir.Path("caf\u00e9 1.jfc")));
  jvm.Do("work a");
  jvm.Finish();
  const Recording recording = Read(jvm.dir.Path("a.jfr"));
  CHECK(IsJoined(recording));
  CHECK(recording.Count("jdk.InitialSystemProperty") == 0);
  CHECK(recording.Count("jdk.ThreadEnd") > 0);  // Ours, in place of the JDK's.
}

TEST_CASE("the JDK's events have no secrets, and its files are private") {
  const int jdk = GENERATE(11, 25);
  const Process neighbour({"sh", "-c", "read line", "--token", "hunter1"});
  Phases jvm(jdk, "jfrsync,file=a.jfr,log=token=hunter2",
             {"-Ddb.password=hunter3 -hunter4", "-Dregion=north",
              "-XX:OnError=notify --api-key hunter5"},
             {"API_TOKEN=hunter6", "DB=pg://u:hunter7@db", "COLOUR=blue",
              "OPTS=-Xmx1g --secret hunter8"});
  jvm.Do("spawn hunter9");
  jvm.Do("work a");
  for (const auto& entry :
       std::filesystem::directory_iterator(jvm.temporary.Path())) {
    CHECK(entry.status().permissions() == std::filesystem::perms::owner_all);
  }
  const std::string dump = jvm.dir.Path("dump.jfr");
  REQUIRE(Attach(jdk, jvm.process, "dump,file=" + dump));
  jvm.Finish();
  CHECK(List(jvm.temporary.Path()).empty());

  for (const std::string& path : {dump, jvm.dir.Path("a.jfr")}) {
    CHECK_FALSE(StrContains(ReadFile(path), "hunter"));
    const Recording recording = Read(path);
    constexpr char kVariable[] = "jdk.InitialEnvironmentVariable";
    CHECK(ValueOf(recording, kVariable, "API_TOKEN") == "***");
    CHECK(ValueOf(recording, kVariable, "DB") == "pg://u:***@db");
    CHECK(ValueOf(recording, kVariable, "COLOUR") == "blue");
    CHECK(ValueOf(recording, "jdk.InitialSystemProperty", "region") == "north");
    CHECK(std::ranges::any_of(
        recording.OfType("jdk.SystemProcess"), [](const ReadEvent& process) {
          return StrContains(process.Text("commandLine"), "line --token ***");
        }));
  }
}

TEST_CASE("a collection falls between the samples around it, in every chunk") {
  const auto [jdk, clock, counter] = GENERATE(table<int, std::string, char>({
      {11, "monotonic", '-'},
      {17, "tsc", '+'},
      {21, "tsc", '-'},
      {25, "monotonic", '+'},
  }));
  CAPTURE(jdk, clock, counter);
  // Where the counter is not stable, neither recorder may use it.
  const bool has_counter = Clock::Named("tsc").ok();
  Phases jvm(jdk,
             "jfrsync=+GarbageCollection,interval=1ms,chunktime=100ms,"
             "flush=100ms,file=a.jfr,clock=" +
                 (has_counter ? clock : "monotonic"),
             {"-XX:+UnlockExperimentalVMOptions",
              absl::StrCat("-XX:", std::string(1, has_counter ? counter : '-'),
                           "UseFastUnorderedTimeStamps")});
  constexpr size_t kRounds = 8;
  for (size_t i = 0; i < kRounds; ++i) {
    jvm.Do("work a");
    jvm.Do("rotate");
  }
  jvm.Finish();

  constexpr int64_t kMilli = 1'000'000;
  for (const Reader reader : {Reader::kJdk25, Reader::kJmc}) {
    const Recording recording = ReadWith(reader, jvm.dir.Path("a.jfr"));
    const std::vector<ReadEvent> marks = recording.OfType("app.Mark");
    std::vector<ReadEvent> pauses = recording.OfType("jdk.GarbageCollection");
    std::erase_if(pauses, [](const ReadEvent& pause) {
      return pause.Text("cause") != "System.gc()";
    });
    REQUIRE(marks.size() == kRounds);
    REQUIRE(pauses.size() == kRounds);
    for (const ReadEvent& mark : marks) {
      CHECK(mark.start_nanos > mark.Int("before") - kMilli);
      CHECK(mark.start_nanos < mark.Int("after") + kMilli);
    }
    size_t samples = 0;
    size_t misplaced = 0;
    for (const ReadEvent& sample : recording.OfType("jdk.ExecutionSample")) {
      const bool is_second = IsInPhase(sample, "second");
      if (!is_second && !IsInPhase(sample, "first")) continue;
      // A phase takes 100 ms, so this moment is well inside the sample's round,
      // which a mark ends.
      const int64_t inside =
          sample.start_nanos + (is_second ? -50 : 50) * kMilli;
      const ReadEvent& pause =
          pauses.at(std::ranges::count_if(marks, [&](const ReadEvent& mark) {
            return mark.Int("before") < inside;
          }));
      const int64_t overlap =
          is_second
              ? pause.start_nanos + pause.duration_nanos - sample.start_nanos
              : sample.start_nanos - pause.start_nanos;
      ++samples;
      if (overlap >= kMilli) ++misplaced;
    }
    CHECK(samples > 100);
    CHECK(misplaced == 0);
  }
}

}  // namespace

}  // namespace jfrw::test
