// What one event carries, and what decides whether it is recorded.

#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <map>

#include "base/thread.h"
#include "tests/recorder/test_recorder.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

template <typename Field, typename... Values>
constexpr bool kCommits =
    requires(Event<Field> event, Values... values) { event.Commit(values...); };

static_assert(kCommits<int64_t, int32_t> && kCommits<double, float>);
static_assert(kCommits<std::string_view, std::string>);
static_assert(kCommits<std::string_view, StringHandle>);
static_assert(!kCommits<int32_t, int64_t> && !kCommits<float, double>);
static_assert(!kCommits<int64_t, double> && !kCommits<double, int32_t>);
static_assert(!kCommits<bool, const char*> && !kCommits<int64_t, bool>);
static_assert(!kCommits<std::string_view, int32_t>);
static_assert(!kCommits<std::string_view, StackHandle>);
static_assert(!kCommits<ClassName, std::string_view>);
static_assert(!kCommits<ThreadState, int32_t>);
static_assert(!kCommits<int64_t> && !kCommits<int64_t, int64_t, int64_t>);
static_assert(!FieldType<char> && !FieldType<std::string>);

// The JDK's reading, which all readers agree with, and JMC's.
std::vector<Recording> JdkAndJmc(const std::string& path) {
  return {ReadEverywhere(path), ReadWith(Reader::kJmc, path)};
}

// The events of `type` by their field "n".
std::map<int64_t, ReadEvent> Numbered(const Recording& recording,
                                      std::string_view type) {
  std::map<int64_t, ReadEvent> events;
  for (const ReadEvent& event : recording.OfType(type)) {
    REQUIRE(events.emplace(event.Int("n"), event).second);
  }
  return events;
}

// Shows frame N as the Nth of the given frames.
class TableResolver : public FrameResolver {
 public:
  explicit TableResolver(std::vector<FrameInfo> frames)
      : frames_(std::move(frames)) {}
  FrameInfo Resolve(Frame frame) override { return frames_.at(frame.id); }

 private:
  std::vector<FrameInfo> frames_;
};

TEST_CASE("every kind of field round-trips") {
  TestRecorder recorder(WithNumberResolver());
  const auto all = Must(
      recorder
          ->Declare<int32_t, bool, int32_t, int64_t, uint64_t, float, double,
                    std::string_view, ClassName, const Thread*, ThreadState>(
              {.name = "test.All", .timed = true, .stack = true}, {"n"},
              {"flag"}, {"i32"}, {"i64"}, {"u64"}, {"f32"}, {"f64"}, {"text"},
              {"klass"}, {"other"}, {"state"}));
  const Thread green{.name = "green", .id = 7, .is_virtual = true};
  const Thread other{.name = "other", .id = 8, .os_id = 88, .group = "pool"};
  const Frame stack[] = {{1, 10}, {2, 20}};
  const int64_t now = recorder->clock().Now();
  REQUIRE(all.CommitWith(
      {.start = now, .end = now + 1234, .stack = stack, .thread = &green}, 0,
      true, INT32_MAX, INT64_MAX, uint64_t{1} << 62, 1.5F, 1e300, "text",
      ClassName{"java/util/List"}, &other, ThreadState::kSleeping));
  REQUIRE(all.Commit(1, false, INT32_MIN + 1, INT64_MIN + 1, UINT64_MAX, -0.25F,
                     -1e-300, nullptr, ClassName{}, nullptr,
                     ThreadState::kRunnable));
  REQUIRE(all.CommitWith({.stack_handle = Must(recorder->RegisterStack(stack))},
                         2, false, -1, -1, 0, 0.0F, 0.0,
                         Must(recorder->RegisterString("pooled")),
                         ClassName{"[I"}, &green, ThreadState::kDefault));

  // These take the inlined path, once the thread has a block of its own.
  const auto scalars =
      Must(recorder->Declare<int32_t, bool, int64_t, float, double>(
          {"test.Scalars"}, {"n"}, {"odd"}, {"i64"}, {"f32"}, {"f64"}));
  constexpr int kScalarEvents = 500;
  for (int n = 0; n < kScalarEvents; ++n) {
    REQUIRE(scalars.Commit(n, n % 2 == 1, -n, n / 4.0F, n / 8.0));
  }

  const std::vector<Recording> readings = JdkAndJmc(recorder.Finish());
  for (const Recording& recording : readings) {
    const auto events = Numbered(recording, "test.All");
    REQUIRE(events.size() == 3);
    const ReadEvent& high = events.at(0);
    CHECK(high.duration_nanos == 1234);
    CHECK(high.thread.value().java_name == "green");
    CHECK(high.thread.value().java_id == 7);
    REQUIRE(high.stack.size() == 2);
    CHECK(high.stack[0].class_name == "test.C1");
    CHECK(high.stack[1].line == 20);
    CHECK(high.Text("flag") == "true");
    CHECK(high.Int("i32") == INT32_MAX);
    CHECK(high.Int("i64") == INT64_MAX);
    CHECK(high.Int("u64") == int64_t{1} << 62);
    CHECK(high.Double("f32") == 1.5);
    CHECK(high.Double("f64") == 1e300);
    CHECK(high.Text("text") == "text");
    CHECK(high.Text("klass") == "java.util.List");
    CHECK(high.Text("other") == "other");
    CHECK(high.Text("state") == "STATE_SLEEPING");

    const ReadEvent& low = events.at(1);
    CHECK(low.thread.value().os_id == internal::CurrentThreadId());
    CHECK(low.stack.empty());
    CHECK(low.Text("flag") == "false");
    CHECK(low.Int("i32") == INT32_MIN + 1);
    CHECK(low.Int("i64") == INT64_MIN + 1);
    CHECK(low.Double("f32") == -0.25);
    CHECK(low.Double("f64") == -1e-300);
    for (const char* name : {"text", "klass", "other"}) {
      CHECK(low.Text(name) == "<null>");
    }

    CHECK(events.at(2).Text("text") == "pooled");
    CHECK(events.at(2).stack == high.stack);

    const auto small = Numbered(recording, "test.Scalars");
    CHECK(small.size() == kScalarEvents);
    for (const auto& [n, event] : small) {
      REQUIRE(event.Text("odd") == (n % 2 == 1 ? "true" : "false"));
      REQUIRE(event.Int("i64") == -n);
      REQUIRE(event.Double("f32") == n / 4.0);
      REQUIRE(event.Double("f64") == n / 8.0);
    }
  }
  const auto from_jdk = Numbered(readings[0], "test.All");
  CHECK(from_jdk.at(0).thread.value().is_virtual);
  CHECK(from_jdk.at(1).Int("u64") == -1);
}

TEST_CASE("frames with missing or odd names are shown by every reader") {
  struct Case {
    FrameInfo given;
    std::string shown;
  };
  const Case cases[] = {
      {{}, "unknown.0x0()V"},
      {{"", "f", "()I"}, "unknown.f()I"},
      {{"a/B", "", "(J)V"}, "a.B.0x2(J)V"},
      {{"libc.so.6", "ns::f<T>(int)", "int (char*)"},
       "libc.so.6.ns::f<T>(int)()V"},
      {{"[vdso]", "time", "("}, "vdso.time()V"},
      {{"[]", "f", "(L;)V"}, "unknown.f()V"},
      {{"/usr/lib/x.so", "f"}, "x.so.f (/usr/lib/x.so)()V"},
      {{"/main.py", "<module>"}, "main.py.<module> (/main.py)()V"},
      {{"dir/", "f"}, "dir..f()V"},
      {{"I", "say \"\\\t"}, "I.say \"\\\t()V"},
      {{"a/\xFF", "\xC0\x80\xE2\x82"}, "a.\uFFFD.\0\uFFFD()V"s}};
  std::vector<FrameInfo> table;
  for (const Case& entry : cases) table.push_back(entry.given);
  TestRecorder recorder({.resolver = std::make_shared<TableResolver>(table)});
  std::vector<Frame> stack;
  // The resolver throws on the last one.
  for (uint64_t id = 0; id <= table.size(); ++id) stack.push_back({id});
  REQUIRE(recorder.DeclareSamples().CommitWith({.stack = stack},
                                               ThreadState::kRunnable));

  const ReadStack read = ReadEverywhere(recorder.Finish())
                             .OfType("jdk.ExecutionSample")
                             .at(0)
                             .stack;
  REQUIRE(read.size() == stack.size());
  for (size_t i = 0; i < table.size(); ++i) {
    CHECK(read[i].class_name + "." + read[i].method + read[i].descriptor ==
          cases[i].shown);
  }
  CHECK(read.back().class_name == "resolver failed");
}

TEST_CASE("valid text round-trips and the rest is replaced") {
  const std::pair<std::string, std::string> cases[] = {
      {"a\0b"s, "a\0b"s},
      {"a\xC0\x80z", "a\0z"s},
      {"\U0001F600\u00E9", "\U0001F600\u00E9"},
      {"\xED\xA0\xBD\xED\xB8\x80", "\U0001F600"},
      {"a\xED\xA0\xBDz", "a\uFFFDz"},
      {"cut\xF0\x9F\x98", "cut\uFFFD"}};
  std::vector<FrameInfo> table;
  for (const auto& [given, shown] : cases) table.push_back({given, given});
  TestRecorder recorder({.resolver = std::make_shared<TableResolver>(table)});
  const auto text = Must(
      recorder->Declare<int64_t, std::string_view, std::string_view, ClassName>(
          {.name = "test.Text", .stack = true}, {"n"}, {"direct"}, {"pooled"},
          {"klass"}));
  for (size_t n = 0; n < std::size(cases); ++n) {
    const std::string& given = cases[n].first;
    const Thread thread{.name = given, .id = static_cast<int64_t>(n) + 1};
    const Frame stack[] = {{n}};
    REQUIRE(text.CommitWith({.stack = stack, .thread = &thread}, n, given,
                            Must(recorder->RegisterString(given)),
                            ClassName{given}));
  }
  const std::string fits(kMaxStringBytes - 2, 'x');
  REQUIRE(text.Commit(-1, fits + "\u20AC",
                      Must(recorder->RegisterString(fits + "\u00E9!")),
                      ClassName{}));
  REQUIRE(text.Commit(-2, "", Must(recorder->RegisterString("")), ClassName{}));

  for (const Recording& recording : JdkAndJmc(recorder.Finish())) {
    const auto events = Numbered(recording, "test.Text");
    for (size_t n = 0; n < std::size(cases); ++n) {
      CAPTURE(n);
      const std::string& shown = cases[n].second;
      const ReadEvent& event = events.at(n);
      CHECK(event.Text("direct") == shown);
      CHECK(event.Text("pooled") == shown);
      CHECK(event.Text("klass") == shown);
      CHECK(event.thread.value().java_name == shown);
      CHECK(event.stack.at(0).method == shown);
    }
    CHECK((events.at(-1).Text("direct") == fits));
    CHECK((events.at(-1).Text("pooled") == fits + "\u00E9"));
    CHECK(events.at(-2).Text("direct").empty());
    CHECK(events.at(-2).Text("pooled").empty());
  }
}

TEST_CASE("a stack keeps its leaf frames, and is truncated only if cut") {
  for (const size_t limit : {size_t{2}, kMaxStackDepth}) {
    TestRecorder recorder(WithNumberResolver({.max_stack_depth = limit}));
    const auto event = Must(recorder->Declare<int64_t>(
        {.name = "test.Stack", .stack = true}, {"depth"}));
    for (const size_t depth : {limit - 1, limit, limit + 1, size_t{50'000}}) {
      std::vector<Frame> stack(depth);
      for (size_t i = 0; i < depth; ++i) stack[i] = {i % 7, i + 1};
      REQUIRE(event.CommitWith({.stack = stack}, depth));
      REQUIRE(event.CommitWith(
          {.stack_handle = Must(recorder->RegisterStack(stack))}, depth));
    }
    const auto events =
        ReadWith(Reader::kJdk25, recorder.Finish()).OfType("test.Stack");
    CHECK(events.size() == 8);
    for (const ReadEvent& read : events) {
      const size_t depth = read.Int("depth");
      CAPTURE(limit, depth);
      CHECK(read.stack.size() == std::min(depth, limit));
      CHECK(read.stack.front().line == 1);
      CHECK(std::cmp_equal(read.stack.back().line, read.stack.size()));
      CHECK(read.truncated == (depth > limit));
    }
  }
}

TEST_CASE("disabled and short events are left out, and the file says so") {
  TestRecorder recorder;
  const auto event = Must(
      recorder->Declare<int32_t>({.name = "test.Wait", .timed = true}, {"n"}));
  const int64_t now = recorder->clock().Now();
  const auto lasting = [&](int64_t ticks, int n) {
    return event.CommitWith({.start = now, .end = now + ticks}, n);
  };
  CHECK(lasting(0, 1));
  // Less than the machine's uptime, before which the clock has no times.
  event.SetThreshold(20s);
  constexpr int64_t kThreshold = std::chrono::nanoseconds(20s).count();
  CHECK_FALSE(lasting(kThreshold - 1, -1));
  CHECK(lasting(kThreshold, 2));
  CHECK_FALSE(event.CommitSince(event.Begin(), -2));
  CHECK(event.CommitSince(now - kThreshold, 3));
  event.SetEnabled(false);
  CHECK_FALSE(event.enabled());
  CHECK_FALSE(lasting(kThreshold, -3));
  Must(recorder->Flush());
  event.SetEnabled(true);
  CHECK(lasting(kThreshold, 4));
  const std::string path = recorder.Finish();
  CHECK_FALSE(lasting(kThreshold, -4));
  CHECK_FALSE(Event<int32_t>().Commit(-5));
  CHECK(recorder->statistics().events_written == 4);
  CHECK(recorder->statistics().events_lost == 0);

  const Recording recording = ReadWith(Reader::kJmc, path);
  const auto events = Numbered(recording, "test.Wait");
  REQUIRE(events.size() == 4);
  CHECK(events.begin()->first == 1);
  std::map<std::string, int> settings;
  for (const ReadEvent& setting : recording.OfType("jdk.ActiveSetting")) {
    if (setting.Text("settingFor") != "test.Wait") continue;
    ++settings[setting.Text("name") + "=" + setting.Text("value")];
  }
  CHECK(settings.contains("threshold=20000000000 ns"));
  CHECK(settings.contains("enabled=false"));
  CHECK(settings.contains("enabled=true"));
}

TEST_CASE("a bad option is named, and leaves an existing file untouched") {
  const TempDir dir;
  const std::string path = dir.Path("old.jfr");
  WriteFile(path, "precious");
  std::pair<RecorderOptions, std::string> cases[] = {
      {{.flush_period = 0ns}, "flush period"},
      {{.chunk_size = kMinChunkSize - 1}, "chunk size"},
      {{.chunk_size = kMaxChunkSize + 1}, "chunk size"},
      {{.chunk_time = -1s}, "chunk time"},
      {{.output_timeout = 0ns}, "output timeout"},
      {{.max_stack_depth = 0}, "stack depth"},
      {{.max_stack_depth = kMaxStackDepth + 1}, "stack depth"},
      {{.memory_limit = kMinMemoryLimit - 1}, "memory limit"},
      {{.memory_limit = SIZE_MAX}, "memory limit"}};
  for (auto& [options, name] : cases) {
    options.output = FileOutput{path};
    const absl::Status status = Recorder::Start(options).status();
    CAPTURE(name, status);
    CHECK(absl::IsInvalidArgument(status));
    CHECK(status.message().find(name) != std::string_view::npos);
  }
  for (const std::string& bad : {""s, dir.Path(), dir.Path("missing/a.jfr"),
                                 path + "/a.jfr", path + "\0.new"s}) {
    CAPTURE(bad);
    CHECK_FALSE(Recorder::Start({.output = FileOutput{bad}}).ok());
  }
  CHECK((ReadFile(path) == "precious"));
  CHECK(std::distance(std::filesystem::directory_iterator(dir.Path()), {}) ==
        1);
}

TEST_CASE("a file that another recorder is writing is refused until it stops") {
  TestRecorder first;
  const RecorderOptions same{.output = FileOutput{first.path()}};
  CHECK(absl::IsFailedPrecondition(Recorder::Start(same).status()));
  first.Finish();
  CHECK(Recorder::Start(same).ok());
}

}  // namespace
}  // namespace jfrw::test
