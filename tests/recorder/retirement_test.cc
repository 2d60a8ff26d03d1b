#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "tests/recorder/test_recorder.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

// Has one function at a time, always with the id 1.
class ReusingResolver : public FrameResolver {
 public:
  FrameInfo Resolve(Frame frame) override {
    name_ = frame.id == 1 ? "f" + std::to_string(function.load()) : "root";
    return {.class_name = "app/lib (old)/work.lua", .method = name_};
  }

  std::atomic<int> function{0};

 private:
  std::string name_;
};

// Commits an event for each function, and one with a stack that was retained
// while that existed.
void CommitAndRetire(Recorder& recorder, ReusingResolver& resolver, int count) {
  const auto event = Must(recorder.Declare<int32_t>(
      {.name = "test.Call", .stack = true}, {"function"}));
  const Frame frames[] = {{1, 5}, {2, 0}};
  std::vector<RetainedStack> retained;
  for (int i = 0; i < count; ++i) {
    resolver.function = i;
    event.CommitWith({.stack = frames}, i);
    if (i % 2 == 0) retained.push_back(recorder.RetainStack(frames));
    if (i % 3 == 0)
      event.CommitWith({.stack_handle = recorder.RetainStack(frames).handle()},
                       i);
    event.CommitWith({.stack_handle = Must(recorder.RegisterStack(frames))}, i);
    Must(recorder.RetireFrames({1}));
    resolver.function = -1;
  }
  for (size_t i = 0; i < retained.size(); ++i)
    event.CommitWith({.stack_handle = retained[i].handle()},
                     static_cast<int32_t>(2 * i));
}

void CheckNames(const std::string& path, size_t count) {
  const auto events = ReadWith(Reader::kJdk25, path).OfType("test.Call");
  CHECK(events.size() == 2 * count + count / 2 + count / 3);
  for (const ReadEvent& event : events) {
    REQUIRE(event.stack.at(0).method ==
            "f" + event.Text("function") + " (app/lib (old)/work.lua)");
    REQUIRE(event.stack.at(1).class_name == "work.lua");
  }
}

TEST_CASE("a retired id gets a new name, and earlier events keep theirs") {
  const auto resolver = std::make_shared<ReusingResolver>();
  TestRecorder recorder({.resolver = resolver});
  CommitAndRetire(*recorder, *resolver, 150);
  CheckNames(recorder.Finish(), 150);
  CHECK(recorder->RetireFrames({1}).ok());
}

TEST_CASE("frames are retired while the output stalls") {
  const auto resolver = std::make_shared<ReusingResolver>();
  std::mutex stall;
  std::string bytes;
  std::unique_lock stalled(stall);
  const auto recorder = Must(
      Recorder::Start({.output = CallbackOutput{[&](std::string_view chunk) {
                         const std::lock_guard lock(stall);
                         bytes += chunk;
                         return absl::OkStatus();
                       }},
                       .resolver = resolver,
                       .output_timeout = std::chrono::minutes(1),
                       .memory_limit = kMinMemoryLimit,
                       .log = [](LogLevel, std::string_view) {}}));
  const auto ballast =
      Must(recorder->Declare<std::string_view>({"test.Ballast"}, {"text"}));
  // Each retirement drains, so a commit fails only once the writer has stopped.
  while (ballast.Commit(std::string(30'000, 'x')))
    Must(recorder->RetireFrames({}));
  CommitAndRetire(*recorder, *resolver, 6);
  const uint64_t lost = recorder->statistics().events_lost;
  stalled.unlock();
  Must(recorder->Stop());
  const TempDir dir;
  WriteFile(dir.Path("a.jfr"), bytes);
  REQUIRE(lost == 1);
  CheckNames(dir.Path("a.jfr"), 6);
}

}  // namespace
}  // namespace jfrw::test
