#include <unistd.h>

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

constexpr char kChromium[] = "/usr/bin/chromium";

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

TEST_CASE(
    "the page searches, zooms and switches views, and markup stays text") {
  if (access(kChromium, X_OK) != 0) SKIP("Chromium is not installed");
  TestRecorder recorder(Options());
  const TempDir dir;
  const std::string page = dir.Path("a.html");
  REQUIRE(Flame({Record(recorder), "-o", page}).exit_code == 0);
  WriteFile(page, ReadFile(page) + R"(<script>
    const get = id => document.getElementById(id);
    const seen = [get('rows').style.height];
    get('search').value = 'ONERROR';
    get('search').dispatchEvent(new Event('input'));
    seen.push(get('matched').textContent);
    const box = get('graph').getBoundingClientRect();
    get('graph').dispatchEvent(new MouseEvent(
        'click', {clientX: box.left + box.width / 2, clientY: box.top + 45}));
    seen.push(get('summary').textContent, 'images=' + document.images.length);
    get('views').children[1].click();
    seen.push(get('summary').textContent);
    document.body.textContent = seen.join('|');
  </script>)");
  const ProcessResult browser =
      Run({kChromium, "--headless", "--no-sandbox", "--disable-gpu",
           "--disable-dev-shm-usage", "--disable-background-networking",
           "--disable-component-update", "--no-first-run",
           "--user-data-dir=" + dir.Path("profile"), "--dump-dom",
           "file://" + page},
          {.env = {"HOME=" + dir.Path(), "TMPDIR=/tmp"}});
  INFO(browser.err);
  CHECK_THAT(browser.out,
             ContainsSubstring(
                 "73764px|Matched 70.00% (70 samples)|70 samples (70.00%) in "
                 "App.&lt;/script&gt;&lt;img src=x") &&
                 ContainsSubstring("{{script}}|images=0|5.00 ms."));
}

}  // namespace
}  // namespace jfrw::test
