// Collapsed stacks, the picture, and the page's lanes.
#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/tools/cli/flame/scene.h"
#include "tests/tools/cli/read/command.h"
#include "tools/cli/flame/lanes.h"
#include "tools/cli/read_profile.h"

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

std::string Collapsed(std::vector<std::string> words) {
  words.insert(words.begin(), {"flame", "--collapsed", "-o", "-"});
  const ProcessResult run = Jfrw(words);
  return run.out + run.err;
}

std::string Record(Scene& scene) {
  scene.On("a;b");
  scene.Cpu(0, scene.Frames("A.main#1;A.run#7"), 2);
  scene.Cpu(100, scene.Frames("A.main#1;A.run#8"), 3);
  scene.Lock(200, 203, scene.Frames("A.main#2"), "app/Cache");
  scene.Lock(300, 304, scene.Frames("A.main#2"), "app/Queue");
  scene.OffCpu(400, 402, scene.Frames("A.main#2"), "I/O");
  scene.On("c");
  scene.Cpu(0, scene.Frames("A.main#1;A.run#7"), 4);
  scene.Cpu(100, scene.Frames("A.main2"));
  return scene.Finish();
}

TEST_CASE("collapsed stacks can be reversed, and split by thread and line") {
  Scene scene(1000);
  const std::string path = Record(scene);
  CHECK(Collapsed({path}) == "A.main2 1\nA.main;A.run 9\n");
  CHECK(Collapsed({path, "--reverse"}) == "A.main2 1\nA.run;A.main 9\n");
  CHECK(Collapsed({"--lines", path}) ==
        "A.main2 1\nA.main:1;A.run:7 6\nA.main:1;A.run:8 3\n");
  CHECK(Collapsed({path, "--threads", "--reverse"}) ==
        "[a\\x3bb tid=1];A.run;A.main 5\n"
        "[c tid=2];A.main2 1\n"
        "[c tid=2];A.run;A.main 4\n");
  CHECK_THAT(Collapsed({path, "--title", "x"}), ContainsSubstring("have none"));
}

TEST_CASE("the lock's class is a leaf in the picture, but not when collapsed") {
  Scene scene(1000);
  const std::string path = Record(scene);
  CHECK(Collapsed({path, "--view", "lock"}) == "A.main 7000000\n");
  CHECK(Collapsed({path, "--view", "offcpu"}) == "A.main 2000000\n");
  const TempDir dir;
  const std::string svg = dir.Path("a.SVG");
  REQUIRE(Jfrw({"flame", path, "--view", "lock", "-o", svg}).exit_code == 0);
  CHECK_THAT(ReadFile(svg),
             ContainsSubstring(
                 "app.Cache (3.00 ms, 42.86%)</title><rect x=\"10.00\"") &&
                 ContainsSubstring(
                     "app.Queue (4.00 ms, 57.14%)</title><rect x=\"515.71\""));
  REQUIRE(Jfrw({"flame", path, "--view", "offcpu", "-o", svg}).exit_code == 0);
  CHECK_THAT(ReadFile(svg), ContainsSubstring(">I/O</text>"));
  WriteFile(svg, "notes");
  CHECK(Jfrw({"flame", path, "-o", svg}).exit_code == 2);
}

TEST_CASE("names stay text in the picture") {
  Scene scene(1000);
  scene.On("<t>");
  scene.Cpu(0, scene.Frames("A.<script>&\x01\xef\xbf\xbf"));
  const TempDir dir;
  REQUIRE(Jfrw({"flame", scene.Finish(), "--threads", "--title", "<i>\xff%s",
                "-o", dir.Path("a.svg")})
              .exit_code == 0);
  CHECK_THAT(ReadFile(dir.Path("a.svg")),
             ContainsSubstring(R"(>A.&lt;script&gt;&amp;\x01\uffff</text>)") &&
                 ContainsSubstring(">[&lt;t&gt; tid=1]</text>") &&
                 ContainsSubstring(">&lt;i&gt;\ufffd%s</text>"));
}

TEST_CASE(
    "files, a folder and stdin are inputs, and the output is as private") {
  const TempDir dir;
  fs::create_directory(dir.Path("in"));
  const std::array files = {dir.Path("in/a.jfr"), dir.Path("in/b.jfr")};
  for (const std::string& file : files) {
    Scene scene(1000);
    fs::copy_file(Record(scene), file);
  }
  const std::string both = "A.main2 2\nA.main;A.run 18\n";
  CHECK(Collapsed({files[0], files[1]}) == both);
  CHECK(Collapsed({dir.Path("in")}) == both);
  CHECK(Run({"sh", "-c", R"(cat "$1" "$2" | "$0" flame - --collapsed -o -)",
             Runfile("tools/cli/jfrw"), files[0], files[1]})
            .out == both);

  fs::permissions(files[1], fs::perms::owner_read);
  const std::string page = dir.Path("a.html");
  REQUIRE(Jfrw({"flame", dir.Path("in") + "/", "-o", page}).exit_code == 0);
  CHECK_THAT(ReadFile(page), ContainsSubstring(R"("title":"in")"));
  CHECK(fs::status(page).permissions() ==
        (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE("the memory of collapsed output does not grow with its size") {
  // 1,000 lines of 100 frames, with names of a given length.
  const auto peak_kb = [](size_t letters) {
    Scene scene(100'000);
    scene.On("main");
    std::vector<Frame> stack(100,
                             scene.Frames("A." + std::string(letters, 'x'))[0]);
    for (int i = 0; i < 1000; ++i) {
      stack[0] = scene.Frames(absl::StrCat("A.leaf", i))[0];
      scene.Cpu(i, stack);
    }
    const ProcessResult run =
        Run({"sh", "-c", R"("$0" flame "$1" --collapsed -o - | wc -c)",
             Runfile("tools/cli/jfrw"), scene.Finish()});
    CHECK(std::stoul(run.out) > 99'000 * letters);
    return run.max_rss_kb;
  };
  const long small = peak_kb(1);
  CHECK(peak_kb(4000) < small + 100'000);  // A quarter of the output.
}

// Milliseconds running, runnable, blocked and sleeping.
using Times = std::array<double, cli::LaneRun::kStates>;

class LaneReader {
 public:
  explicit LaneReader(const std::string& path)
      : profile_(Must(
            cli::ReadProfile({path}, {.detail = profile::Detail::kStacks}))) {}

  // Of the slices that start in a range of milliseconds.
  Times Of(std::string_view name, double from = -1e9, double to = 1e9) const {
    const auto thread = std::ranges::find_if(
        profile_.threads,
        [&](const auto& each) { return profile_.names[each.name] == name; });
    const double millis = static_cast<double>(profile_.slices.nanos) / 1e6;
    double at =
        static_cast<double>(profile_.slices.origin - profile_.start_nanos) /
        1e6;
    Times times{};
    for (const cli::LaneRun& run :
         cli::Lanes(profile_).Of(thread - profile_.threads.begin())) {
      for (uint32_t i = 0; i < run.slices; ++i, at += millis) {
        for (size_t state = 0; at >= from && at < to && state < times.size();
             ++state)
          times[state] += millis * run.shares[state] / cli::LaneRun::kWhole;
      }
    }
    return times;
  }

 private:
  profile::Profile profile_;
};

// To within a wall-clock sample.
void CheckNear(const Times& actual, const Times& wanted) {
  CAPTURE(actual, wanted);
  for (size_t i = 0; i < actual.size(); ++i)
    CHECK(std::abs(actual[i] - wanted[i]) <= 50);
}

TEST_CASE("a lane counts once what several kinds of event saw") {
  using enum ThreadState;
  Scene scene(10'000);
  const std::vector<Frame> stack = scene.Frames("A.main");
  // A second running, two on a lock, one preempted, one in I/O and two asleep.
  const auto sample = [&](bool with_cpu) {
    if (with_cpu) scene.Cpu(1000, stack, 100);
    scene.Wall(kRunnable, 1000, 20, stack);
    scene.Wall(kSleeping, 2000, 40, stack);
    scene.Lock(2000, 4000, stack, "L");
    for (int at = 4000; at < 5000; at += 50)
      scene.Wall(kRunnable, at, 1, stack);
    scene.Wall(kSleeping, 5000, 60, stack);
  };
  scene.On("perf");
  sample(true);
  scene.OffCpu(2000, 4000, stack, "sleeping");
  scene.OffCpu(4000, 5000, stack, "preempted");
  scene.OffCpu(5000, 6000, stack, "I/O");
  scene.OffCpu(6000, 7000, stack, "sleeping");  // perf stops before jfrw.
  scene.On("sampled");
  sample(true);
  scene.On("wall");
  sample(false);
  scene.On("spins");
  scene.Lock(1000, 3000, stack, "L");
  scene.Cpu(1000, stack, 100);
  // It runs a fifth of the time, and the two samplers never see the same burst.
  scene.On("bursts");
  for (int at = 1000; at < 9000; at += 250) {
    scene.Wall(kRunnable, at, 1, stack);
    scene.Wall(kSleeping, at + 50, 4, stack);
    for (int i = 0; i < 5; ++i) scene.Cpu(at + 50 * i + 25, stack);
  }

  const LaneReader lanes(scene.Finish());
  CheckNear(lanes.Of("perf"), {1000, 1000, 3000, 2000});
  CheckNear(lanes.Of("perf", 2000, 4000), {0, 0, 2000, 0});
  CheckNear(lanes.Of("perf", 4000, 5000), {0, 1000, 0, 0});
  CheckNear(lanes.Of("sampled"), {1000, 1000, 2000, 3000});
  CheckNear(lanes.Of("wall"), {2000, 0, 2000, 3000});
  CheckNear(lanes.Of("spins"), {1000, 0, 1000, 0});
  CheckNear(lanes.Of("bursts"), {1600, 0, 0, 6400});
}

}  // namespace
}  // namespace jfrw::test
