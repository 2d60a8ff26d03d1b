#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "tests/recorder/test_recorder.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;

// Names frames as NumberResolver does, until their code is "unloaded".
class Unloading : public NumberResolver {
 public:
  FrameInfo Resolve(Frame frame) override {
    ++resolved;
    if (frame.id < unloaded_below) return {"test/Gone", "gone"};
    return NumberResolver::Resolve(frame);
  }

  std::atomic<uint64_t> unloaded_below{0};
  std::atomic<uint64_t> resolved{0};
};

std::vector<Frame> Frames(uint64_t first, size_t depth) {
  std::vector<Frame> frames(depth);
  for (Frame& frame : frames) frame = {first++};
  return frames;
}

bool IsNamedFrom(const ReadEvent& event, uint64_t first, size_t depth) {
  bool is_right = event.stack.size() >= depth;
  for (size_t i = 0; is_right && i < depth; ++i)
    is_right = event.stack[i].method == "f" + std::to_string(first + i);
  return is_right;
}

Event<int64_t> DeclareWithStack(Recorder& recorder, const std::string& name) {
  return Must(
      recorder.Declare<int64_t>({.name = name, .stack = true}, {"first"}));
}

TEST_CASE("a retained stack keeps its names when the tables are cleared") {
  const auto resolver = std::make_shared<Unloading>();
  TestRecorder recorder(
      {.resolver = resolver, .memory_limit = kMinMemoryLimit});
  const auto wait = DeclareWithStack(*recorder, "test.Wait");
  const auto churn = DeclareWithStack(*recorder, "test.Churn");
  const RetainedStack stack = recorder->RetainStack(Frames(1, 40), true);
  REQUIRE(Eventually([&] { return resolver->resolved == 40; }));
  resolver->unloaded_below = 1000;
  for (uint64_t first = 1000; recorder->statistics().chunks_written < 3;
       first += 200) {
    churn.CommitWith({.stack = Frames(first, 200)}, 0);
    Must(recorder->Flush());
  }
  wait.CommitWith({.stack_handle = stack.handle()}, 1);
  const auto waits =
      ReadWith(Reader::kJdk25, recorder.Finish()).OfType("test.Wait");
  REQUIRE(waits.size() == 1);
  CHECK(IsNamedFrom(waits[0], 1, 40));
  CHECK(waits[0].truncated);
}

TEST_CASE("equal stacks share their memory, and the unused give it back") {
  TestRecorder recorder(WithNumberResolver());
  std::vector<RetainedStack> held;
  const std::vector<Frame> deep = Frames(1, 2000);
  held.reserve(5000);
  for (int i = 0; i < 5000; ++i) held.push_back(recorder->RetainStack(deep));
  CHECK(held.front().handle().value == held.back().handle().value);
  CHECK(recorder->statistics().stacks_refused == 0);

  std::vector<Frame> other = deep;
  const auto retain_another = [&] {
    ++other[0].id;
    return static_cast<bool>(held.emplace_back(recorder->RetainStack(other)));
  };
  while (retain_another()) {
  }
  CHECK(held.size() > 5050);
  CHECK(recorder->statistics().stacks_refused == 1);
  held.clear();
  for (int i = 0; i < 3; ++i) Must(recorder->Flush());
  for (int i = 0; i < 50; ++i) REQUIRE(retain_another());
}

TEST_CASE("a retained stack whose names do not fit is cut and marked") {
  TestRecorder recorder(WithNumberResolver({.memory_limit = kMinMemoryLimit}));
  const auto wait = DeclareWithStack(*recorder, "test.Wait");
  std::vector<RetainedStack> held;
  for (uint64_t first = 1; first < 8000; first += 500)
    held.push_back(recorder->RetainStack(Frames(first, 500)));
  Must(recorder->Flush());
  for (size_t i = 0; i < held.size(); ++i) {
    REQUIRE(held[i]);
    wait.CommitWith({.stack_handle = held[i].handle()}, 1 + 500 * i);
  }
  std::array<int, 2> whole_and_cut{};
  for (const ReadEvent& event :
       ReadWith(Reader::kJdk25, recorder.Finish()).OfType("test.Wait")) {
    ++whole_and_cut[event.truncated ? 1 : 0];
    CHECK(IsNamedFrom(event, event.Int("first"),
                      event.truncated ? event.stack.size() - 1 : 500));
    if (event.truncated)
      CHECK(event.stack.back().method == "[names lost; raise memlimit]");
  }
  CHECK(whole_and_cut[0] > 0);
  CHECK(whole_and_cut[1] > 0);
}

TEST_CASE("threads retain, commit and release while the writer frees") {
  TestRecorder recorder(WithNumberResolver({.flush_period = 1ms}));
  const auto wait = DeclareWithStack(*recorder, "test.Wait");
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int seed = 0; seed < 4; ++seed) {
      threads.emplace_back([&, seed] {
        std::mt19937 random(seed);
        for (int i = 0; i < 3000; ++i) {
          const uint64_t first = 1 + random() % 300;
          const RetainedStack stack = recorder->RetainStack(Frames(first, 20));
          wait.CommitWith({.stack_handle = stack.handle()}, first);
          if (i % 30 == 0) std::this_thread::sleep_for(1ms);
        }
      });
    }
  }
  const auto waits =
      ReadWith(Reader::kJdk25, recorder.Finish()).OfType("test.Wait");
  CHECK(waits.size() == 12'000);
  CHECK(std::ranges::all_of(waits, [](const ReadEvent& event) {
    return IsNamedFrom(event, event.Int("first"), 20);
  }));
}

TEST_CASE("frames are named while the output stalls") {
  const auto resolver = std::make_shared<Unloading>();
  std::atomic<bool> stalled{true};
  std::string file;
  const auto write = [&](std::string_view chunk) {
    stalled.wait(true);
    file += chunk;
    return absl::OkStatus();
  };
  const auto recorder = Must(Recorder::Start({.output = CallbackOutput{write},
                                              .resolver = resolver,
                                              .chunk_size = 64 << 10,
                                              .output_timeout = 1min,
                                              .memory_limit = 8 << 20}));
  const auto event = Must(recorder->Declare<int64_t, std::string_view>(
      {.name = "test.Event", .stack = true}, {"first"}, {"ballast"}));
  // Each frame is unloaded as soon as it is named, up to full buffers.
  uint64_t committed = 0;
  bool is_named = true;
  const std::string ballast(2000, 'x');
  for (bool is_full = false; !is_full && is_named;) {
    for (int i = 0; i < 100 && !is_full; ++i) {
      is_full = !event.CommitWith({.stack = Frames(committed + 1, 1)},
                                  committed + 1, ballast);
      if (!is_full) ++committed;
    }
    is_named = Eventually([&] { return resolver->resolved == committed; });
    resolver->unloaded_below = committed + 1;
  }
  stalled.store(false);
  stalled.notify_all();
  REQUIRE(is_named);
  Must(recorder->Stop());
  const TempDir dir;
  WriteFile(dir.Path("a.jfr"), file);
  const auto events =
      ReadWith(Reader::kJdk25, dir.Path("a.jfr")).OfType("test.Event");
  CHECK(events.size() == committed);
  CHECK(std::ranges::all_of(events, [](const ReadEvent& each) {
    return IsNamedFrom(each, each.Int("first"), 1);
  }));
}

TEST_CASE("a hook commits what is under way before each kind of flush") {
  TestRecorder recorder({.flush_period = 1ms});
  const auto event =
      Must(recorder->Declare<int32_t>({"test.Hook"}, {"reason"}));
  std::array<std::atomic<int>, 5> calls{};
  const auto count = [&](FlushReason reason) -> std::atomic<int>& {
    return calls.at(static_cast<size_t>(reason));
  };
  const Subscription kept = Must(recorder->OnFlush([&](FlushReason reason) {
    if (++count(reason) == 1) event.Commit(static_cast<int32_t>(reason));
  }));
  std::atomic<int> cancelled_calls{0};
  Subscription cancelled =
      Must(recorder->OnFlush([&](FlushReason) { ++cancelled_calls; }));
  REQUIRE(Eventually([&] { return cancelled_calls > 0; }));
  cancelled = {};
  const int calls_at_cancel = cancelled_calls;
  Must(recorder->Flush());
  const TempDir dir;
  Must(recorder->Dump(dir.Path("dump.jfr")));
  const auto files =
      ReadAllWith(Reader::kJdk25, {dir.Path("dump.jfr"), recorder.Finish()});
  CHECK(files[0].Count("test.Hook") == 3);
  CHECK(files[1].Count("test.Hook") == 4);
  CHECK(count(FlushReason::kFlush) == 1);
  CHECK(cancelled_calls == calls_at_cancel);
}

}  // namespace
}  // namespace jfrw::test
