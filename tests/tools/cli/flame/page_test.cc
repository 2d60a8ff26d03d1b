// The page in a real browser. scenarios.js has the steps and what they expect.
#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/tools/cli/flame/browser.h"
#include "tests/tools/cli/flame/scene.h"
#include "tests/tools/cli/read/command.h"

namespace jfrw::test {
namespace {

std::string Page(std::vector<std::string> words) {
  words.insert(words.begin(), {"flame", "-o", "-"});
  const ProcessResult run = Jfrw(words);
  REQUIRE(run.err.empty());
  return run.out;
}

auto Passed() {
  return Catch::Matchers::Matches(R"([1-9]\d* checks passed\s*)");
}

TEST_CASE("the page zooms, searches, selects, sorts and keeps its state") {
  if (!FindChromium()) SKIP("Chromium is not installed");
  Scene scene(10'000);
  scene.On("worker-1", "GET /a");
  scene.Cpu(1000, scene.Frames("App.main;App.parse;App.copy"), 100);
  scene.Cpu(5000, scene.Frames("App.main;App.render;App.copy"), 50);
  scene.On("worker-2", "GET /b");
  scene.Cpu(6000, scene.Frames("App.main;App.parse;App.parse;App.copy"), 100);
  scene.Lock(2000, 4000, scene.Frames("App.main;App.get"), "app/Cache");
  scene.On("main");
  scene.Cpu(8000, scene.Frames("App.main;App.render"), 150);
  scene.Pause(500, 510);
  scene.Pause(4000, 4200);
  CHECK_THAT(RunScenario(Page({scene.Finish()}), "server", "theme=light"),
             Passed());
}

TEST_CASE("markup stays text, and the end of a deep stack can be reached") {
  if (!FindChromium()) SKIP("Chromium is not installed");
  Scene scene(10'000);
  scene.On("<img src=x>", "<img src=y>");
  scene.Cpu(
      0,
      scene.Frames(
          "App.main;App.</script><img src=x onerror=alert(1)><!--'\"\u2028"),
      99);
  std::string deep = "App.main;";
  for (size_t i = 2; i < kMaxStackDepth; ++i) deep += "App.deep;";
  scene.Cpu(5000, scene.Frames(deep + "App.bottom"));
  CHECK_THAT(
      RunScenario(Page({scene.Finish(), "--title", "<b>&amp;{{script}}"}),
                  "odd"),
      Passed());
}

TEST_CASE("the page opens as its URL says, and tells processes apart") {
  if (!FindChromium()) SKIP("Chromium is not installed");
  Scene cc(10'000);
  Scene ld(10'000);
  cc.NameProcess(1, "cc");
  ld.NameProcess(2, "ld");
  for (Scene* scene : {&cc, &ld}) {
    scene->On("main");
    scene->Cpu(0, scene->Frames("App.main"), scene == &cc ? 10 : 20);
  }
  ld.Wall(ThreadState::kRunnable, 0, 10, ld.Frames("App.main"));
  ld.Wall(ThreadState::kSleeping, 1000, 20, ld.Frames("App.read"));
  CHECK_THAT(RunScenario(Page({cc.Finish(), ld.Finish(), "--reverse"}),
                         "processes", "view=Wall+clock"),
             Passed());
}

}  // namespace
}  // namespace jfrw::test
