// The writer's short cuts: its rest, and what it does in batches.

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <future>
#include <latch>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "tests/recorder/test_recorder.h"
#include "tests/support/readers.h"
#include "tests/support/usage.h"

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;

constexpr auto kPeriod = 10ms;

bool ComesToRest() {
  for (int tries = 0; tries < 20; ++tries) {
    const int before = SleepCount(getpid(), "jfrw-writer");
    std::this_thread::sleep_for(50 * kPeriod);
    if (SleepCount(getpid(), "jfrw-writer") == before) return true;
  }
  return false;
}

// Waits for less than a rest, and makes no call that could end one.
bool Changes(const std::string& path, const std::string& before) {
  for (int i = 0; i < 700 && ReadFile(path) == before; ++i)
    std::this_thread::sleep_for(kPeriod);
  return ReadFile(path) != before;
}

TEST_CASE("an idle writer rests until it has something to flush") {
  const TestRecorder recorder({.flush_period = kPeriod});
  const auto event = Must(recorder->Declare<int64_t>({"test.Event"}, {"n"}));
  Must(recorder->Flush());  // The writer has named itself by now.
  const auto is_flushed = [&](const std::function<void()>& change) {
    REQUIRE(ComesToRest());
    const std::string before = ReadFile(recorder.path());
    change();
    return Changes(recorder.path(), before);
  };
  CHECK(is_flushed([&] { event.Commit(1); }));
  CHECK(is_flushed([&] { event.CommitWith({.from_signal = true}, 2); }));
  CHECK(is_flushed([&] { event.CountLost(1); }));
  CHECK(is_flushed([&] { Must(event.CommitToEveryChunk(3)); }));
  CHECK(is_flushed([&] { event.SetEnabled(false); }));
  CHECK(is_flushed([&] { Must(recorder->Declare<>({"test.Other"})); }));

  REQUIRE(ComesToRest());
  std::promise<void> called_often;
  const Subscription hook =
      Must(recorder->OnFlush([&, calls = 0](FlushReason) mutable {
        if (++calls == 10) called_often.set_value();
      }));
  CHECK(called_often.get_future().wait_for(7s) == std::future_status::ready);
}

TEST_CASE("an inline commit, which wakes nobody, is flushed after a pause") {
  const TestRecorder recorder({.flush_period = kPeriod});
  const auto event = Must(recorder->Declare<int64_t>({"test.Event"}, {"n"}));
  for (int i = 0; i < 50; ++i) event.Commit(i);
  Must(recorder->Flush());
  std::this_thread::sleep_for(20 * kPeriod);
  const std::string before = ReadFile(recorder.path());
  event.Commit(50);
  CHECK(Changes(recorder.path(), before));
}

TEST_CASE("a run of events keeps integers of every length") {
  TestRecorder recorder;
  const auto event = Must(recorder->Declare<int32_t, uint32_t, int64_t>(
      {"test.Event"}, {"small"}, {"positive"}, {"large"}));
  std::vector<int64_t> values;
  for (int bits = 0; bits < 63; ++bits) {
    const int64_t power = int64_t{1} << bits;
    values.insert(values.end(), {power - 1, power, -power});
  }
  for (const int64_t value : values)
    event.Commit(static_cast<int32_t>(value), static_cast<uint32_t>(value),
                 value);
  const auto events =
      ReadWith(Reader::kJdk25, recorder.Finish()).OfType("test.Event");
  REQUIRE(events.size() == values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    CHECK(events[i].Int("small") == static_cast<int32_t>(values[i]));
    CHECK(static_cast<uint32_t>(events[i].Int("positive")) ==
          static_cast<uint32_t>(values[i]));
    CHECK(events[i].Int("large") == values[i]);
  }
}

TEST_CASE("a run of events keeps times of every length") {
  static std::atomic<int64_t> now;
  now = 1;
  TestRecorder recorder(
      {.clock = Must(Clock::Custom(
           "test", [](void*) { return now.load(); }, nullptr, 1'000'000'000))});
  const auto event = Must(recorder->Declare<int64_t>({"test.Event"}, {"time"}));
  std::mt19937_64 random(3);
  for (int bits = 4; bits < 60; ++bits) {
    now = std::max(now.load(), (int64_t{1} << bits) - 2);
    for (int i = 0; i < 8; ++i)
      event.Commit(now += static_cast<int64_t>(
                       i < 4 ? 1 : random() % (1 << std::min(bits - 3, 20))));
  }
  const auto events =
      ReadWith(Reader::kJdk25, recorder.Finish()).OfType("test.Event");
  REQUIRE(events.size() == 8 * 56);
  for (const ReadEvent& each : events)
    CHECK(each.Int("startTime") == each.Int("time"));
}

struct ExpectingResolver : NumberResolver {
  // Holds the writer back, so that it finds all of the events at once.
  void Begin(MemoryBudget& /*memory*/) noexcept override { committed.wait(); }
  bool CanWait() const noexcept override { return true; }
  void Expect(std::span<const Frame> frames) override {
    for (const Frame frame : frames) expected.push_back(frame.id);
  }
  FrameInfo Resolve(Frame frame) override {
    if (std::erase(expected, frame.id) != 1) ++surprises;
    return NumberResolver::Resolve(frame);
  }

  std::latch committed{1};
  std::vector<uint64_t> expected;
  int surprises = 0;
};

TEST_CASE("new frames are announced together, and stacks share their bases") {
  const auto resolver = std::make_shared<ExpectingResolver>();
  TestRecorder recorder({.resolver = resolver, .flush_period = 1h});
  const auto event = recorder.DeclareSamples();
  std::mt19937 random(7);
  std::vector<std::vector<Frame>> stacks = {{{1}}};
  while (stacks.size() < 200) {
    std::vector<Frame> next = stacks.back();
    next.erase(next.begin(), next.begin() + random() % (next.size() + 1));
    for (size_t more = random() % 4 + (next.empty() ? 1 : 0); more > 0; --more)
      next.insert(next.begin(), {1 + random() % 100});
    stacks.push_back(next);
  }
  for (const std::vector<Frame>& stack : stacks)
    event.CommitWith({.stack = stack, .from_signal = true},
                     ThreadState::kDefault);
  resolver->committed.count_down();
  const auto samples =
      ReadWith(Reader::kJdk25, recorder.Finish()).OfType("jdk.ExecutionSample");
  CHECK(resolver->expected.empty());
  CHECK(resolver->surprises == 1);
  REQUIRE(samples.size() == stacks.size());
  for (size_t i = 0; i < stacks.size(); ++i) {
    CHECK(std::ranges::equal(stacks[i], samples[i].stack.frames(),
                             [](Frame frame, const ReadFrame& read) {
                               return read.method ==
                                      "f" + std::to_string(frame.id);
                             }));
  }
}

}  // namespace
}  // namespace jfrw::test
