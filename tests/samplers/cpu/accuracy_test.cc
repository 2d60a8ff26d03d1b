// Samples times the interval is the CPU time used.

#include <latch>
#include <map>
#include <random>

#include "base/thread.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_floating_point.hpp"
#include "samplers/cpu/expiry_grid.h"
#include "tests/samplers/cpu/sampling.h"
#include "tests/support/brief_threads.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::WithinRel;
using std::chrono::steady_clock;
using namespace std::chrono_literals;

Recording Finish(TestRecorder& recorder) {
  return ReadWith(Reader::kJdk25, recorder.Finish());
}

std::map<std::string, int> SamplesByThread(const Recording& recording) {
  std::map<std::string, int> counts;
  for (const ReadEvent& event : recording.events) {
    if (event.type == "jdk.ExecutionSample" && event.thread)
      ++counts[event.thread->os_name];
  }
  return counts;
}

// Spins until the thread's CPU clock shows `time`. It seldom reads that clock,
// because on a busy machine each reading lets the scheduler switch threads just
// ahead of the tick.
void BurnUntil(std::chrono::nanoseconds time) {
  for (auto left = time - ThreadCpu(); left > 0ns; left = time - ThreadCpu()) {
    for (const auto end = steady_clock::now() + left;
         steady_clock::now() < end;) {
    }
  }
}

TEST_CASE("a sleeping thread gets no samples while another burns") {
  TestRecorder recorder;
  std::latch asleep(1);
  std::latch finished(1);
  const auto sleeper = NamedThread("sleeper", [&] {
    asleep.count_down();
    finished.wait();
  });
  asleep.wait();
  std::this_thread::sleep_for(50ms);
  const auto sampler = StartSampler(recorder);
  NamedThread("burner", [&] {
    sampler->AddCurrentThread();
    BurnUntil(1s);
  }).join();
  sampler->Stop();
  finished.count_down();
  auto counts = SamplesByThread(Finish(recorder));
  CHECK_THAT(counts["burner"], WithinRel(100, 0.03));
  CHECK(counts["sleeper"] == 0);
}

TEST_CASE("a long thread's samples add up at any interval") {
  // The count is off by at most one interval and a tick or two, never by
  // chance.
  const auto [micros, millis] = GENERATE(table<int, int>(
      {{100, 800}, {1000, 800}, {10'000, 1200}, {100'000, 2000}}));
  CAPTURE(micros);
  const std::chrono::microseconds interval(micros);
  const std::chrono::milliseconds life(millis);
  TestRecorder recorder;
  const auto sampler = StartSampler(recorder, {.interval = interval});
  NamedThread("burner", [&] {
    sampler->AddCurrentThread();
    BurnUntil(life);
    sampler->RemoveCurrentThread();
  }).join();
  sampler->Stop();
  CHECK_THAT(
      SamplesByThread(Finish(recorder))["burner"],
      WithinRel(static_cast<double>(life / interval), 0.02) ||
          Catch::Matchers::WithinAbs(static_cast<double>(life / interval), 1));
}

TEST_CASE("the samples of many short threads add up") {
  // A thread's count is off by half a tick at most, as one sigma. For these 300
  // threads at a tick of 4 ms, that makes 0.9% of the total.
  constexpr auto kInterval = 500us;
  constexpr int kThreads = 300;
  TestRecorder recorder;
  const auto sampler = StartSampler(recorder, {.interval = kInterval});
  std::chrono::nanoseconds cpu{};
  std::map<int64_t, std::chrono::nanoseconds> lives;
  const auto start = steady_clock::now();
  for (int i = 0; i < kThreads; ++i) {
    NamedThread("burner", [&] {
      sampler->AddCurrentThread();
      BurnUntil(500us * (1 + i * 37 % 50));
      cpu += ThreadCpu();
      sampler->RemoveCurrentThread();
      lives[internal::CurrentThreadId()] = ThreadCpu();
    }).join();
  }
  const auto waited = steady_clock::now() - start - cpu;
  sampler->Stop();
  const auto lost = static_cast<int64_t>(sampler->statistics().lost_samples);
  const Recording recording = Finish(recorder);
  const int64_t samples = SamplesByThread(recording)["burner"];
  const int64_t owed = cpu / kInterval;
  CHECK(samples < owed * 105 / 100);
  // A thread that waits for a processor tends to get it just after a tick, and
  // so meets too few. What that costs must be reported.
  CHECK(samples > owed * 95 / 100 - waited / kInterval);
  CHECK(samples + lost > owed * 95 / 100);
  // On a busy machine those two allow almost anything, and these do not.
  const BriefThreads threads =
      CountBriefThreads(recording, "burner", kInterval);
  CHECK(threads.timed > kThreads * 98 / 100);
  CHECK(threads.under_a_tick <= 1);
  // Nor does the head start ever add more than a tick.
  for (const auto& [id, count] : threads.samples) {
    CHECK(count <= (lives.at(id) + KernelTick()) / kInterval + 2);
  }
}

TEST_CASE("CPU that short threads use between ticks is reported as lost") {
  constexpr auto kInterval = 100us;
  TestRecorder recorder;
  const auto sampler = StartSampler(recorder, {.interval = kInterval});
  std::chrono::nanoseconds cpu{};
  for (int i = 0; i < 400; ++i) {
    NamedThread("dodger", [&] {
      const int64_t tick = internal::ReadNanos(CLOCK_MONOTONIC_COARSE);
      while (internal::ReadNanos(CLOCK_MONOTONIC_COARSE) == tick)
        std::this_thread::sleep_for(50us);
      sampler->AddCurrentThread();
      BurnUntil(ThreadCpu() + 2ms);
      cpu += ThreadCpu();
      sampler->RemoveCurrentThread();
    }).join();
  }
  sampler->Stop();
  // The sampler keeps quiet about a shortfall that chance could explain: here,
  // at most 164 ms at a tick of 4 ms.
  const CpuSamplerStatistics total = sampler->statistics();
  CHECK(static_cast<int64_t>(total.samples + total.lost_samples) >
        cpu / kInterval * 3 / 4);
}

TEST_CASE("the grid is fair to threads of any length") {
  constexpr int64_t kTick = 4'000'000;
  const int64_t interval =
      GENERATE(100'000, 1'000'000, 10'000'000, 100'000'000);
  const int64_t life = GENERATE(500'000, 2'000'000, 25'000'000);
  CAPTURE(interval, life);
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  constexpr int kThreads = 2'000'000;
  int64_t samples = 0;
  for (int i = 0; i < kThreads; ++i) {
    const internal::ExpiryGrid grid(interval, kTick, random());
    const auto first_tick = static_cast<int64_t>(1 + random() % kTick);
    if (first_tick > life) continue;
    const int64_t last_tick = life - (life - first_tick) % kTick;
    samples += grid.ExpiriesBeforeStart(first_tick) + grid.Due(last_tick) -
               grid.Due(0);
  }
  CHECK_THAT(samples * interval,
             WithinRel(static_cast<double>(life) * kThreads, 0.05));
}

}  // namespace
}  // namespace jfrw::test
