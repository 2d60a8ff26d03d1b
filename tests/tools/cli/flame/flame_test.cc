#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/recorder/test_recorder.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;

class MarkupResolver : public FrameResolver {
 public:
  FrameInfo Resolve(Frame frame) override {
    static constexpr const char* kNames[] = {
        "root", "</script><img src=x onerror=alert(1)><!--'\"\u2028{{script}}",
        "a;b\nc", "deep"};
    return {"App", kNames[frame.id]};
  }
};

// 100 samples: 70 in markup, 29 in a name that could break a line, and one that
// is 4,096 frames deep. And a wait of 5 ms.
std::string Record(TestRecorder& recorder) {
  const auto sample = recorder.DeclareSamples();
  const auto commit = [&](const std::vector<Frame>& stack, uint16_t count) {
    sample.CommitWith({.stack = stack, .repeat = count}, ThreadState::kDefault);
  };
  commit({{1}, {0}}, 70);
  commit({{2}, {0}}, 29);
  std::vector<Frame> deep(kMaxStackDepth, {3});
  deep.back() = {0};
  commit(deep, 1);
  const Frame root[] = {{0}};
  const int64_t now = recorder->clock().Now();
  Must(recorder->DeclareStandard<ClassName, const Thread*, uint64_t>(
           "jdk.JavaMonitorEnter"))
      .CommitWith({.start = now, .end = now + 5'000'000, .stack = root},
                  ClassName{"Lock"}, nullptr, 1);
  return recorder.Finish();
}

RecorderOptions Options() {
  return {.resolver = std::make_shared<MarkupResolver>(),
          .max_stack_depth = kMaxStackDepth};
}

ProcessResult Flame(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {Runfile("tools/cli/jfrw"), "flame"});
  return Run(arguments);
}

TEST_CASE("collapsed stacks have the JDK's counts, one stack to a line") {
  TestRecorder recorder(Options());
  const std::string path = Record(recorder);
  const ProcessResult run = Flame({path, "--collapsed", "-o", "-"});
  REQUIRE(run.exit_code == 0);
  std::map<std::string, size_t> counts;
  size_t total = 0;
  for (const absl::string_view line :
       absl::StrSplit(run.out, '\n', absl::SkipEmpty())) {
    const size_t space = line.rfind(' ');
    total += counts[std::string(line.substr(0, space))] =
        std::stoul(std::string(line.substr(space)));
  }
  CHECK(counts.size() == 3);
  CHECK(counts[R"(App.root;App.a\x3bb\x0ac)"] == 29);
  CHECK(total == ReadWith(Reader::kJdk25, path).Count("jdk.ExecutionSample"));
  CHECK_THAT(Flame({path, "--collapsed", "--view", "lock", "-o", "-"}).out,
             ContainsSubstring("App.root") && ContainsSubstring(" 5000000\n"));
}

TEST_CASE("a file with nothing to draw says what it has") {
  TestRecorder recorder;
  const TempDir dir;
  const ProcessResult run =
      Flame({recorder.Finish(), "-o", dir.Path("a.html")});
  CHECK(run.exit_code == 1);
  CHECK_THAT(run.err, ContainsSubstring("jdk.ActiveRecording"));
}

TEST_CASE("minwidth says how much it hid") {
  TestRecorder recorder(Options());
  const TempDir dir;
  const ProcessResult run =
      Flame({Record(recorder), "--minwidth", "2", "-o", dir.Path("a.html")});
  REQUIRE(run.exit_code == 0);
  CHECK_THAT(run.err, ContainsSubstring("4095") || ContainsSubstring("4,095"));
  CHECK_THAT(ReadFile(dir.Path("a.html")), !ContainsSubstring("App.deep"));
}

}  // namespace
}  // namespace jfrw::test
