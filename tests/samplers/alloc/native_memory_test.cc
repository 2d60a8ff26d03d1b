#include <algorithm>
#include <atomic>
#include <cstdint>
#include <future>
#include <map>
#include <thread>
#include <vector>

#include "catch2/catch_approx.hpp"
#include "catch2/catch_test_macros.hpp"
#include "samplers/alloc/native_memory_sampler.h"
#include "tests/recorder/test_recorder.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using internal::NativeMemorySampler;

const void* Block(uintptr_t number) {
  return reinterpret_cast<const void*>(number * 16);
}

// For each address that has any, its allocations less its releases.
std::map<int64_t, int> Unfreed(const Recording& recording) {
  std::map<int64_t, int> balance;
  for (const ReadEvent& event : recording.events) {
    if (event.type == "profiler.Malloc") ++balance[event.Int("address") / 16];
    if (event.type == "profiler.Free") --balance[event.Int("address") / 16];
  }
  std::erase_if(balance, [](const auto& entry) { return entry.second == 0; });
  return balance;
}

TEST_CASE(
    "only sampled blocks are written as freed, and not by a failed realloc") {
  TestRecorder recorder;
  const auto sampler = Must(NativeMemorySampler::Start(*recorder, 1));
  for (const uintptr_t number : {1, 2, 3, 3})
    sampler->Record(Block(number), 100, {});
  sampler->Free(Block(1));
  sampler->Free(Block(1));
  sampler->Free(Block(4));
  sampler->Free(nullptr);
  const auto release = sampler->BeginFree(Block(2));
  REQUIRE(release);
  sampler->CancelFree(release.value());
  CHECK_FALSE(sampler->filter().MayContain(16));
  CHECK(sampler->filter().MayContain(32));
  sampler->Stop();
  const Recording recording = ReadWith(Reader::kJdk25, recorder.Finish());
  CHECK(recording.Count("profiler.Free") == 2);
  CHECK(Unfreed(recording) == std::map<int64_t, int>{{2, 1}, {3, 1}});
}

TEST_CASE("a leak of more blocks than the table holds still adds up") {
  TestRecorder recorder({.memory_limit = 16 << 20});
  const auto sampler = Must(NativeMemorySampler::Start(*recorder, 1));
  AllocationCounter counter;
  constexpr uintptr_t kBlocks = 1'000'000;
  int samples = 0;
  for (uintptr_t number = 1; number <= kBlocks; ++number) {
    const uint64_t weight = counter.Count(50) ? sampler->Weigh(counter, 50) : 0;
    if (weight == 0) continue;
    sampler->Record(Block(number), weight, {});
    if (++samples % 2000 == 0) Must(recorder->Flush());
  }
  sampler->Stop();
  double total = 0;
  for (const ReadEvent& event :
       ReadWith(Reader::kJdk25, recorder.Finish()).OfType("profiler.Malloc"))
    total += event.Double("size");
  // The last doublings have 256 samples each, which leaves an error of 4%.
  CHECK(total == Catch::Approx(50.0 * kBlocks).epsilon(0.25));
  CHECK(recorder->statistics().events_lost == 0);
}

TEST_CASE("full buffers lose allocations, but invent no leak") {
  TestRecorder recorder({.memory_limit = kMinMemoryLimit});
  const auto sampler = Must(NativeMemorySampler::Start(*recorder, 1));
  for (uintptr_t number = 1; number <= 500; ++number)
    sampler->Record(Block(number), 8, {});
  // Holds the writer up.
  std::promise<void> held;
  std::promise<void> released;
  std::atomic<bool> was_held{false};
  const Subscription hook = Must(recorder->OnFlush([&](FlushReason reason) {
    if (reason != FlushReason::kPeriod || was_held.exchange(true)) return;
    held.set_value();
    released.get_future().wait();
  }));
  held.get_future().wait();
  std::vector<std::thread> threads;
  for (uintptr_t half : {0, 1}) {
    threads.emplace_back([&, half] {
      for (uintptr_t number = 1000 + half; number < 60'000; number += 2) {
        sampler->Record(Block(number), 8, {});
        sampler->Free(Block(number));
      }
      for (uintptr_t number = 2 + half; number <= 500; number += 2)
        sampler->Free(Block(number));
    });
  }
  for (std::thread& thread : threads) thread.join();
  released.set_value();
  sampler->Stop();
  const Recording recording = ReadWith(Reader::kJdk25, recorder.Finish());
  CHECK(recorder->statistics().events_lost > 499);
  CHECK(Unfreed(recording) == std::map<int64_t, int>{{1, 1}});
}

}  // namespace
}  // namespace jfrw::test
