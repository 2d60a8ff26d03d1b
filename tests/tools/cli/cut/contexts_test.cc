// Rewriting events that have a trace context or stand for several samples.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "tests/support/readers.h"
#include "tests/tools/cli/read/command.h"
#include "tests/tools/cli/read/traced.h"

namespace jfrw::test {
namespace {

void MustRun(const std::vector<std::string>& words) {
  const ProcessResult result = Jfrw(words);
  INFO(result.err);
  REQUIRE(result.exit_code == 0);
}

int64_t Total(const std::map<std::string, int64_t>& stacks) {
  int64_t total = 0;
  for (const auto& [stack, count] : stacks) total += count;
  return total;
}

// The names' ids pass 127, where they take a second byte.
std::string Requests(TracedRecorder& app, int count) {
  for (int i = 1; i <= count; ++i) {
    app.On("t",
           {~uint64_t{0}, uint64_t(i), uint64_t(i), absl::StrCat("span ", i)});
    const std::string stack = absl::StrCat("a.A.m", i);
    app.Cpu(i, stack);
    app.Waiting(i, 2, stack);
    app.Lock(i, i + 1, stack);
    app.Park(i, i + 1, stack);
  }
  return app.Finish();
}

TEST_CASE("contexts stay readable beside events that lack them") {
  constexpr int kCount = 150;
  const TempDir dir;
  TracedRecorder with;
  TracedRecorder without(false);
  const std::string out = dir.Path("out.jfr");
  MustRun({"cut", Requests(with, kCount), "--from", "100ms", "-o",
           dir.Path("cut.jfr")});
  MustRun({"merge", Requests(without, kCount), dir.Path("cut.jfr"), "-o", out});

  size_t in_spans = 0;
  for (const ReadEvent& event : ReadEverywhere(out).events) {
    if (!event.fields.contains("spanId") || event.Int("spanId") == 0) continue;
    ++in_spans;
    CHECK(event.Text("spanNameText") == "span " + event.Text("spanId"));
    CHECK(event.stack.front().method == "m" + event.Text("spanId"));
  }
  // From 100 ms on: 51 samples, 52 of each wait, and 101 batches.
  CHECK(in_spans == 51 + 2 * 52 + 101);
  CHECK(Total(ConvertToCollapsed(out, {"--wall"})) == 2 * kCount + 51 + 101);
}

TEST_CASE("the context stays after a field that another writer adds") {
  const TempDir dir;
  TracedRecorder with;
  TestRecorder other;
  Must(other->DeclareDynamic(
      {.name = "profiler.WallClockSample",
       .fields = {{"sampledThread", FieldKind::kEventThread},
                  StackTraceField(),
                  {"state", FieldKind::kThreadState},
                  {"samples", FieldKind::kInt32},
                  {"extra", FieldKind::kInt64}}}));
  const std::string out = dir.Path("out.jfr");
  MustRun({"merge", Requests(with, 1), other.Finish(), "-o", out});
  const std::string types =
      RunJfr(25, {"metadata", "--events", "WallClockSample", out}).out;
  REQUIRE(types.find(" contextSize;") != std::string::npos);
  CHECK(types.find(" extra;") < types.find(" contextSize;"));
  CHECK(Collapsed(out, "wall", {"--span", "span 1"}) ==
        Stacks{{"a.A.m1", 100}});
}

TEST_CASE("adjacent cuts share a batch of wall-clock samples out") {
  TracedRecorder app;
  app.Waiting(1000, 1200, "a.A.sleep");
  app.Waiting(9975, 2, "a.A.nap");
  const std::string path = app.Finish();
  const TempDir dir;
  const std::string part = dir.Path("part.jfr");
  const auto cut = [&](const char* from, const char* to) {
    MustRun({"cut", path, "--from", from, "--to", to, "-o", part});
    return Collapsed(part, "wall");
  };
  CHECK(cut("0s", "10s") == Stacks{{"a.A.nap", 50}, {"a.A.sleep", 9000}});
  CHECK(cut("10s", "10010ms") == Stacks{{"a.A.sleep", 50}});
  CHECK(cut("30s", "100s") == Stacks{{"a.A.sleep", 31'000}});
  CHECK(cut("10010ms", "30s") ==
        Stacks{{"a.A.nap", 50}, {"a.A.sleep", 19'950}});

  const auto batches =
      ReadWith(Reader::kJdk25, part).OfType("profiler.WallClockSample");
  REQUIRE(batches.size() == 2);
  CHECK(batches[1].start_nanos - batches[0].start_nanos == 25'000'000);
  CHECK(batches[1].Int("samples") == 399);
  CHECK(batches[1].Int("timeSpan") == 398 * 50'000);
}

}  // namespace
}  // namespace jfrw::test
