// Times the page in Chromium, on an hour of a busy server: 3 million samples of
// 200 threads, in 200,000 distinct stacks 80 deep and one 2,000 deep. With an
// argument, it also keeps the recording at that path.
#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/tools/cli/flame/browser.h"
#include "tests/tools/cli/flame/scene.h"
#include "tests/tools/cli/read/command.h"

namespace jfrw::test {
namespace {

constexpr int64_t kMillis = 3'600'000;
constexpr int64_t kSamples = 3'000'000;
constexpr size_t kStacks = 200'000;
constexpr size_t kMethods = 20'000;
constexpr size_t kDepth = 80;

// Each stack leaves an earlier one somewhere in its last 50 frames, and goes on
// by calls in which a method has four callees.
std::vector<std::vector<Frame>> MakeStacks(Scene& scene, std::mt19937& random) {
  std::vector<Frame> methods;
  methods.reserve(kMethods);
  for (size_t i = 0; i < kMethods; ++i)
    methods.push_back(
        scene.Frames(absl::StrCat("com/shop/Class", i / 8, ".m", i))[0]);
  std::vector<std::vector<Frame>> stacks = {
      {methods.begin(), methods.begin() + kDepth}};
  while (stacks.size() < kStacks) {
    std::vector<Frame> stack = stacks[random() % stacks.size()];
    size_t frame = random() % 50;
    stack[frame] = methods[random() % kMethods];
    while (frame-- > 0)
      stack[frame] =
          methods[(stack[frame + 1].id * 7919 + random() % 4) % kMethods];
    stacks.push_back(std::move(stack));
  }
  return stacks;
}

void Record(Scene& scene) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const std::vector<std::vector<Frame>> stacks = MakeStacks(scene, random);
  for (int64_t i = 0; i < kSamples; ++i) {
    const size_t thread = random() % 200;
    scene.On(absl::StrCat(thread < 150 ? "http-" : "worker-", thread),
             absl::StrCat("GET /", random() % 20));
    scene.Cpu(i * kMillis / kSamples, stacks[random() % kStacks]);
  }
  std::string deep;
  for (int i = 1; i < 2000; ++i) deep += "zz/Deep.recurse;";
  scene.Cpu(0, scene.Frames(deep + "zz/Deep.bottom"), 6000);
  for (int64_t at = 0; at < kMillis; at += 2000) scene.Pause(at, at + 5);
}

void Measure(const char* keep_at) {
  const TempDir dir;
  const std::string path = keep_at != nullptr ? keep_at : dir.Path("a.jfr");
  {
    Scene scene(kMillis);
    Record(scene);
    std::filesystem::copy_file(scene.Finish(), path);
  }
  const ProcessResult run = RunOrThrow(
      {Runfile("tools/cli/jfrw"), "flame", path, "-o", dir.Path("a.html")});
  const std::string page = ReadFile(dir.Path("a.html"));
  std::printf("recording: %ju MB\npage: %zu MB, written in %.1f s of CPU\n%s\n",
              std::filesystem::file_size(path) >> 20, page.size() >> 20,
              run.cpu_seconds, RunScenario(page, "benchmark").c_str());
}

}  // namespace
}  // namespace jfrw::test

int main(int argc, char** argv) {
  jfrw::test::Measure(argc > 1 ? argv[1] : nullptr);
}
