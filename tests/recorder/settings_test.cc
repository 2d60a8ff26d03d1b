#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "recorder/jfc/jfc.h"
#include "tests/recorder/test_recorder.h"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

// A clock of milliseconds that the test moves.
struct ManualClock {
  Clock clock() {
    return Must(Clock::Custom(
        "manual",
        [](void* self) { return static_cast<ManualClock*>(self)->now.load(); },
        this, 1000));
  }
  std::atomic<int64_t> now{0};
};

// The last value of each setting of a type, as JMC reads it.
std::map<std::string, std::string> SettingsOf(const Recording& recording,
                                              std::string_view type) {
  std::map<std::string, std::string> settings;
  for (const ReadEvent& event : recording.OfType("jdk.ActiveSetting")) {
    if (event.Text("settingFor") == type)
      settings[event.Text("name")] = event.Text("value");
  }
  return settings;
}

absl::Status ConfigureFromText(Recorder& recorder, const std::string& text) {
  const TempDir dir;
  WriteFile(dir.Path("my.jfc"), text);
  const auto settings = ReadJfc(dir.Path("my.jfc"));
  return settings.ok() ? recorder.Configure(*settings) : settings.status();
}

TEST_CASE(
    "the JDK's own .jfc files configure types declared before and after") {
  for (const int jdk : {11, 17, 21, 25}) {
    std::string log;
    TestRecorder recorder(
        {.log = [&](LogLevel, std::string_view line) { log += line; }});
    const DynamicEvent before =
        Must(recorder->DeclareStandard("jdk.ClassLoad"));
    Must(recorder->Configure(
        Must(ReadJfc(JdkHome(jdk) + "/lib/jfr/profile.jfc"))));
    CHECK_FALSE(before.enabled());
    CHECK_FALSE(Must(recorder->DeclareStandard("jdk.ClassDefine")).enabled());
    CHECK(Must(recorder->DeclareStandard("jdk.ThreadPark")).wants_stack());
    CHECK(recorder->ConfiguredPeriod("jdk.ExecutionSample") == 10ms);
    CHECK(recorder->ConfiguredPeriod("jdk.JVMInformation") == std::nullopt);
    CHECK(log.empty());
  }
}

TEST_CASE(
    "a .jfc file sets thresholds, stacks and throttles, in any case and "
    "spacing") {
  ManualClock time;
  TestRecorder recorder(WithNumberResolver({.clock = time.clock()}));
  Must(ConfigureFromText(
      *recorder,
      "\xEF\xBB\xBF<Configuration version='2.0'>\r\n"
      "<event name=' TEST.slow '><setting name='Threshold'> "
      "20MS\r\n</setting><setting name='stacktrace'>False</setting></event>"
      "<event name='test.Often'><setting name='throttle'>100 / "
      "s</setting></event>"
      "<event name='test.Off'><setting name='enabled'>false</setting></event>"
      "<event name='jdk.ActiveRecording'><setting "
      "name='enabled'>false</setting></event>"
      "<control><selection name='x'><option "
      "name='y'>z</option></selection></control></Configuration>"));
  const auto slow = Must(
      recorder->Declare({.name = "test.Slow", .timed = true, .stack = true}));
  const auto often = Must(recorder->Declare<int32_t>({"test.Often"}, {"n"}));
  CHECK_FALSE(Must(recorder->Declare({"test.Off"})).Commit());
  const Frame frame{1};
  CHECK_FALSE(slow.wants_stack());
  CHECK_FALSE(slow.CommitWith({.start = 0, .end = 19}));
  CHECK(slow.CommitWith({.start = 0, .end = 20, .stack = {&frame, 1}}));
  size_t admitted = 0;
  for (; time.now < 10'000; ++time.now) admitted += often.Commit(1) ? 1 : 0;
  CHECK(admitted == 1019);  // 10 s at that rate, and the burst.
  Must(recorder->Configure({{"test.Often", "throttle", "off"}}));
  for (int i = 0; i < 100; ++i) CHECK(often.Commit(1));
  CHECK(recorder->statistics().events_lost == 0);

  const Recording recording = ReadWith(Reader::kJmc, recorder.Finish());
  CHECK(recording.Count("test.Often") == admitted + 100);
  CHECK(recording.Count("jdk.ActiveRecording") == 1);
  CHECK(recording.OfType("test.Slow").at(0).stack.empty());
  CHECK(SettingsOf(recording, "test.Slow") ==
        std::map<std::string, std::string>{{"enabled", "true"},
                                           {"stackTrace", "false"},
                                           {"threshold", "20000000 ns"}});
}

TEST_CASE("a sampler that states its own throttle is not throttled again") {
  ManualClock time;
  TestRecorder recorder({.clock = time.clock()});
  Must(recorder->Configure({{"test.Sample", "throttle", "1/s"}}));
  const auto sample = Must(recorder->Declare({"test.Sample"}));
  Must(sample.SetSetting("throttle", "10 ms"));
  Must(recorder->Configure({{"test.Sample", "throttle", "2/s"}}));
  for (int i = 0; i < 5; ++i) CHECK(sample.Commit());
}

TEST_CASE(
    "a mistake in a .jfc file is named with its line, and nothing is applied") {
  std::string log;
  TestRecorder recorder(
      {.log = [&](LogLevel, std::string_view line) { log += line; }});
  const auto event = Must(recorder->Declare({"a.B"}));
  const auto with = [](const std::string& line) {
    return "<configuration>\n<event name='a.B'><setting "
           "name='enabled'>false</setting>\n" +
           line + "</event></configuration>";
  };
  const std::pair<std::string, const char*> cases[] = {
      {"<setting name='threshold'>20</setting>", "such as 20 ms"},
      {"<setting name='threshold'>-1 ms</setting>", "such as 20 ms"},
      {"<setting name='threshold'>1,5 s</setting>", "such as 20 ms"},
      {"<setting name='stackTrace'>yes</setting>", "true or false"},
      {"<setting name='period'>often</setting>", "everyChunk"},
      {"<setting name='throttle'>5/0s</setting>", "150/s"},
      {"<setting>1</setting>", "needs a name"},
      {"<seting name='enabled'>true</seting>", "does not belong"},
      {"</event><event>", "needs a name"},
      {"<setting name='enabled'>true</settin>", "not XML"},
  };
  for (const auto& [line, reason] : cases) {
    CHECK_THAT(ConfigureFromText(*recorder, with(line)).ToString(),
               ContainsSubstring("my.jfc") && ContainsSubstring("line 3") &&
                   ContainsSubstring(reason));
  }
  CHECK_THAT(ConfigureFromText(*recorder, "<project/>").ToString(),
             ContainsSubstring("<configuration>"));
  CHECK_THAT(ReadJfc("/dev/zero").status().ToString(),
             ContainsSubstring("16 MiB"));
  CHECK(event.enabled());
  // The JDK lets an event have settings of its own, so this may be no mistake.
  Must(ConfigureFromText(*recorder,
                         with("<setting name='treshold'>1 s</setting>")));
  CHECK_THAT(log, ContainsSubstring("line 3") && ContainsSubstring("treshold"));
  CHECK_FALSE(event.enabled());
}

TEST_CASE(
    "a periodic callback follows its event's settings, and ends with its "
    "subscription") {
  TestRecorder recorder;
  const auto event = Must(recorder->Declare({"test.Tick"}));
  CHECK_THAT(recorder->OnPeriod(event, "soon", [] {}).status().ToString(),
             ContainsSubstring("everyChunk"));
  std::atomic<size_t> calls{0};
  Subscription subscription = Must(recorder->OnPeriod(
      event, "1 h", [&] { calls += event.Commit() ? 1 : 0; }));
  Must(recorder->Flush());
  CHECK(calls == 0);
  Must(recorder->Configure({{"test.Tick", "period", "2 ms"}}));
  CHECK(Eventually([&] { return calls > 5; }));
  event.SetEnabled(false);
  Must(recorder->Flush());
  const size_t while_disabled = calls;
  event.SetEnabled(true);
  CHECK(Eventually([&] { return calls > while_disabled; }));
  subscription = {};
  const size_t total = calls;
  const Recording recording = ReadWith(Reader::kJmc, recorder.Finish());
  CHECK(calls == total);
  CHECK(recording.Count("test.Tick") == total);
  CHECK(SettingsOf(recording, "test.Tick").at("period") == "2 ms");
}

TEST_CASE(
    "every chunk and every dump has the events of a chunk's start and end") {
  TestRecorder recorder({.chunk_size = kMinChunkSize});
  std::vector<Subscription> subscriptions;
  for (const char* period : {"beginChunk", "endChunk", "everyChunk"}) {
    const auto event = Must(
        recorder->Declare<int32_t>({std::string("test.") + period}, {"n"}));
    // Enough commits for the writer thread to be given a lease.
    subscriptions.push_back(Must(recorder->OnPeriod(event, period, [=] {
      for (int i = 0; i < 20; ++i) event.Commit(i);
    })));
  }
  const auto flood =
      Must(recorder->Declare<std::string_view>({"test.Flood"}, {"text"}));
  for (int i = 0; i < 40; ++i) flood.Commit(std::string(500, 'x'));
  const std::string dump = recorder.path() + ".dump.jfr";
  Must(recorder->Dump(dump));
  const std::string path = recorder.Finish();

  const TempDir dir;
  std::vector<std::string> chunks;
  for (const std::string& file : {dump, path}) {
    std::string bytes = ReadFile(file);
    for (const size_t size : ChunkSizes(file)) {
      WriteFile(
          chunks.emplace_back(dir.Path(std::to_string(chunks.size()) + ".jfr")),
          bytes.substr(0, size));
      bytes.erase(0, size);
    }
  }
  REQUIRE(chunks.size() > 8);
  for (const Recording& chunk : ReadAllWith(Reader::kJdk25, chunks)) {
    CHECK(chunk.Count("test.beginChunk") == 20);
    CHECK(chunk.Count("test.endChunk") == 20);
    CHECK(chunk.Count("test.everyChunk") == 40);
  }
}

TEST_CASE(
    "a callback that floods a chunk's end loses events, and the file says so") {
  TestRecorder recorder({.memory_limit = kMinMemoryLimit});
  const auto event = Must(recorder->Declare({"test.Flood"}));
  const Subscription subscription =
      Must(recorder->OnPeriod(event, "endChunk", [=] {
        for (int i = 0; i < 10'000; ++i) event.Commit();
      }));
  const Recording recording = ReadWith(Reader::kJdk25, recorder.Finish());
  CHECK(recording.Count("test.Flood") > 1000);
  CHECK(recording.Count("test.Flood") +
            recording.OfType("jfrw.EventsLost").at(0).Int("count") ==
        10'000);
}

}  // namespace
}  // namespace jfrw::test
