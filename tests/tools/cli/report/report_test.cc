// The recordings are made event by event, so the truth is known and no result
// depends on the machine.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_approx.hpp"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "recorder/recorder.h"
#include "tests/recorder/test_recorder.h"
#include "tests/tools/cli/read/command.h"
#include "tests/tools/cli/read/traced.h"
#include "tests/tools/cli/report/flat_json.h"

namespace jfrw::test {
namespace {

using absl::StrCat;
using Catch::Approx;
using Words = std::vector<std::string>;

auto Text(const std::string& text) {
  return Catch::Matchers::ContainsSubstring(text);
}

ProcessResult RunReport(const std::string& path, Words flags,
                        const std::string& locale = "C") {
  flags.insert(flags.begin(), {"env", "LC_ALL=" + locale,
                               Runfile("tools/cli/jfrw"), "report", path});
  return Run(flags);
}

std::string Report(const std::string& path, Words flags = {},
                   const std::string& locale = "C") {
  const ProcessResult result = RunReport(path, std::move(flags), locale);
  INFO(result.err);
  REQUIRE(result.exit_code == 0);
  return result.out;
}

FlatJson Json(const std::string& path, Words flags = {}) {
  flags.emplace_back("--json");
  return FlatJson(Report(path, std::move(flags)));
}

// One member of each element of an array.
Words Column(const FlatJson& json, const std::string& array,
             const std::string& key) {
  Words values(std::stoul(json[array]));
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = json[StrCat(array, "/", i, "/", key)];
  return values;
}

// Samples evenly from one second to another, on `threads` threads in turn.
void Busy(TracedRecorder& app, const std::string& pool, int threads, int from,
          int to, int samples, const std::string& stack) {
  for (int i = 0; i < samples; ++i) {
    app.On(StrCat(pool, i % threads));
    app.Cpu(int64_t{from} * 1000 + int64_t{i} * (to - from) * 1000 / samples,
            stack);
  }
}

// 25 frames of a server, with a recursive chain of filters.
std::string Plumbing() {
  std::string stack = "java.lang.Thread.run;";
  for (int i = 0; i < 20; ++i)
    absl::StrAppend(&stack, "org.apache.Valve", i, ".invoke;");
  return stack +
         "org.apache.Chain.next;shop.Auth.filter;org.apache.Chain.next;shop."
         "Gzip.filter;org.apache.Chain.next;";
}

constexpr char kCompiling[] =
    "start_thread;CompileBroker::compiler_thread_loop;Compile::Compile";

// 1,000 samples.
std::string Shop(TracedRecorder& app) {
  const std::string service = Plumbing() + "shop.Cart.service;";
  const auto serve = [&](int samples, const std::string& stack) {
    Busy(app, "http-", 10, 0, 100, samples, stack);
  };
  serve(400, service +
                 "shop.Cart.render;java.lang.String.format;java.util.Formatter."
                 "format");
  serve(
      300,
      service + "shop.Cart.rank;java.util.TimSort.sort;java.util.TimSort.sort");
  serve(90, service +
                "shop.Cart.validate;shop.Sku.isValid;java.lang.String.matches;"
                "java.util.regex.Pattern.compile");
  serve(10, service + "shop.Page.render;java.util.regex.Pattern.compile");
  Busy(app, "C2 CompilerThread", 1, 0, 100, 100,
       StrCat(kCompiling, ";Compile::Optimize"));
  Busy(app, "C2 CompilerThread", 1, 0, 100, 100,
       StrCat(kCompiling, ";Compile::Code_Gen"));
  app.Lock(1000, 3000, service + "shop.Stock.reserve");
  return app.Finish();
}

TEST_CASE(
    "the first screen has pools and the application's code, not plumbing") {
  TracedRecorder app;
  const std::string path = Shop(app);
  const FlatJson json = Json(path);
  CHECK(Column(json, "/overview/pools/rows", "pool") ==
        Words{"http-*", "C2 CompilerThread0"});
  CHECK(Column(json, "/overview/pools/rows", "share") == Words{"0.8", "0.2"});
  CHECK(json["/views/cpu/tables/threads/rows/0/members/more"] == "7");
  CHECK(Column(json, "/overview/hot_code", "label") ==
        Words{"shop.Cart.service", "shop.Cart.render, in String.format",
              "shop.Cart.rank, in TimSort.sort",
              "CompileBroker::compiler_thread_loop: the JIT compiler",
              "java.util.regex.Pattern.compile",
              "shop.Sku.isValid, in String.matches",
              "shop.Page.render, in Pattern.compile"});
  CHECK(json["/overview/hot_code/0/own/count"] == "0");
  CHECK(json["/overview/changes"] == "0");
  CHECK(json["/overview/warm_up"] == "null");
  CHECK(json["/gc"] == "null");
  CHECK(json.Number("/overview/load/mean") == Approx(0.1));

  const std::string text = Report(path);
  const Words screen =
      absl::StrSplit(text.substr(0, text.find("   Share")), '\n');
  CHECK(screen.size() <= 40);
  for (const std::string& line : screen) CHECK(line.size() <= 100);
  CHECK_THAT(
      absl::StrJoin(screen, "\n"),
      Text("9.0%    9.0%  shop.Sku.isValid, in String.matches (+1 caller)\n") &&
          Text("80.0%          http-* (10 threads)\n") &&
          Text(
              "--view lock        Lock: 2.00 s, 100% in shop.Stock.reserve\n"));
  CHECK_THAT(text, !Text("Valve"));
  CHECK(std::ranges::none_of(text, [](char c) { return (c & 0x80) != 0; }));
  CHECK_THAT(Report(path, {}, "en_US.UTF-8"), Text("|█") && Text("█ is 0.1"));
  CHECK(Json(path, {"--view", "lock"})["/overview/hot_code/0/method"] ==
        "shop.Stock.reserve");
}

TEST_CASE("a caller that works itself keeps its row, in a native program too") {
  TracedRecorder app;
  Busy(app, "main", 1, 0, 100, 92, "_start;main;run;parse;lex");
  Busy(app, "main", 1, 0, 100, 8, "_start;main;run;parse");
  const FlatJson json = Json(app.Finish());
  CHECK(Column(json, "/overview/hot_code", "label") == Words{"parse", "lex"});
  CHECK(json["/overview/hot_code/0/folded"] == "3");
  CHECK(json["/overview/hot_code/0/own/share"] == "0.08");
}

TEST_CASE("methods that call each other in a ring still have a row") {
  constexpr int kRing = 60;
  TracedRecorder app;
  for (int first = 0; first < kRing; ++first) {
    std::string stack;
    for (int i = 0; i < kRing; ++i)
      absl::StrAppend(&stack, "a.M", (first + i) % kRing, ".run;");
    app.Cpu(first, stack);
  }
  const FlatJson json = Json(app.Finish());
  CHECK(Column(json, "/overview/hot_code", "share") == Words{"1"});
  CHECK(json.Number("/overview/hot_code/0/folded") == kRing - 1);
}

TEST_CASE("a spike is named with the flags that select it") {
  TracedRecorder app;
  Busy(app, "http-", 4, 0, 100, 4000, "a.A.serve");
  Busy(app, "index-", 2, 62, 65, 450, "a.A.rebuild");
  const std::string path = app.Finish();
  CHECK_THAT(Report(path), Text("Spike:    1.") &&
                               Text("most in index-*: --from 62s --to 65s\n"));
  // The flags count from the recording's start, whatever range was asked for.
  for (const Words& range :
       {Words{}, {"--from", "30s"}, {"--from", "-70s", "--to", "90s"}}) {
    const FlatJson json = Json(path, range);
    REQUIRE(json["/overview/changes"] == "1");
    CHECK(json.Number("/overview/changes/0/level") == Approx(1.9).margin(0.1));
    CHECK(json.Number("/overview/changes/0/baseline") ==
          Approx(0.4).margin(0.02));
    const FlatJson spike =
        Json(path, absl::StrSplit(json["/overview/changes/0/flags"], ' '));
    CHECK(spike["/overview/hot_code/0/method"] == "a.A.rebuild");
    CHECK(spike.Number("/overview/hot_code/0/count") >= 420);
    CHECK(spike.Number("/recording/nanos") == Approx(3e9).margin(0.2e9));
  }
}

TEST_CASE("steps and dips are named, and noise and periodic work are not") {
  TracedRecorder app;
  Words expected;
  SECTION("up") {
    Busy(app, "w", 1, 0, 100, 2000, "a.A.run");
    Busy(app, "w", 1, 70, 100, 1200, "a.A.run");
    expected = {"step_up --from 70s"};
  }
  SECTION("down") {
    Busy(app, "w", 1, 0, 100, 2000, "a.A.run");
    Busy(app, "w", 1, 0, 60, 2400, "a.A.run");
    expected = {"step_down --to 60s"};
  }
  SECTION("a stall") {
    Busy(app, "w", 1, 0, 40, 2000, "a.A.run");
    Busy(app, "w", 1, 50, 100, 2500, "a.A.run");
    expected = {"dip --from 40s --to 50s"};
  }
  SECTION("a busy start, and more load at the end") {
    Busy(app, "w", 1, 0, 100, 2000, "a.A.run");
    Busy(app, "w", 1, 0, 15, 900, "a.A.run");
    Busy(app, "w", 1, 80, 100, 1200, "a.A.run");
    expected = {"step_down --to 15s", "step_up --from 80s"};
  }
  SECTION("random") {
    std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable.
    for (int i = 0; i < 600; ++i)
      app.Cpu(static_cast<int64_t>(random() % 100'000), "a.A.run");
  }
  SECTION("periodic") {
    Busy(app, "w", 1, 0, 100, 1000, "a.A.run");
    for (int second = 5; second < 100; second += 20)
      Busy(app, "w", 1, second, second + 2, 400, "a.A.run");
  }
  const FlatJson json = Json(app.Finish());
  Words found = Column(json, "/overview/changes", "kind");
  for (size_t i = 0; i < found.size(); ++i)
    found[i] += " " + json[StrCat("/overview/changes/", i, "/flags")];
  CHECK(found == expected);
}

TEST_CASE("warm-up is named with the flag that skips it, and hides no spike") {
  TracedRecorder app;
  Busy(app, "http-", 4, 0, 100, 3000, "a.A.serve");
  Busy(app, "http-", 4, 70, 73, 400, "a.A.serve");
  Busy(app, "C2 CompilerThre", 1, 0, 20, 1800, kCompiling);
  const std::string path = app.Finish();
  CHECK_THAT(Report(path), Text("the JIT compiler has 75% of the CPU at first, "
                                "then 0%; to skip that: --from 20s\n"));
  CHECK(Column(Json(path), "/overview/changes", "flags") ==
        Words{"--from 70s --to 73s"});
  CHECK_THAT(Report(path, {"--from", "20s"}),
             !Text("Warm-up") && !Text("Compiler"));
  CHECK_THAT(Report(path, {"--to", "15s"}),
             Text("75% of the CPU and is busy to the end"));
}

TEST_CASE("GC pauses have their count, share and longest; lines have rows") {
  std::atomic<int64_t> millis = 1000;
  RecorderOptions options = WithNumberResolver();
  options.clock = Must(Clock::Custom(
      "test",
      [](void* now) {
        return static_cast<std::atomic<int64_t>*>(now)->load() * 1000;
      },
      &millis, 1'000'000));
  TestRecorder recorder(options);
  const auto pause = Must(recorder->DeclareStandard<uint32_t, std::string_view>(
      "jdk.GCPhasePause"));
  const auto samples = recorder.DeclareSamples();
  Must(recorder->Flush());
  millis = 11'000;
  pause.CommitWith({.start = 2'000'000, .end = 2'100'000}, 1, "Young");
  pause.CommitWith({.start = 5'500'000, .end = 5'900'000}, 2, "Full");
  for (const auto& [line, caller_line] :
       {std::pair{7U, 20U}, {7U, 20U}, {7U, 21U}, {9U, 21U}}) {
    const Frame frames[] = {{1, line}, {2, caller_line}};
    samples.CommitWith({.start = 3'000'000, .end = 3'000'000, .stack = frames},
                       ThreadState::kDefault);
  }
  const std::string path = recorder.Finish();
  CHECK_THAT(Report(path), Text("GC:       2 pauses, 500.00 ms in all (5.0% of "
                                "the time), the longest 400.00 ms at 4.5s\n"));
  CHECK(Json(path)["/gc/longest/name"] == "Full");

  const std::string self = "/views/cpu/tables/self/rows";
  CHECK(Column(Json(path), self, "label") == Words{"test.C1.f1"});
  const FlatJson lines = Json(path, {"--lines"});
  CHECK(Column(lines, self, "label") == Words{"test.C1.f1:7", "test.C1.f1:9"});
  CHECK(Column(lines, self, "count") == Words{"3", "1"});
  CHECK(Column(Json(path, {"--lines", "--callers", "f1"}), "/callers/branches",
               "frames/0") == Words{"test.C2.f2:20", "test.C2.f2:21"});
}

TEST_CASE("--callers gives each caller's share, however the method is typed") {
  TracedRecorder app;
  const std::string path = Shop(app);
  const FlatJson json =
      Json(path, {"--callers", "java.util.regex.Pattern.compile"});
  CHECK(json["/callers/total/count"] == "100");
  CHECK(Column(json, "/callers/branches", "frames/0") ==
        Words{"java.lang.String.matches", "shop.Page.render"});
  CHECK(Column(json, "/callers/branches", "share") == Words{"0.09", "0.01"});
  CHECK(json["/callers/branches/0/frames"] == "30");

  const std::string text = Report(path, {"--callers", "Pattern.compile"});
  CHECK_THAT(text, Text("< shop.Cart.validate\n") && Text("< ... 21 frames\n"));
  for (const char* const typed :
       {" pattern.COMPILE\r\n", "Pattern#compile(String, int)",
        "Pattern::compile", "regex/Pattern.compile_[j]", "compile",
        "Pattern.comp", "Pat*.compile",
        "\tat java.base/java.util.regex.Pattern.compile(Pattern.java:1)",
        "Pattern.compile:12"}) {
    CAPTURE(typed);
    CHECK(Report(path, {"--callers", typed}) == text);
  }
  // A recursive method counts once.
  const FlatJson sort = Json(path, {"--callers", "sort"});
  CHECK(sort["/callers/total/count"] == "300");
  CHECK(sort["/callers/branches/0/frames/0"] == "shop.Cart.rank");
  CHECK(Json(path, {"--callers", "*.render"})["/callers/total/count"] == "410");
  CHECK(Json(path, {"--callers", "reserve"})["/callers/view"] == "lock");
  CHECK(Column(Json(path, {"--callers", "Pattern.compile", "-n", "1"}),
               "/callers/branches", "kind") == Words{"callers", "more"});

  const ProcessResult ambiguous = RunReport(path, {"--callers", "render"});
  CHECK(ambiguous.exit_code == 2);
  CHECK_THAT(ambiguous.err,
             Text("shop.Cart.render (40.0%), shop.Page.render (1.0%)"));
  const ProcessResult unknown = RunReport(path, {"--callers", "Cart.validaet"});
  CHECK(unknown.exit_code == 1);
  CHECK_THAT(
      unknown.err,
      Text("matches no method; the cpu view has shop.Cart.validate (9.0%)"));
  CHECK(RunReport(path, {"--callers", " "}).exit_code == 2);
}

TEST_CASE("a stack 2,000 deep is one row, and a few lines of callers") {
  TracedRecorder app;
  std::string stack;
  for (int i = 0; i < 2000; ++i) absl::StrAppend(&stack, "a.Deep.m", i, ";");
  app.Cpu(0, stack);
  const std::string path = app.Finish();
  CHECK_THAT(Report(path), Text("100.0%  a.Deep.m1999 (+1999 callers)\n"));
  CHECK(std::ranges::count(Report(path, {"--callers", "m1999"}), '\n') < 25);
}

TEST_CASE("JSON is valid whatever the names are, and has every view") {
  TracedRecorder app;
  const TraceContext span(1, 2, 3, "GET \"/\"");
  app.On("t\"\\\n\x1B\xC2\x9B\xFF", span);
  app.Cpu(10, "a.B.\"run\"\t");
  app.Waiting(10, 4, "a.B.call;java.lang.Thread.sleep");
  app.Lock(10, 30, "a.B.enter");
  app.End(span, 0, 0, 500);
  const FlatJson json = Json(app.Finish());
  CHECK(json["/version"] == "1");
  CHECK(json["/views/cpu/tables/threads/rows/0/thread"] ==
        "t\\\"\\\\\\u000a\\u001b\\u009b\xEF\xBF\xBD");
  CHECK(json["/views/cpu/tables/self/rows/0/method"] == R"(a.B.\"run\"\u0009)");
  CHECK(json["/views/wall/tables/waits/rows/0/in"] == "java.lang.Thread.sleep");
  CHECK(json["/views/lock/tables/locks/rows/0/wanted_in/rows/0/nanos"] ==
        "20000000");
  CHECK(json["/spans/names/0/name"] == R"(GET \"/\")");
  CHECK(json["/spans/slowest/0/nanos"] == "500000000");

  TracedRecorder idle;
  CHECK(Json(idle.Finish())["/overview"] == "null");
}

TEST_CASE("several inputs are added up, and one may be stdin") {
  TracedRecorder first;
  TracedRecorder second;
  Busy(first, "w", 1, 0, 100, 30, "a.A.one");
  Busy(second, "w", 1, 0, 100, 10, "a.A.two");
  const std::string a = first.Finish();
  const std::string b = second.Finish();
  CHECK(Column(Json(a, {b}), "/views/cpu/tables/self/rows", "share") ==
        Words{"0.75", "0.25"});
  CHECK(RunOrThrow({"sh", "-c", R"(cat "$2" | LC_ALL=C "$0" report "$1" -)",
                    Runfile("tools/cli/jfrw"), a, b})
            .out == Report(a, {b}));
  CHECK_THAT(RunReport(a, {"--lines"}).err, Text("has no line numbers"));
  CHECK(Jfrw({"report", "--json"}).exit_code == 2);
}

}  // namespace
}  // namespace jfrw::test
